#include <algorithm>

#include "engine/statements/row_stream.h"
#include "engine/statements/running_portal.h"

// DECLARE, FETCH and MOVE. A cursor is a portal whose query has already started.
namespace weir {
namespace {

Job<std::string> run_declare(Execution& execution, const ast::Declare& declare, RowSource source) {
  SessionState& session = execution.session;
  const ast::Name& name = declare.cursor;
  if (!session.in_block() && !declare.with_hold) {
    throw SqlError(sqlstate::kNoActiveTransaction, "DECLARE CURSOR can only be used in transaction blocks")
        .with_hint("Send BEGIN first, or declare it WITH HOLD.");
  }
  if (session.portals.contains(name.text)) {
    throw SqlError(sqlstate::kDuplicateCursor, "cursor \"{}\" already exists", name.text)
        .at(name.offset)
        .with_hint("CLOSE it first.");
  }
  RowStreamPtr stream = co_await source.open;
  const auto send = [&](Execution& own) {
    return Command{source.columns, send_rows(own, std::move(stream))};
  };
  session.portals[name.text] = {
      std::make_shared<RunningPortal>(session, Prepared(), std::vector<Value>(), send), declare.with_hold};
  co_return "DECLARE CURSOR";
}

std::shared_ptr<Portal> find_cursor(const SessionState& session, const ast::Name& name) {
  const auto found = session.portals.find(name.text);
  if (found != session.portals.end()) return found->second.portal;
  throw SqlError(sqlstate::kUndefinedCursor, "cursor \"{}\" does not exist", name.text)
      .at(name.offset)
      .with_hint("A cursor lasts until its transaction ends, unless it is declared WITH HOLD.");
}

Job<std::string> run_fetch(Execution& execution, const ast::Fetch& fetch,
                           std::optional<int64_t> timeout_micros) {
  const std::shared_ptr<Portal> cursor = find_cursor(execution.session, fetch.cursor);
  const int64_t deadline = timeout_micros ? execution.runtime.now() + *timeout_micros : kEndOfTime;
  Alarm alarm(execution.runtime.alarms, *execution.session.waker);
  if (timeout_micros) alarm.set(deadline);

  const size_t wanted = fetch.count.value_or(INT64_MAX);
  size_t count = 0;
  for (bool is_over = false; count < wanted && !is_over;) {
    Event event = cursor->next(std::min(wanted - count, execution.runtime.batch_rows()));
    const bool is_pending = std::holds_alternative<event::Pending>(event);
    is_over =
        std::holds_alternative<event::Done>(event) || (is_pending && execution.runtime.now() >= deadline);
    if (is_over) continue;
    const auto* rows = std::get_if<Rows>(&event);
    if (rows) count += rows->count;
    if (rows && fetch.discard) {
      co_await execution.yield();
      continue;
    }
    if (!is_pending) execution.send(std::move(event));
    co_await execution.pause();
  }
  co_return fmt::format("{} {}", fetch.discard ? "MOVE" : "FETCH", count);
}

}  // namespace

Command plan_command(Execution& execution, const ast::Declare& declare) {
  return {std::nullopt, run_declare(execution, declare, plan_rows(execution, declare.source))};
}

Command plan_command(Execution& execution, const ast::Fetch& fetch) {
  OptionReader options(fetch.options);
  const std::optional<int64_t> timeout = options.duration_micros("timeout");
  options.refuse_unknown();
  const Prepared& cursor = find_cursor(execution.session, fetch.cursor)->prepared();
  if (!cursor.columns || (cursor.statement && std::holds_alternative<ast::Fetch>(cursor.statement->body))) {
    throw SqlError(sqlstate::kWrongObjectType, "portal \"{}\" is not a query", fetch.cursor.text)
        .at(fetch.cursor.offset);
  }
  return {fetch.discard ? std::nullopt : cursor.columns, run_fetch(execution, fetch, timeout)};
}

}  // namespace weir
