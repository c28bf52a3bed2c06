#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "common/error.h"
#include "executor/aggregates/inputs.h"
#include "executor/state/arena.h"

// States that keep values by their order. T is a state's Input, so text is a string_view.
namespace weir {

// SQL's order, with ties between values that print differently (1.0 and 1.00) broken, so that the result
// does not depend on which came first.
struct Precedes {
  using is_transparent = void;

  bool operator()(bool a, bool b) const { return !a && b; }
  bool operator()(int64_t a, int64_t b) const { return a < b; }
  bool operator()(std::string_view a, std::string_view b) const { return a < b; }
  bool operator()(double a, double b) const {
    return a == b ? std::signbit(a) && !std::signbit(b) : compare(a, b) < 0;
  }
  bool operator()(const Decimal& a, const Decimal& b) const {
    const int order = compare(a, b);
    return order == 0 ? a.scale() < b.scale() : order < 0;
  }
  bool operator()(const Interval& a, const Interval& b) const {
    return std::tuple(a.span(), a.months, a.days) < std::tuple(b.span(), b.months, b.days);
  }
};

// A value as a state keeps it.
template <class T>
using Owned = std::conditional_t<kIsText<T>, std::pmr::string, T>;

enum class End : uint8_t { Least, Greatest };

template <End kEnd, class T>
bool is_better(const T& a, const T& b) {
  return kEnd == End::Least ? Precedes()(a, b) : Precedes()(b, a);
}

// Without retraction, only the answer is kept.
template <class T, End kEnd>
class Best {
 public:
  using Input = T;
  static constexpr bool kIsList = kIsText<T>;  // text may be long

  Best() = default;
  explicit Best(Arena& arena) : best_(std::make_obj_using_allocator<Owned<T>>(Allocator(&arena))) {}

  void update(const T& value, int /*weight*/) {
    if (!has_value_ || is_better<kEnd, T>(value, best_)) best_ = value;
    has_value_ = true;
  }
  void merge(const Best& other) {
    if (other.has_value_) update(other.best_, 1);
  }

  std::optional<T> result() const {
    if (!has_value_) return std::nullopt;
    return best_;
  }

  void for_each(const auto& visit) const {
    if (has_value_) visit(1, T(best_));
  }

 private:
  using Allocator = std::pmr::polymorphic_allocator<>;

  Owned<T> best_{};
  bool has_value_ = false;
};

// When the oldest row leaves first, a value that a later one beats can never be the answer. The others are
// kept, best and oldest first, which takes amortised constant time for a row.
template <class T, End kEnd>
class SlidingBest {
 public:
  using Input = T;

  explicit SlidingBest(Arena& arena) : values_(&arena) {}

  void update(const T& value, int weight) {
    if (weight > 0) {
      while (values_.size() > first_ && is_better<kEnd, T>(value, values_.back())) values_.pop_back();
      values_.emplace_back(value);
    } else if (!is_better<kEnd, T>(values_[first_], value) && 2 * ++first_ >= values_.size()) {
      values_.erase(values_.begin(), values_.begin() + first_);
      first_ = 0;
    }
  }

  std::optional<T> result() const {
    if (values_.empty()) return std::nullopt;
    return values_[first_];
  }

  void for_each(const auto& visit) const {
    for (size_t i = first_; i < values_.size(); ++i) visit(1, T(values_[i]));
  }

 private:
  std::pmr::vector<Owned<T>> values_;
  size_t first_ = 0;  // those before it have left
};

// With any retraction, every distinct value is kept in order, with its number of rows.
template <class T>
class OrderedValues {
 public:
  using Input = T;
  using Map = std::pmr::map<Owned<T>, int64_t, Precedes>;

  explicit OrderedValues(Arena& arena) : rows_(&arena) {}

  // An iterator stays valid until its value's last row leaves.
  const Map& rows() const { return rows_; }

  void update(const T& value, int weight) {
    auto entry = rows_.lower_bound(value);
    if (entry == rows_.end() || Precedes()(value, entry->first)) {
      WEIR_ASSERT(weight > 0);
      entry = rows_.emplace_hint(entry, value, 0);
    }
    entry->second += weight;
    if (entry->second == 0) rows_.erase(entry);
  }

  template <End kEnd>
  std::optional<T> at() const {
    if (rows_.empty()) return std::nullopt;
    return kEnd == End::Least ? rows_.begin()->first : rows_.rbegin()->first;
  }

  void for_each(const auto& visit) const {
    for (const auto& [value, rows] : rows_) visit(rows, T(value));
  }

 private:
  Map rows_;
};

}  // namespace weir
