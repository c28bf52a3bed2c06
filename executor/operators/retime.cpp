#include "executor/operators/retime.h"

#include <algorithm>

#include "common/time/datetime.h"
#include "executor/operators/step_merge.h"

namespace weir {

Retime::Retime(QueryContext& context, const plan::Node& node)
    : RoundOperator(context),
      column_(plan::index_of(node.columns, node.as<plan::Retime>()->column)),
      name_(node.columns[column_].name),
      delay_(node.as<plan::Retime>()->delay),
      follows_clock_(node.as<plan::Retime>()->clock_input),
      doubts_times_(!follows_clock_ && node.columns[column_].type.is_timestamp()) {
  const plan::TimeOffsets& offsets = node.input().properties.time_offsets;
  if (const auto found = offsets.find(node.columns[column_].id); found != offsets.end())
    least_offset_ = found->second.least;
}

StateTables Retime::tables() {
  const auto numbers = credible_.numbers();
  const auto save = [numbers](const StateTable::Write& write) {
    Rows row{.count = 1};
    for (const int64_t* number : numbers) row.columns.push_back(column_of_each(std::span(number, 1)));
    write(row);
  };
  const auto restore = [numbers](const Rows& part) {
    for (size_t c = 0; c < numbers.size(); ++c) *numbers[c] = *part.columns[c]->values<int64_t>();
  };
  return {watermark_.table("watermark"),
          {"recent times", std::vector<Type>(numbers.size(), TypeId::BigInt), {}, save, restore}};
}

Batch Retime::without_null_times(const Batch& round) const {
  RowErrors errors;
  for (RowIndex row = 0; row < round.size(); ++row) {
    if (!round.rows.columns[column_]->is_null(row)) continue;
    errors.push_back({row, SqlError(sqlstate::kNotNullViolation, "the time column \"{}\" is NULL", name_)
                               .with_hint("Filter such rows out, or give them a time with coalesce.")});
  }
  return without_failed(round, std::move(errors));
}

// An operator has no clock. The input's time stands in for one, as far as its watermark bears that out.
Time Retime::credible_time(Time time, const Step& input) {
  constexpr int64_t kUsualDelayMicros = 300 * kMicrosPerSecond;
  if (!doubts_times_) return time;
  const Time input_time = std::min(input.time, saturating_add(input.watermark, kUsualDelayMicros));
  return credible_.take(time, std::max(context_.functions.created_at, input_time));
}

void Retime::consume(Batch round) {
  const Timeline& input = *round.timeline;
  if (input.front().kind == StepKind::Initial) {
    emit(std::move(round));
    return;
  }
  round = without_null_times(round);
  const Time* times = round.rows.columns[column_]->values<Time>();
  const auto step_for = [&](RowIndex row) {
    const Step& from = input[round.step_of(row)];
    // Changes to tables all count as one step, whatever their times.
    return Step{from.cause, times[row], kNoTime,
                from.changes_tables() ? from.cause.position : Position{from.row}, StepKind::Row};
  };

  Timeline output;
  Changes changes;
  RowIndex row = 0;
  for (StepIndex last = 0; last < input.size(); ++last) {
    const Arrival cause = input[last].cause;
    const Time clock = follows_clock_ && input[last].row == Step::kClockRow ? input[last].time : kNoTime;
    while (last + 1 < input.size() && input[last + 1].cause == cause) ++last;
    Selection rows;
    for (; row < round.size() && round.step_of(row) <= last; ++row) rows.push_back(row);
    std::ranges::stable_sort(
        rows, [&](RowIndex a, RowIndex b) { return step_order(step_for(a), step_for(b)) < 0; });

    const size_t first = output.size();
    Time reached = rows.empty() ? clock : kNoTime;
    for (const RowIndex sorted : rows) {
      reached = std::max(reached, credible_time(times[sorted], input[round.step_of(sorted)]));
      if (output.size() == first || step_order(output.back(), step_for(sorted)) != 0)
        output.push_back(step_for(sorted));
      changes.add(sorted, 1, output.size() - 1);
    }
    if (least_offset_ && input[last].watermark != kNoTime)
      reached = std::max(reached, saturating_add(input[last].watermark, *least_offset_));
    const Time before = watermark_.value;
    watermark_.value = std::max(before, saturating_add(reached, -delay_));
    spread_watermark(output, first, cause, before, watermark_.value);
    if (input[last].kind == StepKind::End) output.push_back(Step::end(cause, watermark_.value));
  }
  if (output.empty()) output.push_back(Step::progress(input.back().cause, watermark_.value));
  emit(changes.finish(round.rows.gather(changes.rows), share(std::move(output)), round.boundary));
}

}  // namespace weir
