#include "executor/joins/subquery_errors.h"

#include <algorithm>

namespace weir {

RowErrors SubqueryErrors::apply(std::vector<SubqueryError> changes, const Batch& outer_rows) {
  RowErrors errors;
  if (changes.empty() && counts_.empty()) return errors;
  // Within a step, a row is counted before it is taken back.
  std::ranges::sort(changes, [](const SubqueryError& a, const SubqueryError& b) {
    const auto order = step_order(a.step, b.step);
    return order != 0 ? order < 0 : a.diff > b.diff;
  });
  auto next = changes.begin();
  for (RowIndex row = 0; row < outer_rows.size(); ++row) {
    const Step& step = (*outer_rows.timeline)[outer_rows.step_of(row)];
    for (; next != changes.end() && step_order(next->step, step) <= 0; ++next)
      count(next->message, next->diff);
    if (!counts_.empty())
      errors.push_back({row, SqlError(sqlstate::kDataException, "{}", counts_.begin()->first)});
  }
  for (; next != changes.end(); ++next) count(next->message, next->diff);
  return errors;
}

void SubqueryErrors::count(const std::string& message, int64_t rows) {
  constexpr size_t kEntryBytes = 96;
  const auto [entry, is_new] = counts_.try_emplace(message);
  if (is_new) bytes_ += kEntryBytes + message.size();
  entry->second += rows;
  if (entry->second > 0) return;
  bytes_ -= kEntryBytes + message.size();
  counts_.erase(entry);
}

StateTable SubqueryErrors::table() {
  const std::vector<Type> schema = {TypeId::Text, TypeId::BigInt};
  const auto save = [this, schema](const StateTable::Write& write) {
    std::vector<std::vector<Value>> rows;
    for (const auto& [message, failing] : counts_)
      rows.push_back({Value{TypeId::Text, message}, Value::bigint(failing)});
    write(Rows::from_values(schema, rows));
  };
  const auto restore = [this](const Rows& part) {
    for (size_t row = 0; row < part.count; ++row) {
      const std::string message(part.columns[0]->values<Text>()[row].view());
      if (!counts_.contains(message)) count(message, part.columns[1]->values<int64_t>()[row]);
    }
  };
  return {
      .role = "subquery errors", .schema = schema, .save = save, .restore = restore, .may_be_missing = true};
}

}  // namespace weir
