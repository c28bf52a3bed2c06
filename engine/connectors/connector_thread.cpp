#include "engine/connectors/connector_thread.h"

#include <algorithm>
#include <utility>

#include "common/strings.h"

namespace weir {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

void Errand::run() noexcept {
  try {
    while (true) {
      try {
        attempt();
      } catch (const std::exception&) {
        back_off(current_error(), 0ms);
      }
    }
  } catch (const Closed&) {
    const Lock lock(mutex_);
    has_ended_ = true;
    has_changed_.notify_all();
  }
}

Errand::Lock Errand::wait_for(const std::function<bool()>& is_ready) {
  Lock lock(mutex_);
  has_changed_.wait(lock, [&] { return is_closed_ || is_ready(); });
  if (is_closed_) throw Closed();
  return lock;
}

bool Errand::is_closed() const {
  const Lock lock(mutex_);
  return is_closed_;
}

void Errand::pause(std::chrono::milliseconds time) {
  Lock lock(mutex_);
  if (has_changed_.wait_for(lock, time, [&] { return is_closed_; })) throw Closed();
}

void Errand::report(const SqlError& trouble) {
  constexpr size_t kShownBytes = 1000;
  const Lock lock = wait_for([] { return true; });
  if (!trouble_) trouble_since_ = steady_clock::now();
  trouble_ = trouble;
  trouble_->message = printable(trouble_->message, kShownBytes);
  has_news_ = true;
  wake_();
}

void Errand::back_off(const SqlError& trouble, std::chrono::milliseconds at_least) {
  constexpr int kMostDoublings = 6;
  report(trouble);
  Lock lock(mutex_);
  const int doublings = std::exchange(failures_, std::min(failures_ + 1, kMostDoublings));
  lock.unlock();
  pause(std::max(at_least, 100ms * (1 << doublings)));
}

void Errand::recover() {
  const Lock lock(mutex_);
  failures_ = 0;
  if (!std::exchange(trouble_, std::nullopt) || is_closed_) return;
  has_news_ = true;
  wake_();
}

void Errand::close() {
  const Lock lock(mutex_);
  is_closed_ = true;
  has_changed_.notify_one();
}

std::optional<SqlError> Errand::trouble() const {
  const Lock lock(mutex_);
  return trouble_;
}

steady_clock::duration Errand::time_in_trouble() const {
  const Lock lock(mutex_);
  return trouble_ ? steady_clock::now() - trouble_since_ : 0ms;
}

bool Errand::take_news() {
  const Lock lock(mutex_);
  return std::exchange(has_news_, false);
}

// One that is stuck inside a library must not keep the server from ending. Once closed it reaches nothing of
// ours.
Errands::~Errands() {
  close_all();
  const steady_clock::time_point deadline = steady_clock::now() + 5s;
  for (auto& [errand, thread] : running_) {
    Errand::Lock lock(errand->mutex_);
    if (!errand->has_changed_.wait_until(lock, deadline, [&own = *errand] { return own.has_ended_; }))
      thread.detach();
  }
}

void Errands::start(const std::shared_ptr<Errand>& errand) {
  running_.remove_if([](const Running& running) {
    const Errand::Lock lock(running.errand->mutex_);
    return running.errand->has_ended_;
  });
  running_.push_back({errand, std::jthread([errand] { errand->run(); })});
}

void Errands::close_all() {
  for (const Running& running : running_) running.errand->close();
}

}  // namespace weir
