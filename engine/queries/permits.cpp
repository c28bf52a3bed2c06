#include "engine/queries/permits.h"

#include <cmath>

#include "common/random/random_sequence.h"
#include "executor/operators/query_host.h"
#include "executor/sketches/words.h"

namespace weir {
namespace {

// A row of a step with several is drawn by its values, since their order is not fixed.
uint64_t identity_of(const Batch& batch, RowIndex row) {
  const StepIndex index = batch.step_of(row);
  const Step& step = (*batch.timeline)[index];
  uint64_t identity = RandomSequence::mix(step.cause.position) + step.row + static_cast<uint64_t>(step.time);
  const bool is_alone = (row == 0 || batch.step_of(row - 1) != index) &&
                        (row + 1 == batch.size() || batch.step_of(row + 1) != index);
  if (is_alone) return identity;
  for (const ColumnPtr& column : batch.rows.columns)
    identity = RandomSequence::mix(identity) + (column->is_null(row) ? 0 : hash_at(*column, row));
  return identity;
}

}  // namespace

void Permits::add(const entry::Permit& permit) {
  state_.through = permit.through;
  // A checkpoint may have saved decisions that come after it in the log.
  const uint64_t known = (state_.pending.empty() ? state_.current : state_.pending.back()).number;
  if (permit.decision && permit.decision->number > known) state_.pending.push_back(*permit.decision);
}

bool Permits::advance_to(RoundId round, bool is_at_rest) {
  std::vector<entry::Shedding>& pending = state_.pending;
  for (; !pending.empty() && pending.front().round <= round; pending.erase(pending.begin())) {
    if (pending.front().concessions != state_.current.concessions && !is_at_rest) return false;
    state_.current = pending.front();
  }
  return true;
}

int64_t Permits::sample(const plan::Plan& plan, InputRound& round) const {
  if (current().level == 0) return 0;
  const double share = std::exp2(-current().level / 4.0);
  const RandomSequence draws(0, "shed");
  size_t left_out = 0;
  for (size_t input = 0; input < round.inputs.size(); ++input) {
    std::optional<Batch>& batch = round.inputs[input];
    if (!batch || !plan.inputs[input].object->is_stream) continue;
    Selection kept;
    for (RowIndex row = 0; row < batch->size(); ++row) {
      if (draws.fraction(identity_of(*batch, row)) < share) kept.push_back(row);
    }
    left_out += batch->size() - kept.size();
    batch = batch->gather(kept);
  }
  return static_cast<int64_t>(left_out);
}

}  // namespace weir
