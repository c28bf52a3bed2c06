#include "executor/operators/sample.h"

#include <numeric>

#include "executor/operators/ordering.h"
#include "executor/sketches/words.h"

namespace weir {

Sample::Sample(QueryContext& context, const plan::Node& node)
    : RoundOperator(context),
      share_(node.as<plan::Sample>()->share),
      draws_(node.as<plan::Sample>()->seed.value_or(RandomSequence::mix(++context.functions.random_seed)),
             "sample"),
      is_stream_(node.properties.is_stream),
      one_row_a_step_(node.properties.one_row_a_step),
      copies_(plan::types_of(node.columns), true) {}

void Sample::consume(Batch round) {
  std::vector<uint64_t> places(round.size());
  if (is_stream_) {
    if (!one_row_a_step_) round = sorted_within_steps(round);
    std::iota(places.begin(), places.end(), std::exchange(seen_.value, seen_.value + round.size()));
  } else {
    places = places_in_relation(round);
  }
  Selection drawn;
  for (RowIndex row = 0; row < round.size(); ++row) {
    if (draws_.fraction(places[row]) < share_) drawn.push_back(row);
  }
  emit(round.gather(drawn));
}

std::vector<uint64_t> Sample::places_in_relation(const Batch& round) {
  const std::vector<Slot> slots = copies_.find_or_add(round.rows);
  std::vector<uint64_t> places;
  for (RowIndex row = 0; row < round.size(); ++row) {
    int64_t& copies = copies_.count(slots[row]);
    uint64_t& place = places.emplace_back(round.diff_of(row) > 0 ? ++copies : copies--);
    for (const ColumnPtr& column : round.rows.columns)
      place = RandomSequence::mix(place) + (column->is_null(row) ? 0 : hash_at(*column, row));
  }
  for (const Slot slot : slots) {
    if (copies_.count(slot) == 0) copies_.erase(slot);
  }
  return places;
}

}  // namespace weir
