#include "engine/connectors/connector_thread.h"

#include <algorithm>
#include <utility>

#include "common/strings.h"

namespace weir {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

void ConnectorThread::run() noexcept {
  while (const std::optional<std::chrono::milliseconds> time = step()) {
    Lock lock(mutex_);
    if (*time > 0ms) has_changed_.wait_for(lock, *time, [&] { return is_closed_; });
    has_changed_.wait(lock, [&] { return is_closed_ || has_work(); });
  }
}

bool ConnectorThread::is_ready() const {
  const Lock lock(mutex_);
  return is_closed_ || has_work();
}

std::optional<std::chrono::milliseconds> ConnectorThread::step() noexcept {
  try {
    try {
      check_open();
      work();
      return 0ms;
    } catch (const std::exception&) {
      disconnect();
      return note_failure(current_error());
    }
  } catch (const Closed&) {
    disconnect();
    const Lock lock(mutex_);
    has_ended_ = true;
    has_changed_.notify_all();
    return std::nullopt;
  }
}

ConnectorThread::Lock ConnectorThread::lock_if_open() {
  Lock lock(mutex_);
  if (is_closed_) throw Closed();
  return lock;
}

bool ConnectorThread::is_closed() const {
  const Lock lock(mutex_);
  return is_closed_;
}

void ConnectorThread::pause(std::chrono::milliseconds time) {
  Lock lock(mutex_);
  if (has_changed_.wait_for(lock, time, [&] { return is_closed_; })) throw Closed();
}

void ConnectorThread::report(const SqlError& trouble) {
  constexpr size_t kShownBytes = 1000;
  const Lock lock = lock_if_open();
  if (!trouble_) trouble_since_ = steady_clock::now();
  trouble_ = trouble;
  trouble_->message = printable(trouble_->message, kShownBytes);
  has_news_ = true;
  wake_();
}

std::chrono::milliseconds ConnectorThread::note_failure(const SqlError& trouble) {
  constexpr int kMostDoublings = 6;
  report(trouble);
  const Lock lock(mutex_);
  return 100ms * (1 << std::exchange(failures_, std::min(failures_ + 1, kMostDoublings)));
}

void ConnectorThread::back_off(const SqlError& trouble, std::chrono::milliseconds at_least) {
  pause(std::max(at_least, note_failure(trouble)));
}

void ConnectorThread::recover() {
  const Lock lock(mutex_);
  failures_ = 0;
  if (!std::exchange(trouble_, std::nullopt) || is_closed_) return;
  has_news_ = true;
  wake_();
}

void ConnectorThread::close() {
  const Lock lock(mutex_);
  is_closed_ = true;
  has_changed_.notify_one();
}

std::optional<SqlError> ConnectorThread::trouble() const {
  const Lock lock(mutex_);
  return trouble_;
}

steady_clock::duration ConnectorThread::time_in_trouble() const {
  const Lock lock(mutex_);
  return trouble_ ? steady_clock::now() - trouble_since_ : 0ms;
}

bool ConnectorThread::take_news() {
  const Lock lock(mutex_);
  return std::exchange(has_news_, false);
}

// One that is stuck inside a library must not keep the server from ending. Once closed it reaches nothing of
// ours.
ConnectorThreads::~ConnectorThreads() {
  close_all();
  if (host_) return;
  const steady_clock::time_point deadline = steady_clock::now() + 5s;
  for (auto& [work, thread] : running_) {
    ConnectorThread::Lock lock(work->mutex_);
    if (!work->has_changed_.wait_until(lock, deadline, [&own = *work] { return own.has_ended_; }))
      thread.detach();
  }
}

void ConnectorThreads::start(const std::shared_ptr<ConnectorThread>& work) {
  running_.remove_if([](const Running& running) {
    const ConnectorThread::Lock lock(running.work->mutex_);
    return running.work->has_ended_;
  });
  running_.push_back({work, host_ ? std::jthread() : std::jthread([work] { work->run(); })});
  if (host_) host_->run(work);
}

void ConnectorThreads::close_all() {
  for (const Running& running : running_) running.work->close();
}

}  // namespace weir
