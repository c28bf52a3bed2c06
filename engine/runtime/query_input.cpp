#include "engine/runtime/query_input.h"

#include "engine/runtime/shapes.h"
#include "engine/runtime/snapshots.h"

namespace weir {

QueryInput::QueryInput(Query& query, size_t index, ObjectPtr followed, bool reads_history)
    : object(std::move(followed)), query_(query), index_(index), reads_history_(reads_history) {
  if (object->channel) object->channel->join(*this);
  // Its snapshot is to say how far time has come.
  if (object->query) object->query->take_skipped_round();
  if (query.follows_log_ && !object->is_read_on_demand()) filter_ = plan::find_equality_filter(query.plan_);
  if (filter_) ticket_ = object->channel->filters().add(filter_->ordinal, filter_->value);
}

QueryInput::~QueryInput() {
  if (object->channel) object->channel->leave(*this);
  if (filter_) object->channel->filters().remove(ticket_);
}

void QueryInput::try_snapshot(Transaction* transaction, const Privileges* reader) {
  if (has_snapshot || !object->is_readable_at(query_.start_)) return;
  if (query_.planned_at_ != 0 && reads_history_ && object->is_read_on_demand())
    fingerprint = object->source->fingerprint();
  snapshot = take_snapshot(query_.database_, object,
                           {query_.plan_, index_, query_.start_, reads_history_, transaction, reader,
                            query_.notices_, [this] { query_.wake(); }, query_.meter_});
  has_snapshot = true;
}

void QueryInput::deliver(const Segment& segment, RoundId round) {
  if (!query_.is_live() || round <= query_.start_) return;
  const Batch& batch = segment.batch;
  const ObjectInfo& known = *query_.plan_.inputs[index_].object;
  query_.count_input(round, batch.size());
  if (batch.rows.columns.size() != known.columns.size()) {
    query_.deliver(round, index_, batch.with_rows(in_shape_of(known, batch.rows)));
  } else if (filter_ && !needs_whole(batch)) {
    query_.deliver_matches(round, batch, object->channel->filters(), ticket_);
  } else {
    query_.deliver(round, index_, batch);
  }
}

bool QueryInput::needs_whole(const Batch& round) const {
  return query_.needs_whole_rounds() || round.timeline->back().kind == StepKind::End ||
         (filter_->needs_nulls && round.rows.columns[filter_->ordinal]->nulls());
}

void QueryInput::on_progress() {
  if (query_.start_ == 0 || query_.failure_ || (has_snapshot && !query_.is_live())) return;
  if (object->channel->failure()) {
    query_.on_failure(*object->channel->failure());
  } else if (!has_snapshot) {
    try_snapshot(nullptr, nullptr);
    query_.wake();
  } else {
    query_.on_input_progress();
  }
}

}  // namespace weir
