#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "connectors/supervisor.h"
#include "engine/runtime/connector_host.h"

namespace weir {

// The work of a connector's thread, and all that it shares with the host.
class ConnectorThread : public Supervisor, public ConnectorWork {
 public:
  // Any thread may call `wake`, until the thread is closed.
  explicit ConnectorThread(std::function<void()> wake) : wake_(std::move(wake)) {}

  bool is_closed() const final;
  void pause(std::chrono::milliseconds time) final;
  void report(const SqlError& trouble) final;
  void back_off(const SqlError& trouble, std::chrono::milliseconds at_least) final;
  void recover() final;

  bool is_ready() const final;
  std::optional<std::chrono::milliseconds> step() noexcept final;

  // These are the host's.
  void close();
  std::optional<SqlError> trouble() const;
  // Since it last made any progress.
  std::chrono::steady_clock::duration time_in_trouble() const;
  // Whether its trouble has come, gone or been met again since this was last asked.
  bool take_news();

 protected:
  // Whether `work` would have anything to do. It is called under the lock that guards the queues.
  virtual bool has_work() const = 0;
  // Connects, or fetches or writes once. If it throws, `disconnect` follows.
  virtual void work() = 0;
  virtual void disconnect() = 0;

  // The connector calls `send`, the host calls `post`, and either calls `take`. None of them waits.
  template <class T>
  void send(std::deque<T>& queue, T item) {
    const Lock lock = lock_if_open();
    queue.push_back(std::move(item));
    wake_();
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
    T item = std::move(queue.front());
    queue.pop_front();
    return item;
  }

 private:
  friend class ConnectorThreads;
  using Lock = std::unique_lock<std::mutex>;

  void run() noexcept;
  // Throws Closed.
  Lock lock_if_open();
  // Reports the trouble, and returns a pause that doubles with each failure in a row.
  std::chrono::milliseconds note_failure(const SqlError& trouble);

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
  // If there is a host, it runs the work, and no thread is started.
  explicit ConnectorThreads(ConnectorHost* host) : host_(host) {}
  ConnectorThreads(const ConnectorThreads&) = delete;
  ConnectorThreads& operator=(const ConnectorThreads&) = delete;
  ~ConnectorThreads();

  void start(const std::shared_ptr<ConnectorThread>& work);
  void close_all();

 private:
  struct Running {
    std::shared_ptr<ConnectorThread> work;
    std::jthread thread;  // none if the host runs it
  };

  ConnectorHost* host_;
  std::list<Running> running_;
};

// What weir.connectors says of one.
struct ConnectorReport {
  bool is_connected = false;
  std::optional<int64_t> lag;
  std::optional<SqlError> trouble;
};

}  // namespace weir
