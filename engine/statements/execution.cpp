#include "engine/statements/execution.h"

namespace weir {
namespace {

int64_t transaction_time(SessionState& session) {
  if (session.transaction_time == 0) session.transaction_time = session.database.now();
  return session.transaction_time;
}

std::shared_ptr<ProgressMeter> make_meter(SessionState& session) {
  return std::make_shared<ProgressMeter>(session.settings().progress_interval_micros(),
                                         [&session](Notice notice) {
                                           session.notify(std::move(notice));
                                           (*session.waker)();
                                         });
}

Job<std::string> run(std::function<std::string()> act) { co_return act(); }

}  // namespace

Execution::Execution(SessionState& state, Parameters given)
    : session(state),
      database(state.database),
      parameters(std::move(given)),
      functions({state.settings().zone(), database.new_seed()}),
      planning{.catalog = database,
               .functions = functions,
               .parameters = parameters,
               .zone = state.settings().zone(),
               .now = transaction_time(state),
               .session_id = state.id,
               .setting = [&state](const std::string& name) { return state.settings().get(name).value; }},
      meter(make_meter(state)) {}

Command at_once(std::function<std::string()> act, std::optional<Schema> columns) {
  return {std::move(columns), run(std::move(act))};
}

}  // namespace weir
