#pragma once

#include <deque>
#include <vector>

#include "executor/expressions/evaluator.h"
#include "executor/patterns/event_store.h"
#include "executor/state/keys.h"
#include "planner/logical/plan.h"

namespace weir {

// Numbers the distinct values that a pattern's comparisons read from earlier events, for each input.
class ComparandLayout {
 public:
  struct Comparand {
    size_t event;
    plan::Expr expr;
  };

  explicit ComparandLayout(const plan::Pattern& pattern);

  const std::vector<Comparand>& of_input(size_t input) const { return by_input_[input]; }
  // Which of its input's an event's comparison reads.
  size_t place(size_t event, size_t comparison) const { return places_[event][comparison]; }

 private:
  std::vector<std::vector<Comparand>> by_input_;
  std::vector<std::vector<size_t>> places_;
};

// Works out by column, for a round of one of a pattern's streams, all that depends on an event alone.
class EventTests {
 public:
  EventTests(const plan::Node& node, size_t input, const ComparandLayout& layout, FunctionContext& functions);

  // Also stores the rows that some step may take. A row that raises an error fits no step.
  void run(const Batch& round, EventStore& store, RowErrors& errors);

  bool has_failed(RowIndex row) const { return failed_[row] != 0; }
  bool passes(size_t event, RowIndex row) const { return filters_[event].place[row] != kNoRow; }
  // The row's own side of one of the event's comparisons. It must pass.
  std::string_view comparand(size_t event, size_t comparison, RowIndex row) const {
    return filters_[event].own[comparison][filters_[event].place[row]];
  }
  Slot slot(RowIndex row) const { return slots_[row]; }

 private:
  // An expression's values as keys, which are empty for NULL.
  class Comparands {
   public:
    explicit Comparands(ColumnPtr values)
        : values_(std::move(values)), keys_({{values_}, values_->size()}, {{}}) {}
    std::string_view operator[](size_t row) const {
      return values_->is_null(row) ? std::string_view() : keys_[row];
    }

   private:
    ColumnPtr values_;
    Keys keys_;
  };

  struct EventFilter {
    bool is_of_input = false;
    bool is_absent = false;
    std::optional<Evaluator> predicate;
    std::vector<Evaluator> own_sides;
    std::vector<std::pair<size_t, Evaluator>> for_later;  // and the place of each in the store

    Selection passing;
    Selection place;  // of each row among them
    std::vector<Comparands> own;
    std::vector<Comparands> later;
  };

  static void evaluate(EventFilter& filter, const Batch& round, RowErrors& errors);

  std::deque<EventFilter> filters_;  // for each of the pattern's events
  std::vector<size_t> kept_columns_;
  std::vector<uint8_t> failed_;
  std::vector<Slot> slots_;
};

// The columns that an EventStore holds for one of a Pattern node's inputs.
plan::Columns kept_columns(const plan::Node& node, size_t input);

}  // namespace weir
