#include "engine/queries/query.h"
#include "engine/statements/row_stream.h"
#include "executor/dataflow/drawing.h"
#include "parser/parser.h"
#include "parser/plans/plans.h"
#include "planner/definitions/script.h"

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

// What is to be shown, and how.
struct Request {
  bool analyzes = false;
  std::string format;
  ast::Create definition;
};

Request request_of(const ast::Explain& explain) {
  OptionReader options(explain.options);
  Request request{options.boolean("analyze").value_or(explain.analyzes),
                  options.choice("format", {"text", "json", "dot"}).value_or("text")};
  options.refuse_unknown();
  return request;
}

std::vector<std::string> lines_of(const Execution& execution, const Dataflow& dataflow,
                                  const Request& request) {
  if (request.format == "text") return dataflow.explain(request.analyzes);
  if (request.format == "dot") return {draw_as_dot(dataflow.report(), request.analyzes)};
  const auto is_aggregate = [&](const std::string& name) {
    return !execution.planning.functions.aggregate(name).empty();
  };
  return {write_plan(request.definition, is_aggregate,
                     request.analyzes ? counters_as_json(dataflow.report()) : "")};
}

std::string show(Execution& execution, const Dataflow& dataflow, const Request& request) {
  std::vector<std::vector<Value>> rows;
  for (std::string& line : lines_of(execution, dataflow, request))
    rows.push_back({Value::text(std::move(line))});
  execution.send(Rows::from_values(std::vector<Type>{TypeId::Text}, rows));
  return "EXPLAIN";
}

// In one lane, so that it reads the same on every machine.
Job<std::string> show_plan(Execution& execution, plan::Plan plan, Request request) {
  NoInput host;
  co_return show(execution, Dataflow(plan, execution.runtime.scheduler, host, {}), request);
}

std::string send_counters(Execution& execution, const Query& query, const Request& request) {
  if (query.failure()) throw SqlError(*query.failure());
  if (query.obstacle()) throw SqlError(*query.obstacle());
  return show(execution, *query.dataflow(), request);
}

Job<std::string> run_and_analyze(Execution& execution, plan::Plan plan, Request request) {
  execution.session.commit_implicit_writes();
  Discard discard(execution.session.waker);
  const std::vector<ObjectPtr> inputs = execution.session.transaction.inputs_of(plan);
  Query query(execution.runtime, std::move(plan), inputs,
              {.zone = execution.zone(), .statement = &execution.session, .meter = execution.meter}, discard);
  while (!query.is_finished() && !query.failure()) co_await execution.pause();
  for (Notice& notice : query.take_notices()) execution.session.notify(std::move(notice));
  co_return send_counters(execution, query, request);
}

// A query that is still reading its history is shown as it is, since that is when people want to look.
Job<std::string> analyze_running(Execution& execution, InfoPtr info, Request request) {
  execution.session.commit_implicit_writes();
  co_await let_prompt_queries_catch_up(execution);
  co_return send_counters(execution, *execution.session.transaction.object_of(*info)->query, request);
}

Job<std::string> explain_query(Execution& execution, const Request& request) {
  const ast::Query& query = *request.definition.query;
  if (request.analyzes)
    return run_and_analyze(execution, plan_query(execution.planning, query, QueryMode::OneShot), request);
  return show_plan(execution, plan_to_explain(execution, query), request);
}

Job<std::string> explain_object(Execution& execution, const ast::ObjectName& name, Request request) {
  const InfoPtr info = execution.require(Privilege::Select, *execution.names.get(name));
  if (info->has_query) {
    // Its names may have changed since it was written.
    request.definition = info->create();
    const std::string text = query_text_of(execution.names, execution.functions, *info);
    if ((request.format == "json" || !info->as<QueryInfo>()) && text != request.definition.query_text) {
      const ast::Statement current = parse_sql(text).at(0);
      request.definition.query = std::get<ast::QueryPtr>(current.body);
    }
    if (!info->as<QueryInfo>()) return explain_query(execution, request);
    if (request.analyzes) return analyze_running(execution, info, request);
    const Query& query = *execution.session.transaction.object_of(*info)->query;
    if (query.obstacle()) throw SqlError(*query.obstacle());
    return show_plan(execution, query.plan(), request);
  }
  throw SqlError(sqlstate::kWrongObjectType, "{} \"{}\" has no query to explain", kind_name(info->kind),
                 name.name)
      .at(name.offset)
      .with_hint("DESCRIBE shows its columns.");
}

}  // namespace

Command plan_command(Execution& execution, const ast::Explain& explain) {
  const auto* name = std::get_if<ast::ObjectName>(&explain.subject);
  Request request = request_of(explain);
  if (!name) request.definition.query = std::get<ast::QueryPtr>(explain.subject);
  return {Schema{{"QUERY PLAN", TypeId::Text}},
          name ? explain_object(execution, *name, request) : explain_query(execution, request)};
}

}  // namespace weir
