#include <algorithm>

#include "engine/queries/snapshots.h"
#include "engine/statements/subscriptions.h"

// SUBSCRIBE.
namespace weir {
namespace {

Job<RowStreamPtr> open_object(Execution& execution, std::shared_ptr<const ObjectInfo> info,
                              SubscriptionRange range) {
  execution.session.commit_implicit_writes();
  const ObjectPtr object = execution.session.transaction.object_of(*info);
  const Position position = execution.database.writer.catch_up();
  while (!object->is_readable_at(position)) co_await execution.await_progress();
  if (const std::optional<SqlError>& error = object->channel->failing_row();
      error && !object->channel->failure())
    throw SqlError(*error);
  // A view that has failed has no contents to begin with.
  if (object->channel->failure() && info->kind == ObjectKind::MaterializedView && !range.after)
    throw SqlError(*object->channel->failure());
  std::vector<Notice> notices;
  if (!object->channel->failure()) check_is_readable(*object, false, notices);
  for (Notice& notice : notices) execution.session.notify(std::move(notice));
  co_return subscribe_to_object(execution.session, object, info, range);
}

Job<RowStreamPtr> open_query(Execution& execution, plan::Plan plan, SubscriptionRange range) {
  execution.session.commit_implicit_writes();
  for (const plan::Input& input : plan.inputs) {
    const bool is_history_only =
        input.drives_output && execution.session.transaction.object_of(*input.object)->is_read_on_demand();
    if (range.from_start || !plan.root.properties.is_stream || !is_history_only) continue;
    execution.session.notify(
        Notice(sqlstate::kNotice, "the rows of \"{}\" are history, and this subscription sends only new rows",
               input.object->name)
            .with_hint("Add FROM START to get them."));
  }
  for (Notice& notice : plan::unbounded_state_notices(plan)) execution.session.notify(std::move(notice));
  co_return subscribe_to_query(execution, std::move(plan), range);
}

}  // namespace

ast::QueryPtr all_rows_of(const ast::ObjectName& name, const ast::Name& alias, ast::ExprPtr where) {
  ast::Select select;
  select.items.push_back(
      {std::make_shared<const ast::Expr>(ast::Expr{.kind = ast::ExprKind::Star, .offset = name.offset}), {}});
  select.from = std::make_shared<const ast::FromItem>(
      ast::FromItem{.source = name, .alias = alias, .offset = name.offset});
  select.where = std::move(where);
  return std::make_shared<const ast::Query>(ast::Query{.body = std::move(select), .offset = name.offset});
}

RowSource plan_rows(Execution& execution, const ast::Subscribe& subscribe) {
  SubscriptionRange range{.from_start = subscribe.from_start, .until_now = subscribe.until_now};
  const auto* name = std::get_if<ast::ObjectName>(&subscribe.source);
  const InfoPtr info = name ? execution.require(Privilege::Select, *execution.names.get(*name)) : nullptr;
  const bool has_own_steps = info && holds_rows(*info) && info->kind != ObjectKind::Sink &&
                             !is_read_on_demand(*info) && (info->is_stream || !info->is_system);
  if (subscribe.after) {
    const Value after = plan_constant(execution.planning, *subscribe.after, TypeId::BigInt);
    range.after = after.is_null() ? -1 : after.as<int64_t>();
    if (!has_own_steps) {
      throw SqlError(sqlstate::kNotSupported,
                     "AFTER needs a stream, table or materialized view that keeps its own steps")
          .at(subscribe.after->offset)
          .with_hint("Make the query a materialized view with a retention, and subscribe to that.");
    }
  }
  if (has_own_steps) {
    return {subscription_columns(info->schema(), info->time), open_object(execution, info, range)};
  }
  const ast::QueryPtr query = name ? all_rows_of(*name) : std::get<ast::QueryPtr>(subscribe.source);
  plan::Plan plan = plan_query(execution.planning, *query, QueryMode::Continuous);
  Schema columns = subscription_columns(plan.schema(), plan.time);
  return {std::move(columns), open_query(execution, std::move(plan), range)};
}

Command plan_command(Execution& execution, const ast::Subscribe& subscribe) {
  return send_all(execution, plan_rows(execution, subscribe));
}

}  // namespace weir
