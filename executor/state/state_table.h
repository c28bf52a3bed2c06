#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "common/columns/rows.h"

namespace weir {

// A part of an operator's state, seen as a table of plain values: how to list its rows, and how to take them
// back. It holds no slots, hashes or structs, so the synopses behind it can change without a new version.
//
// A query may be restored into another number of lanes than it was saved from:
// - A table with a `key` is divided. Each lane gets the rows of its own keys, and each key's rows in the
// order
//   in which they were saved, also across tables. If the operator can run in lanes, different keys may come
//   in any order, and a later table of one key may come before an earlier table of another.
// - A table with no key is copied. Each lane gets the rows of every lane that was saved, and combines them.
// An operator that cannot run in lanes gets all its rows in the order in which it saved them.
struct StateTable {
  using Write = std::function<void(const Rows& part)>;

  std::string role;  // is stored, and tells an operator's tables apart
  std::vector<Type> schema;
  // The columns that hold the operator's plan::independent_keys, in that order. If the operator has no such
  // keys, this is ignored.
  std::vector<size_t> key;
  // Is called between rounds, on any thread. It writes parts of at most about kPartRows rows.
  std::function<void(const Write& write)> save;
  // Is called on a new operator, with each part. The part has the schema's types, and is not empty.
  std::function<void(const Rows& part)> restore;
  // Is called, if it is set, once all the operator's tables have been restored.
  std::function<void()> finish;
  uint32_t version = 1;         // to be raised when the columns change their meaning
  bool may_be_missing = false;  // from what was saved, and is then empty
};

using StateTables = std::vector<StateTable>;

inline constexpr size_t kPartRows = 16384;

// Calls `visit` with a span of each kPartRows elements.
template <class T, class Visit>
void in_parts(const std::vector<T>& elements, const Visit& visit) {
  for (size_t first = 0; first < elements.size(); first += kPartRows)
    visit(std::span(elements).subspan(first, std::min(kPartRows, elements.size() - first)));
}

// A column with `value_of` each element: BOOLEAN if that gives a bool, and otherwise BIGINT.
template <class Elements, class ValueOf = std::identity>
ColumnPtr column_of_each(const Elements& elements, const ValueOf& value_of = {}) {
  using Result = std::remove_cvref_t<decltype(std::invoke(value_of, *std::begin(elements)))>;
  using Held = std::conditional_t<std::is_same_v<Result, bool>, bool, int64_t>;
  Column column(std::is_same_v<Held, bool> ? TypeId::Boolean : TypeId::BigInt, std::size(elements));
  Held* next = column.values<Held>();
  for (const auto& element : elements) *next++ = static_cast<Held>(std::invoke(value_of, element));
  return share(std::move(column));
}

// One row of BIGINTs.
Rows row_of_integers(std::initializer_list<int64_t> values);
// Adds columns at the end.
Rows followed_by(Rows rows, std::initializer_list<ColumnPtr> more);
std::vector<Type> followed_by(std::vector<Type> types, std::initializer_list<Type> more);
Rows first_columns(Rows rows, size_t count);
// 0, 1, ..., count - 1.
std::vector<size_t> first_places(size_t count);

// Throws XX001 unless a restored row is one that could have been saved.
void require_sound(bool is_sound);

}  // namespace weir
