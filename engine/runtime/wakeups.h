#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

// How whatever waits is told to look again. Waking too often is harmless: a waiter checks what it waits for.
namespace weir {

// Its owner holds the only strong pointer, so a waiter that has gone is not called.
using Waker = std::shared_ptr<std::function<void()>>;

inline Waker make_waker(std::function<void()> wake) {
  return std::make_shared<std::function<void()>>(std::move(wake));
}

// Wakes each of its waiters once.
class WaitList {
 public:
  void add(const Waker& waker) {
    std::erase_if(waiters_, std::mem_fn(&Waker::weak_type::expired));
    if (std::ranges::none_of(waiters_, [&](const auto& waiter) { return waiter.lock() == waker; })) {
      waiters_.push_back(waker);
    }
  }

  void notify() {
    for (const auto& waiter : std::exchange(waiters_, {})) {
      if (const Waker waker = waiter.lock()) (*waker)();
    }
  }

 private:
  std::vector<Waker::weak_type> waiters_;
};

class Alarm;

// The alarms that are set, by their times in microseconds since 1970.
class Alarms {
 public:
  std::optional<int64_t> earliest() const {
    return set_.empty() ? std::nullopt : std::optional(set_.begin()->first);
  }
  inline void ring_until(int64_t now);

 private:
  friend class Alarm;

  std::multimap<int64_t, Alarm*> set_;
};

// Calls a function once, at the time to which it was last set.
class Alarm {
 public:
  Alarm(Alarms& alarms, std::function<void()> ring) : alarms_(alarms), ring_(std::move(ring)) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() { clear(); }

  void set(int64_t time) {
    clear();
    entry_ = alarms_.set_.emplace(time, this);
  }

  bool is_set() const { return entry_.has_value(); }

  void clear() {
    if (entry_) alarms_.set_.erase(*std::exchange(entry_, std::nullopt));
  }

 private:
  friend class Alarms;

  Alarms& alarms_;
  std::function<void()> ring_;
  std::optional<std::multimap<int64_t, Alarm*>::iterator> entry_;
};

void Alarms::ring_until(int64_t now) {
  while (!set_.empty() && set_.begin()->first <= now) {
    Alarm& alarm = *set_.begin()->second;
    alarm.clear();
    alarm.ring_();
  }
}

}  // namespace weir
