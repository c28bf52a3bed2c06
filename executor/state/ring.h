#pragma once

#include <algorithm>
#include <bit>
#include <vector>

namespace weir {

// A first-in, first-out queue of plain values. Unlike a deque it allocates nothing as they pass through.
template <class T>
class Ring {
 public:
  bool empty() const { return first_ == end_; }
  size_t size() const { return end_ - first_; }
  const T& operator[](size_t index) const { return values_[(first_ + index) & mask_]; }
  T& operator[](size_t index) { return values_[(first_ + index) & mask_]; }
  const T& front() const { return (*this)[0]; }
  const T& back() const { return (*this)[size() - 1]; }

  // The caller assigns to it. A struct passed by value would be built on the stack, and stall as it is
  // copied.
  T& push_back() {
    if (size() > mask_ || values_.empty()) grow();
    return values_[end_++ & mask_];
  }
  void pop_front() { ++first_; }
  // Gives back most of its room, if it has far more than it needs.
  void trim() {
    constexpr size_t kSmallRoom = 4096;
    if (values_.size() > std::max(kSmallRoom, 8 * size())) assign(contents());
  }

  size_t bytes() const { return values_.capacity() * sizeof(T); }

 private:
  [[gnu::noinline]] void grow() { assign(contents()); }

  std::vector<T> contents() const {
    std::vector<T> values(size());
    for (size_t i = 0; i < size(); ++i) values[i] = (*this)[i];
    return values;
  }

  // Leaves room for one more at least.
  void assign(std::vector<T> values) {
    first_ = 0;
    end_ = values.size();
    values_ = std::move(values);
    values_.resize(std::bit_ceil(end_ + 1));
    mask_ = values_.size() - 1;
  }

  std::vector<T> values_;
  size_t mask_ = 0;
  size_t first_ = 0;
  size_t end_ = 0;
};

}  // namespace weir
