#include "engine/statements/running_portal.h"

#include <algorithm>

namespace weir {

RunningPortal::RunningPortal(SessionState& session, Prepared prepared, std::vector<Value> parameters,
                             const std::function<Command(Execution&)>& plan)
    : prepared_(std::move(prepared)),
      execution_(session, {.values = std::move(parameters)}),
      command_(plan(execution_)) {
  prepared_.columns = command_->columns;
  execution_.paused = command_->job.handle();
}

Event RunningPortal::next(size_t max_rows) {
  std::deque<Notice>& notices = execution_.session.notices;
  try {
    if (interruption_ && (!tag_ || !execution_.events.empty())) throw SqlError(*interruption_);
    if (command_ && execution_.events.empty() && notices.empty()) run_job();
  } catch (...) {
    // A portal that has failed stays failed.
    interruption_ = current_error();
    tag_.reset();
    command_.reset();
    execution_.copy_input = nullptr;
    throw;
  }
  execution_.session.depend_on(tag_ ? kNever : execution_.cause);
  if (!notices.empty()) {
    Notice notice = std::move(notices.front());
    notices.pop_front();
    return notice;
  }
  if (!execution_.events.empty()) return take_event(max_rows);
  if (tag_) return event::Done{*tag_};
  return event::Pending{};
}

void RunningPortal::run_job() {
  execution_.paused.resume();
  if (!command_->job.is_done()) return;
  tag_ = command_->job.await_resume();
  command_.reset();
  execution_.copy_input = nullptr;
}

Event RunningPortal::take_event(size_t max_rows) {
  Event& first = execution_.events.front();
  if (const auto* rows = std::get_if<Rows>(&first)) {
    Rows part = rows->slice(rows_taken_, std::min(max_rows, rows->count - rows_taken_));
    rows_taken_ += part.count;
    if (rows_taken_ < rows->count) return part;
    rows_taken_ = 0;
    first = std::move(part);
  }
  Event event = std::move(first);
  execution_.events.pop_front();
  return event;
}

void RunningPortal::copy_data(std::string_view bytes) {
  if (execution_.copy_input) execution_.copy_input->feed(bytes);
}

}  // namespace weir
