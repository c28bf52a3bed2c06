#pragma once

#include "tests/simulation/client.h"
#include "tests/simulation/disk.h"
#include "tests/simulation/outside.h"

namespace weir::simulation {

// Thrown when the server's process has died.
struct Crash {};

// One server through all its processes. Its engine, disk, connectors and clients take turns in a random
// order.
class Server {
 public:
  static constexpr int64_t kFirstTime = 1'735'689'600'000'000;

  // With no disk it holds all in memory, and has one process.
  Server(uint64_t seed, std::shared_ptr<Disk> disk, Counts& counts);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { end_process(); }

  // Each process has other settings, and another number of lanes.
  void start();
  // Ends the process at once, and half the time cuts the power too.
  void kill();
  // The process will crash within so many changes to the disk. A sync may fail, and connectors will.
  void plan_faults(size_t most_changes);
  // Throws Crash if one has struck in the background already.
  void end_faults();

  std::shared_ptr<Client> connect();
  // Lets one party go on, and returns false if none can. This and what follows may throw Crash.
  bool take_turn();
  void settle();
  // Runs a script in a session of its own, whose rows and error are then there to read.
  const Client& attempt(const std::string& sql);
  // The script must succeed. A subscription's rows each get their step's position, and all are sorted.
  Lines read(const std::string& sql);
  // Gives the disk room, and has the engine look.
  void make_room();

  Outside& outside() { return *outside_; }

  int64_t now = kFirstTime;
  // Whether time also passes between any two readings of the clock, now and then enough to shed load.
  bool has_running_clock = false;

 private:
  bool act(size_t party);
  void stop_if_crashed() const;
  int64_t read_clock();
  void end_process();

  Dice dice_;
  Counts& counts_;
  std::shared_ptr<Disk> disk_;
  std::shared_ptr<Outside> outside_;
  int64_t nanos_ = 0;
  std::optional<Engine> engine_;
  std::vector<std::shared_ptr<Client>> clients_;
  std::shared_ptr<Client> reader_;
  int32_t last_client_id_ = 0;
};

// Follows a view through crashes, each time from the last whole step that it has seen.
class Subscriber {
 public:
  explicit Subscriber(std::string view) : view_(std::move(view)) {}

  // Subscribes again unless it still does. Returns the error that has ended the last subscription, if any.
  std::optional<SqlError> follow(Server& server);
  // What it has seen must be all the view's steps.
  void check(Server& server);

 private:
  void take_whole_steps();

  std::string view_;
  std::shared_ptr<Client> client_;
  Lines seen_;
};

// Gives each row of a subscription its step's position, which only the last one has, and sorts them.
Lines with_positions(Lines rows);

}  // namespace weir::simulation
