#pragma once

#include <optional>
#include <vector>

#include "executor/operators/operator.h"
#include "executor/patterns/match_reader.h"

namespace weir {

// A row of one of a pattern's streams.
struct Incoming {
  size_t input;
  const Rows& rows;
  const EventTests& tests;
  RowIndex row;
  Slot key;
};

// Finds the partial matches for which a row passes an event's filter. Those that wait on equalities are filed
// by a hash of their side of them, so that only the ones that may fit are looked at.
class CandidateFinder {
 public:
  CandidateFinder(QueryContext& context, const plan::Node& node, const ComparandLayout& layout,
                  PartialMatches& state);

  // The list in which the match is to wait for the event. None if a NULL keeps any row from fitting.
  std::optional<uint64_t> list_for(Slot match, size_t event) const;
  // With `or_blank`, the blank match is tried too, last. The result holds until the next call.
  const std::vector<Slot>& find(size_t event, const Incoming& incoming, bool or_blank);
  // Asks for the memory that an input's rows [first, end) will need, so that their cache misses overlap.
  void look_ahead(size_t input, const EventTests& tests, std::span<const Slot> keys, RowIndex first,
                  RowIndex end);

 private:
  // The tests that are evaluated for each partial match.
  struct OtherTests {
    MatchReader reader;
    std::vector<size_t> own_columns;
    Evaluator predicate;
  };

  std::string_view earlier_side(Slot match, size_t event, size_t comparison) const;
  void prefetch_own_list(size_t event, const EventTests& tests, Slot key, RowIndex row) const;
  bool compares(Slot match, size_t event, const Incoming& incoming) const;
  void apply_other_tests(OtherTests& tests, const Incoming& incoming);
  template <class Side>
  std::optional<uint64_t> list_of(Slot key, size_t event, const Side& side) const;

  QueryContext& context_;
  const plan::Pattern& pattern_;
  const ComparandLayout& layout_;
  PartialMatches& state_;
  std::vector<std::vector<size_t>> equalities_;         // for each event
  std::vector<std::optional<OtherTests>> other_tests_;  // for each event
  std::vector<Slot> found_;
  std::vector<uint64_t> lists_ahead_;
};

}  // namespace weir
