#include "engine/runtime/query.h"
#include "engine/statements/execution.h"

// EXPLAIN and EXPLAIN ANALYZE.
namespace weir {
namespace {

// A host for a dataflow that is built only to be looked at.
class NoInput final : public QueryHost {
  MemoryAccount& memory() override { return memory_; }
  std::optional<InputRound> next_round() override { return std::nullopt; }
  bool has_room() const override { return false; }
  void take(Batch /*batch*/) override {}
  void on_late_row(const LateRow& /*late*/) override {}
  void on_row_error(const SqlError& /*error*/, const Rows& /*rows*/, RowIndex /*row*/) override {}
  void on_failure(const SqlError& /*error*/) override {}

  MemoryAccount memory_;
};

// A query is shown as it would run continuously, unless it can only run once.
plan::Plan plan_to_explain(Execution& execution, const ast::Query& query) {
  try {
    return plan_query(execution.planning, query, QueryMode::Continuous);
  } catch (const SqlError&) {
    return plan_query(execution.planning, query, QueryMode::OneShot);
  }
}

// Takes a one-shot query's rows, and keeps none.
class Discard final : public Outlet {
 public:
  explicit Discard(Waker waker) : waker_(std::move(waker)) {}

  void take(Batch /*batch*/, RoundId /*round*/) override {}
  void finish() override { (*waker_)(); }
  void fail(const SqlError& /*error*/) override { (*waker_)(); }

 private:
  Waker waker_;
};

std::string send_lines(Execution& execution, std::vector<std::string> lines) {
  std::vector<std::vector<Value>> rows;
  rows.reserve(lines.size());
  for (std::string& line : lines) rows.push_back({Value::text(std::move(line))});
  execution.send(Rows::from_values(std::vector<Type>{TypeId::Text}, rows));
  return "EXPLAIN";
}

// In one lane, so that it reads the same on every machine.
Job<std::string> show_plan(Execution& execution, plan::Plan plan) {
  NoInput host;
  co_return send_lines(execution, Dataflow(plan, execution.database.scheduler(), host, {}).explain(false));
}

std::string send_counters(Execution& execution, const Query& query) {
  if (query.failure()) throw SqlError(*query.failure());
  return send_lines(execution, query.dataflow()->explain(true));
}

Job<std::string> run_and_analyze(Execution& execution, plan::Plan plan) {
  execution.session.commit_implicit_writes();
  Discard discard(execution.session.waker);
  Query query(execution.database, std::move(plan),
              {.zone = execution.zone(),
               .transaction = &execution.session.transaction,
               .reader = &execution.session.privileges,
               .meter = execution.meter},
              discard);
  while (!query.is_finished() && !query.failure()) co_await execution.pause();
  for (Notice& notice : query.take_notices()) execution.session.notify(std::move(notice));
  co_return send_counters(execution, query);
}

// A query that is still reading its history is shown as it is, since that is when people want to look.
Job<std::string> analyze_running(Execution& execution, ObjectPtr object) {
  execution.session.commit_implicit_writes();
  const Position position = execution.database.mark();
  while (object->query && object->query->has_caught_up() && !object->is_readable_at(position))
    co_await execution.await_progress();
  co_return send_counters(execution, *execution.database.object_of(*object->info)->query);
}

Job<std::string> explain_query(Execution& execution, const ast::Query& query, bool analyzes) {
  if (analyzes) return run_and_analyze(execution, plan_query(execution.planning, query, QueryMode::OneShot));
  return show_plan(execution, plan_to_explain(execution, query));
}

Job<std::string> explain_object(Execution& execution, const ast::ObjectName& name, bool analyzes) {
  const ObjectPtr object = execution.open(*execution.database.get(name), Privilege::Select);
  if (object->query)
    return analyzes ? analyze_running(execution, object) : show_plan(execution, object->query->plan());
  if (object->info->query) return explain_query(execution, *object->info->query, analyzes);
  throw SqlError(sqlstate::kWrongObjectType, "{} \"{}\" has no query to explain",
                 kind_name(object->info->kind), name.name)
      .at(name.offset)
      .with_hint("DESCRIBE shows its columns.");
}

}  // namespace

Command plan_command(Execution& execution, const ast::Explain& explain) {
  const auto* name = std::get_if<ast::ObjectName>(&explain.subject);
  return {Schema{{"QUERY PLAN", TypeId::Text}},
          name ? explain_object(execution, *name, explain.analyzes)
               : explain_query(execution, *std::get<ast::QueryPtr>(explain.subject), explain.analyzes)};
}

}  // namespace weir
