#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <map>
#include <utility>

#include "engine/engine.h"

// Asio is slow to compile, so only server.cpp includes this.
namespace weir {

// How long a client works before it lets the others have their turn.
inline constexpr std::chrono::milliseconds kTurn{1};

// Gives the engine a turn whenever it has work.
class EngineDriver {
 public:
  using Clock = std::chrono::steady_clock;

  EngineDriver(Engine& engine, boost::asio::io_context& io) : engine_(engine), io_(io), timer_(io) {}

  // Queues a turn for the engine, or sets a timer for its next. Call it after anything that may have given
  // the engine work.
  void schedule() {
    if (stops_after_sinks_ && !engine_.has_unfinished_sinks()) io_.stop();
    if (is_queued_) return;
    const std::optional<std::chrono::microseconds> idle = engine_.idle_time();
    if (!idle) return;
    if (idle->count() <= 0) {
      queue_turn();
    } else {
      set_alarm(Clock::now() + std::min<std::chrono::microseconds>(*idle, kLongestSleep));
    }
  }

  void after_client() {
    clients_have_acted_ = true;
    schedule();
  }

  // Calls `then` after the first engine turn that finds the log synced through `dependence`.
  void when_durable(Dependence dependence, std::function<void()> then) {
    waiting_.emplace(dependence.position, std::move(then));
  }

  void stop_after_sinks() {
    stops_after_sinks_ = true;
    engine_.stop_endless_sources();
    schedule();
  }
  bool stops_after_sinks() const { return stops_after_sinks_; }

 private:
  static constexpr std::chrono::hours kLongestSleep{1};  // keeps a far deadline within the clock's range

  void queue_turn() {
    is_queued_ = true;
    boost::asio::post(io_, [this] {
      const Clock::time_point start = Clock::now();
      // After a long turn of the engine's, busy clients get as long again, so that writers are not starved.
      if (std::exchange(clients_have_acted_, false) && start < clients_until_) return queue_turn();
      is_queued_ = false;
      engine_.work();
      if (const Clock::duration taken = Clock::now() - start; taken > kTurn && engine_.favours_writers())
        clients_until_ = start + 2 * taken;
      if (engine_.storage_failure()) return io_.stop();
      while (!waiting_.empty() && engine_.is_durable({waiting_.begin()->first}))
        waiting_.extract(waiting_.begin()).mapped()();
      schedule();
    });
  }

  void set_alarm(Clock::time_point when) {
    if (alarm_ && *alarm_ <= when) return;
    alarm_ = when;
    timer_.expires_at(when);
    timer_.async_wait([this](boost::system::error_code canceled) {
      if (canceled) return;
      alarm_.reset();
      if (!is_queued_) queue_turn();
    });
  }

  Engine& engine_;
  boost::asio::io_context& io_;
  boost::asio::steady_timer timer_;
  std::optional<Clock::time_point> alarm_;
  std::multimap<uint64_t, std::function<void()>> waiting_;
  bool is_queued_ = false;
  bool stops_after_sinks_ = false;
  bool clients_have_acted_ = false;
  Clock::time_point clients_until_;
};

}  // namespace weir
