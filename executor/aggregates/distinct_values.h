#pragma once

#include <span>
#include <string>
#include <vector>

#include "executor/aggregates/accumulator.h"
#include "executor/state/key_table.h"

namespace weir {

// How often each group has each value, for the DISTINCT calls that have the same arguments. They share the
// hash table, and since their FILTERs may differ each has its own counts.
class DistinctValues final : public Synopsis {
 public:
  // `args` are places in the input, and `calls` are places among the owner's calls.
  DistinctValues(std::vector<size_t> args, std::vector<size_t> calls, bool remembers_spelling)
      : args_(std::move(args)), calls_(std::move(calls)), remembers_spelling_(remembers_spelling) {}

  void grow(size_t groups) { first_of_group_.resize(groups, kNoSlot); }
  // Sets a call's weight for a row to 0, unless it is the first copy of its value to come to its group or the
  // last to leave. If it remembers spellings, the last copy is given the first one's in `args_by_call`.
  void keep_first_and_last(const Rows& rows, std::span<const GroupId> groups,
                           std::span<std::vector<int8_t>> weights_by_call, std::span<Rows> args_by_call);
  void clear(std::span<const GroupId> groups);

  size_t bytes() const override;
  const std::vector<size_t>& calls() const { return calls_; }
  // The table of one of those calls, as Accumulators::tables describes it.
  StateTable table(size_t call, const GroupKeys& keys, const std::vector<Type>& types);

 private:
  // Link a value to the other values of its group.
  struct Links {
    Slot previous = kNoSlot;
    Slot next = kNoSlot;
  };

  std::vector<Slot> find_or_add(Rows args, std::span<const GroupId> groups);
  // In these two, `sharer` is a place in `calls_`.
  Rows saved_rows(size_t sharer, std::span<const Slot> values, const std::vector<Type>& types,
                  const GroupKeys::Listing& listing) const;
  void restore(size_t sharer, std::span<const GroupId> groups, const Rows& saved);
  ColumnPtr respell(const Column& arg, size_t place, std::span<const Slot> values,
                    std::span<const int8_t> weights);
  void set_spelling(size_t index, std::string_view bytes);
  size_t spellings_per_value() const { return remembers_spelling_ ? calls_.size() * args_.size() : 0; }
  void erase_if_unused(Slot value, GroupId group);
  std::span<int64_t> counts_of(Slot value) {
    return std::span(counts_).subspan(value * calls_.size(), calls_.size());
  }

  std::vector<size_t> args_;
  std::vector<size_t> calls_;
  bool remembers_spelling_;
  KeyTable values_;
  std::vector<Links> links_;
  std::vector<int64_t> counts_;
  std::vector<Slot> first_of_group_;
  std::vector<std::string> spellings_;  // for each value, call and argument
  size_t spelling_bytes_ = 0;
};

}  // namespace weir
