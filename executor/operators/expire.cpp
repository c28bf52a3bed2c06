#include "executor/operators/expire.h"

#include <algorithm>
#include <array>

#include "executor/operators/step_cursor.h"

namespace weir {

Expire::Expire(QueryContext& context, const plan::Node& node)
    : RoundOperator(context),
      ttl_(node.as<plan::Expire>()->ttl),
      key_columns_(plan::indexes_of(node.columns, node.as<plan::Expire>()->keys)),
      keys_(plan::types_at(node.columns, key_columns_), false) {}

StateTables Expire::tables() {
  const auto save = [this](const StateTable::Write& write) {
    in_parts(expiries_.scheduled(), [&](std::span<const Slot> keys) {
      write(followed_by(keys_.store().read(keys),
                        {column_of_each(keys, [&](Slot key) { return expiries_.due(key); })}));
    });
    std::vector<Slot> timeless = keys_.slots();
    std::erase_if(timeless, [&](Slot key) { return expiries_.is_scheduled(key); });
    in_parts(timeless, [&](std::span<const Slot> keys) {
      write(followed_by(keys_.store().read(keys),
                        {share(Column::repeated(Value::null(TypeId::BigInt), keys.size()))}));
    });
  };
  const auto restore = [this](const Rows& part) {
    const std::vector<Slot> keys = keys_.find_or_add(first_columns(part, key_columns_.size()));
    const Column& due = *part.columns.back();
    for (size_t row = 0; row < part.count; ++row) {
      keys_.count(keys[row]) = 1;
      if (!due.is_null(row)) expiries_.postpone(keys[row], due.values<Time>()[row]);
    }
  };
  return {{"keys", followed_by(keys_.store().types(), {TypeId::BigInt}), first_places(key_columns_.size()),
           save, restore}};
}

void Expire::consume(Batch round) {
  const std::vector<Slot> keys = keys_.find_or_add(round.rows.pick_columns(key_columns_));
  std::vector<Slot> expired;
  Changes changes;
  StepCursor cursor(round);
  while (cursor.next()) {
    while (cursor.has_passed(expiries_.next_due())) {
      changes.add(round.size() + expired.size(), kForget, cursor.due_step(expiries_.next_due()));
      keys_.count(expired.emplace_back(expiries_.next())) = 0;
      expiries_.cancel(expired.back());
    }
    const Time now = std::max(cursor.step().time, cursor.step().watermark);
    for (RowIndex row = cursor.first_row(); row < cursor.end_row(); ++row) {
      changes.add(row, round.diff_of(row), cursor.index());
      // Initial contents have no time.
      if (now != kNoTime) expiries_.postpone(keys[row], saturating_add(now, ttl_));
      keys_.count(keys[row]) = 1;
    }
  }
  if (expired.empty()) {
    emit(std::move(round));
    return;
  }

  Rows forgotten = round.rows.gather(Selection(expired.size(), kNoRow));
  const Rows values = keys_.store().read(expired);
  for (size_t k = 0; k < key_columns_.size(); ++k) forgotten.columns[key_columns_[k]] = values.columns[k];
  const Rows all = concatenate(std::array{round.rows, forgotten});
  emit(changes.finish(all.gather(changes.rows), cursor.timeline(), round.boundary));
  for (const Slot key : expired) {
    if (keys_.count(key) == 0) keys_.erase(key);
  }
}

}  // namespace weir
