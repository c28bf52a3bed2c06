#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "connectors/supervisor.h"

namespace weir {

// The work of a connector's thread, and all that it shares with the host.
class ConnectorThread : public Supervisor {
 public:
  // Any thread may call `wake`, until the thread is closed.
  explicit ConnectorThread(std::function<void()> wake) : wake_(std::move(wake)) {}

  bool is_closed() const final;
  void pause(std::chrono::milliseconds time) final;
  void report(const SqlError& trouble) final;
  void back_off(const SqlError& trouble, std::chrono::milliseconds at_least) final;
  void recover() final;

  // These are the host's.
  void close();
  std::optional<SqlError> trouble() const;
  // Since it last made any progress.
  std::chrono::steady_clock::duration time_in_trouble() const;
  // Whether its trouble has come, gone or been met again since this was last asked.
  bool take_news();

 protected:
  // Connects, and works until that throws.
  virtual void attempt() = 0;

  // The thread waits in `send` and `receive`. The host never waits in `post` and `take`.
  template <class T>
  void send(std::deque<T>& queue, T item, size_t most) {
    Lock lock = wait_for([&] { return queue.size() < most; });
    queue.push_back(std::move(item));
    wake_();
  }
  template <class T>
  T receive(std::deque<T>& queue) {
    Lock lock = wait_for([&] { return !queue.empty(); });
    return pop(queue);
  }
  template <class T>
  void post(std::deque<T>& queue, T item) {
    const Lock lock(mutex_);
    queue.push_back(std::move(item));
    has_changed_.notify_one();
  }
  template <class T>
  std::optional<T> take(std::deque<T>& queue) {
    const Lock lock(mutex_);
    if (queue.empty()) return std::nullopt;
    has_changed_.notify_one();
    return pop(queue);
  }

 private:
  friend class ConnectorThreads;
  using Lock = std::unique_lock<std::mutex>;

  template <class T>
  static T pop(std::deque<T>& queue) {
    T item = std::move(queue.front());
    queue.pop_front();
    return item;
  }

  void run() noexcept;
  // Throws Closed.
  Lock wait_for(const std::function<bool()>& is_ready);

  mutable std::mutex mutex_;
  std::condition_variable has_changed_;
  std::function<void()> wake_;
  bool is_closed_ = false;
  bool has_ended_ = false;
  bool has_news_ = false;
  std::optional<SqlError> trouble_;
  std::chrono::steady_clock::time_point trouble_since_;
  int failures_ = 0;
};

// The threads of all connectors. One that is closed ends by itself, so that DROP need not wait for it.
class ConnectorThreads {
 public:
  ConnectorThreads() = default;
  ConnectorThreads(const ConnectorThreads&) = delete;
  ConnectorThreads& operator=(const ConnectorThreads&) = delete;
  ~ConnectorThreads();

  void start(const std::shared_ptr<ConnectorThread>& work);
  void close_all();

 private:
  struct Running {
    std::shared_ptr<ConnectorThread> work;
    std::jthread thread;
  };

  std::list<Running> running_;
};

// What weir.connectors says of one.
struct ConnectorReport {
  bool is_connected = false;
  std::optional<int64_t> lag;
  std::optional<SqlError> trouble;
};

}  // namespace weir
