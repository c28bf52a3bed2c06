#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/columns/rows.h"

namespace weir {

struct KeyColumn {
  bool operator==(const KeyColumn&) const = default;

  size_t index = 0;
  bool descending = false;
  bool nulls_first = false;
  // Tells apart values that are equal but not identical, such as 1.0 and 1.00.
  bool exact = false;
};

using KeyLayout = std::vector<KeyColumn>;

struct JoinKeyLayout {
  // The rows that have a NULL in a strict column, some perhaps more than once.
  Selection matching_nothing(const Rows& rows) const;

  KeyLayout columns;
  std::vector<size_t> strict_columns;  // in which a NULL is equal to nothing
};

KeyLayout key_of(std::span<const size_t> indexes);
KeyLayout key_of_all(size_t columns, bool exact);
// The index of each of the key's columns.
std::vector<size_t> places_of(const KeyLayout& layout);

// A key for each row, as bytes that compare as the values do. It serves hashing and sorting alike.
class Keys {
 public:
  Keys(const Rows& rows, const KeyLayout& layout);

  size_t size() const { return count_; }
  size_t bytes() const {
    return starts_.empty() ? count_ * fixed_bytes_ : starts_.back() + starts_.size() * sizeof(size_t);
  }
  std::string_view operator[](size_t row) const {
    if (starts_.empty()) return {bytes_.get() + row * fixed_bytes_, fixed_bytes_};
    return {bytes_.get() + starts_[row], starts_[row + 1] - starts_[row]};
  }

  // Calls `loop` with a function from a row to its key. Keys of one or two numbers get loops of their own, in
  // which hashing and comparing take a few instructions because the size is a constant.
  template <class Loop>
  void with_known_size(const Loop& loop) const {
    constexpr size_t kNumberBytes = 1 + sizeof(int64_t);
    if (starts_.empty() && fixed_bytes_ == kNumberBytes) return loop(Sized<kNumberBytes>{bytes_.get()});
    if (starts_.empty() && fixed_bytes_ == 2 * kNumberBytes)
      return loop(Sized<2 * kNumberBytes>{bytes_.get()});
    loop([this](size_t row) { return (*this)[row]; });
  }

 private:
  template <size_t kBytes>
  struct Sized {
    std::string_view operator()(size_t row) const { return {bytes + row * kBytes, kBytes}; }
    const char* bytes;
  };

  size_t count_;
  size_t fixed_bytes_ = 0;      // of each key, less its text
  std::vector<size_t> starts_;  // and the last key's end; empty if there is no text
  std::unique_ptr<char[]> bytes_;
};

// How two values that are not NULL would compare as ascending keys. They need not be aligned.
int compare_as_keys(Type type, const std::byte* a, const std::byte* b, bool exact);

// Sorts ascending row indexes by their keys. Ties keep their order.
void sort_by_key(std::span<RowIndex> rows, const Keys& keys);

}  // namespace weir
