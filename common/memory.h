#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

namespace weir {

// Counts the bytes that a query, or the whole server, holds. Any thread may use an account.
class MemoryAccount {
 public:
  // `on_excess` is called whenever an account grows while it is past its limit. It must not wait.
  explicit MemoryAccount(std::function<void()> on_excess = [] {}) : on_excess_(std::move(on_excess)) {}
  // A child account, whose bytes also count for `parent`.
  explicit MemoryAccount(MemoryAccount* parent) : parent_(parent), on_excess_(parent->on_excess_) {}

  size_t used() const { return used_.load(std::memory_order_relaxed); }
  size_t limit() const { return limit_.load(std::memory_order_relaxed); }
  bool is_past_limit() const { return used() > limit(); }
  void set_limit(size_t bytes) {
    limit_ = bytes;
    if (is_past_limit()) on_excess_();
  }

 private:
  friend class MemoryCharge;

  void change(size_t before, size_t after) {
    used_.fetch_add(after - before, std::memory_order_relaxed);
    if (parent_) parent_->change(before, after);
    if (after > before && is_past_limit()) on_excess_();
  }

  MemoryAccount* parent_ = nullptr;
  std::function<void()> on_excess_;
  std::atomic<size_t> used_ = 0;
  std::atomic<size_t> limit_ = SIZE_MAX;
};

// Long-running work calls this now and then with the size of its result so far, and is stopped by an
// exception.
using CheckIn = std::function<void(size_t bytes)>;

// One holder's part of an account, until it is destroyed.
class MemoryCharge {
 public:
  explicit MemoryCharge(MemoryAccount& account) : account_(account) {}
  MemoryCharge(const MemoryCharge&) = delete;
  MemoryCharge& operator=(const MemoryCharge&) = delete;
  ~MemoryCharge() { set(0); }

  // Rounds down to whole pages, so that most calls touch nothing that threads share.
  void set(size_t bytes) {
    constexpr size_t kPageBytes = 4096;
    bytes -= bytes % kPageBytes;
    if (bytes != bytes_) account_.change(std::exchange(bytes_, bytes), bytes);
  }

 private:
  MemoryAccount& account_;
  size_t bytes_ = 0;
};

}  // namespace weir
