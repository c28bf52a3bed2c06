#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/logical/expression.h"

namespace weir::plan {

// A pattern as an automaton: a chain of steps, each with one event to wait for, or two. The node has an
// input for each stream that the pattern names, and a column for each of `values`.
struct Pattern {
  // Something that is read from the events that a match has taken.
  struct Value {
    enum class Pick : uint8_t { FromFirst, FromLast, Aggregate };

    bool operator==(const Value&) const = default;
    bool needs_all_events() const { return pick == Pick::Aggregate ? !counts_events() : n > 0; }
    bool counts_events() const { return pick == Pick::Aggregate && args.empty() && !filter; }

    size_t event = 0;
    Pick pick = Pick::FromLast;
    int64_t n = 0;
    std::vector<Expr> args;  // over the columns of that event's input; one column, unless it is an aggregate
    const Signature* function = nullptr;
    std::optional<Expr> filter;
    bool distinct = false;
    std::vector<Expr> settings;
  };

  // A test that needs no expression to be evaluated for each partial match: each side reads one event.
  struct Comparison {
    bool is_equality() const { return if_equal && !if_less && !if_greater; }

    Expr own;
    Expr earlier;  // over the columns of that event's input
    size_t event = 0;
    bool of_first = false;  // or else of the last that was taken
    // Whether it holds if `own` is less than `earlier`, equal to it, or greater.
    bool if_less = false;
    bool if_equal = false;
    bool if_greater = false;
    std::string text;
  };

  // Its filter is in three parts, from the cheapest to the dearest.
  struct Event {
    std::string name;
    size_t input = 0;
    size_t step = 0;
    bool is_absent = false;
    std::optional<int64_t> duration;  // NOT ... FOR

    std::vector<Expr> own_tests;
    std::vector<Comparison> comparisons;
    std::vector<Expr> other_tests;  // over its input's columns and `read_columns`
    std::vector<Value> read_values;
    Columns read_columns;
  };

  struct Step {
    size_t first_event = 0;
    size_t end_event = 0;
    bool is_either = false;
    int64_t least = 1;
    int64_t most = 1;
    std::optional<size_t> rearms;  // the first step of the EVERY that ends with it
  };

  // Whether a match must keep all that it takes for this event, and not just the first and the last.
  bool keeps_all(size_t event) const;
  // The input's columns that values are read from; and those together with all that its tests read.
  ColumnSet columns_kept(size_t input) const;
  ColumnSet columns_read(size_t input) const;
  // Whether its state can grow however slowly events come.
  bool is_unbounded() const;

  std::vector<Event> events;
  std::vector<Step> steps;
  bool is_sequence = false;
  bool always_starts = false;  // a sequence with EVERY
  // A match is any run of so many rows of one stream and key that pass the tests. These are then all run by
  // column, so there are no comparisons.
  bool is_fixed_sequence = false;
  std::optional<int64_t> within;
  std::vector<std::vector<ColumnId>> partition;  // for each input
  std::vector<Value> values;
};

}  // namespace weir::plan
