#include <algorithm>

#include "engine/queries/query.h"
#include "engine/queries/query_input.h"
#include "executor/operators/net.h"

// The part of Query that keeps its streams away from a relation while a table's row fails in that.
namespace weir {
namespace {

bool is_of_tables(const plan::Input& input) {
  return !input.object->is_stream && input.object->time.origin == TimeDomain::Origin::Commits;
}

// Whether a change to that input could mend the failing row.
bool may_mend(const plan::Plan& plan, const FailingRows& failing, size_t input) {
  return is_of_tables(plan.inputs[input]) ||
         (!plan.inputs[input].object->is_stream && failing.comes_from(input));
}

}  // namespace

bool Query::may_lead_to_mend_wait(const InputRound& round) const {
  const ErrorRoutes& routes = dataflow_->error_routes();
  if (!routes.last_beyond_a_mend) return false;
  if (failing_rows_.has_news() || routes.follow_streams) return true;
  for (size_t i = 0; i < plan_.inputs.size() && !routes.of_tables.empty(); ++i) {
    if (round.inputs[i] && is_of_tables(plan_.inputs[i])) return true;
  }
  return false;
}

bool Query::must_await_mend() const {
  if (!failing_row() || !dataflow_->error_routes().last_beyond_a_mend) return false;
  bool lacks_row = failing_rows_.is_own();
  bool has_input_to_hold = false;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    lacks_row |= !plan_.inputs[i].object->is_stream && failing_rows_.comes_from(i);
    has_input_to_hold |= !may_mend(plan_, failing_rows_, i);
  }
  return lacks_row && has_input_to_hold;
}

// Throws if waiting cannot keep the result right.
void Query::check_failing_row(RoundId round) {
  const std::optional<SqlError>& error = failing_rows_.finish_round(round);
  if (error && round == kBackfill && must_await_mend()) throw SqlError(*error);
  if (failing_rows_.is_own() && dataflow_->error_routes().spoil_a_stream) {
    throw SqlError(*error).with_hint(
        "A stream cannot take back a wrong row. Make the relation a materialized view, which holds its "
        "changes "
        "back until the table's row is mended.");
  }
  outlet_->set_failing_row(error);
}

void Query::set_mend_wait(std::optional<saved::MendWait> wait) {
  mend_wait_ = wait;
  for (size_t i = 0; i < inputs_.size(); ++i)
    inbox_.set_closed(i, wait && !may_mend(plan_, failing_rows_, i));
}

// The step has no time of its own, so that it makes none of the waiting rows late.
InputRound Query::next_round_ahead() {
  in_flight_.push_back(inbox_.first());
  needs_verdict_ = true;
  InputRound round = inbox_.take(inbox_.first(), runtime_.batch_rows(), runtime_.storage->blocks());
  const TimelinePtr step = share(
      Timeline{{Arrival::logged(mend_wait_->cause), kNoTime, kNoTime, Step::kTableRow, StepKind::Other}});
  for (std::optional<Batch>& changes : round.inputs) {
    if (changes) changes = net_of(changes->moved(step, std::vector<StepIndex>(changes->timeline->size())));
  }
  return round;
}

bool Query::is_readable_at(Position position) const {
  if (!has_reached(std::min(position, stalled_at_))) return false;
  if (!awaits_mend_ || obstacle_ || position <= readable_through_ || has_reached(position)) return true;
  // The mend may be among the rounds up to that position.
  if (position >= runtime_.round_in_delivery.value_or(kNever) || !in_flight_.empty() ||
      next_whole_round() <= std::min(position, paused_at_))
    return false;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Query* upstream = inputs_[i]->object->query.get();
    const bool may_bring_mend = upstream && (upstream->awaits_mend_ || (mend_wait_ && !inbox_.is_closed(i)));
    if (may_bring_mend && !upstream->is_readable_at(position)) return false;
  }
  readable_through_ = position;
  return true;
}

}  // namespace weir
