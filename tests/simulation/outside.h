#pragma once

#include <list>

#include "engine/runtime/connector_host.h"
#include "tests/simulation/checks.h"

namespace weir::simulation {

// What lies outside the server and outlasts its crashes: topics that feeds read, and sinks' destinations.
//
//   a stream or table  WITH (connector = 'simulated')
//   a sink             WITH (connector = 'simulated', name = '...' [, key = 'its first column'])
//
// A stream reads `messages`, and a table `changes`. Their fields are id, k, x, ts and filler. A destination
// with no key knows its last step, and one with a key does not.
class Outside final : public ConnectorHost {
 public:
  Outside(uint64_t seed, Counts& counts) : dice_(seed), counts_(counts), messages_(1 + dice_.below(3)) {}

  std::string name() const override { return "simulated"; }
  std::unique_ptr<Source> make_source(OptionReader& options, const SourceContext& context) override;
  std::unique_ptr<Sink> make_sink(OptionReader& options, const SinkContext& context) override;
  void run(std::shared_ptr<ConnectorWork> work) override { running_.push_back({std::move(work)}); }

  // Lets one connector take a step, and returns false if none can. Throws if a sink has broken a promise.
  bool take_turn(int64_t now);
  // Ends the connectors' pauses. Returns false if none was pausing.
  bool hurry();
  void end_process() { running_.clear(); }

  // Adds a few messages and changes. Time never goes back within a partition.
  void produce();
  // The id of each message.
  Lines message_ids() const;
  // The k and id of each row that the changes leave in a table.
  Lines changed_table() const;
  // The names of the destinations that have been given a step.
  Lines written_destinations() const;
  // Each row that the destinations of that name have been given, after its step's number.
  Lines steps_at(std::string_view name) const;
  // The rows that they hold.
  Lines rows_at(std::string_view name) const;

  // Whether connectors fail and lag.
  bool has_faults = false;

 private:
  class SimulatedSource;
  class SimulatedFeed;
  class SimulatedSink;
  class SimulatedWriter;

  struct Message {
    int64_t id;
    std::string key;
    int64_t time;
    bool is_delete = false;
  };
  using Topic = std::vector<std::vector<Message>>;  // by partition

  struct Destination {
    std::string name;
    bool is_keyed = false;
    std::vector<Lines> steps;
    std::map<std::string, std::string> keyed_rows;
  };

  struct Running {
    std::shared_ptr<ConnectorWork> work;
    int64_t not_before = 0;
    bool awaits_messages = false;
  };

  void fail_at_times(size_t chances);

  Dice dice_;
  Counts& counts_;
  Topic messages_;
  Topic changes_ = Topic(1);
  int64_t last_id_ = 0;
  std::map<std::string, Destination> destinations_;  // by their sinks' identities
  std::list<Running> running_;
  // These two are set by the step that is under way, whose exceptions the engine would catch.
  bool has_fetched_nothing_ = false;
  std::string complaint_;
};

}  // namespace weir::simulation
