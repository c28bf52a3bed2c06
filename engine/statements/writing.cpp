#include "engine/statements/writing.h"

#include <algorithm>

#include "engine/intake/intake.h"
#include "engine/queries/memory_budget.h"
#include "engine/sessions/system_tables.h"
#include "engine/statements/row_stream.h"
#include "engine/statements/subscriptions.h"
#include "executor/expressions/evaluator.h"

// INSERT, UPDATE, DELETE, TRUNCATE and ADVANCE.
namespace weir {
namespace {

Rows evaluate_all(Execution& execution, std::span<const plan::Expr> exprs, const plan::Columns& input,
                  const Rows& rows) {
  FunctionContext functions = execution.function_context();
  Rows result{.count = rows.count};
  for (const plan::Expr& expr : exprs)
    result.columns.push_back(evaluate_or_throw(expr, input, rows, functions));
  return result;
}

Rows some_columns(Rows rows, size_t first, size_t count) {
  const auto kept = std::span(rows.columns).subspan(first, count);
  return {{kept.begin(), kept.end()}, rows.count};
}

struct Change {
  std::optional<Rows> removed;
  std::optional<Rows> added;
};

// ON CONFLICT: of the proposed rows, those with a new key are added; the others are skipped, or update.
Change resolve_conflicts(Execution& execution, const WritePlan& plan, const TableChanges& table,
                         const Rows& all) {
  Selection firsts;
  KeyTable().find_or_add(Keys(all, key_of(plan.target->primary_key)), &firsts);
  const bool updates = plan.on_conflict == WritePlan::OnConflict::Update;
  if (updates && firsts.size() < all.count) {
    throw SqlError(sqlstate::kCardinalityViolation,
                   "ON CONFLICT DO UPDATE command cannot affect row a second time")
        .with_hint("Propose each key only once in a statement.");
  }
  const Rows proposed = all.gather(firsts);
  const TableChanges::Found existing = table.find_by_key(proposed);
  Selection fresh = row_range(0, proposed.count);
  for (const RowIndex row : existing.which) fresh[row] = kNoRow;
  std::erase(fresh, kNoRow);
  if (!updates) return {std::nullopt, proposed.gather(fresh)};

  const RowExpressions& update = plan.conflict_update;
  const Rows pairs = side_by_side(existing.rows, proposed.gather(existing.which));
  const Rows verdicts = evaluate_all(execution, std::span(update.exprs).first(1), update.input, pairs);
  Selection chosen = row_range(0, pairs.count);
  std::erase_if(chosen, [&](RowIndex row) { return !verdicts.columns[0]->values<bool>()[row]; });
  const Rows updated =
      evaluate_all(execution, std::span(update.exprs).subspan(1), update.input, pairs.gather(chosen));
  return {existing.rows.gather(chosen), concatenate(std::vector<Rows>{updated, proposed.gather(fresh)})};
}

// If not, the transaction waits for another's claim.
bool may_write(Execution& execution, const Object& target, const Change& change) {
  return target.info->is_stream || execution.session.in_block() ||
         execution.session.transaction.try_claim(target, change.removed, change.added);
}

Job<std::string> run_write(Execution& execution, WritePlan plan, std::string_view verb,
                           std::string_view tag) {
  execution.session.check_writable(verb);
  const ObjectPtr target = execution.session.transaction.object_of(*plan.target);
  co_await wait_for_room(execution, *target);
  Transaction& transaction = execution.session.transaction;
  const size_t width = plan.target->schema().size();
  Change change;
  std::optional<Rows> rows;
  // Other sessions may commit while the rows are being read. If one has changed them, they are read again.
  while (true) {
    if (!rows || plan.removes) rows = co_await collect_rows(execution, plan.rows);
    refuse_if_altered(execution, *plan.target);
    change = {};
    if (plan.removes) change.removed = some_columns(*rows, 0, width);
    if (plan.adds) change.added = some_columns(*rows, plan.removes ? width : 0, width);
    if (change.removed && !transaction.table(target).holds(*change.removed)) continue;
    if (plan.on_conflict != WritePlan::OnConflict::Fail && !plan.target->primary_key.empty())
      change = resolve_conflicts(execution, plan, transaction.table(target), *change.added);
    if (may_write(execution, *target, change)) break;
    co_await execution.wait_for_claimant();
  }
  if (change.added) Intake::check({plan.target, target->time}, *change.added, execution.runtime.now());
  transaction.write(target, plan.target, change.removed, change.added);

  const Rows& written = change.added ? *change.added : *change.removed;
  if (plan.returned_columns && written.count > 0) {
    execution.send(evaluate_all(execution, plan.returning.exprs, plan.returning.input, written));
  }
  co_return fmt::format("{} {}", tag, written.count);
}

Command write_command(Execution& execution, WritePlan plan, std::string_view verb, std::string_view tag) {
  const Privilege changes = plan.adds ? Privilege::Update : Privilege::Delete;
  execution.require(plan.removes ? changes : Privilege::Insert, *plan.target);
  const bool upserts = plan.on_conflict == WritePlan::OnConflict::Update;
  if (upserts) execution.require(Privilege::Update, *plan.target);
  if (upserts || plan.returned_columns) execution.require(Privilege::Select, *plan.target);
  std::optional<Schema> columns = plan.returned_columns;
  return {std::move(columns), run_write(execution, std::move(plan), verb, tag)};
}

Job<std::string> run_truncate(Execution& execution, const ast::Truncate& truncate) {
  execution.session.check_writable("TRUNCATE");
  Transaction& transaction = execution.session.transaction;
  for (auto name = truncate.targets.begin(); name != truncate.targets.end();) {
    const ObjectPtr table =
        execution.open(*writable_object(execution.names, *name, "truncate", true), Privilege::Truncate);
    const Change change{transaction.table(table).contents()};
    if (may_write(execution, *table, change)) {
      transaction.write(table, transaction.catalog().current(*table->info), change.removed, std::nullopt);
      ++name;
    }
    co_await execution.wait_for_claimant();
  }
  co_return "TRUNCATE TABLE";
}

// The notes are no part of any transaction, so they go at once.
Job<std::string> clear_losses(Execution& execution, plan::Plan notes) {
  execution.session.check_writable("DELETE");
  const Rows rows = co_await collect_rows(execution, notes);
  const std::set<uint64_t> ids(rows.columns[1]->values<int64_t>(),
                               rows.columns[1]->values<int64_t>() + rows.count);
  for (const auto& [id, object] : execution.database.machine.objects()) {
    if (std::ranges::any_of(object->notes.losses,
                            [&](const entry::Loss& loss) { return ids.contains(loss.id); }))
      execution.session.privileges.require_owner(*object->info);
  }
  if (!ids.empty()) execution.database.writer.write(entry::ClearLosses{{ids.begin(), ids.end()}});
  co_return fmt::format("DELETE {}", rows.count);
}

Command delete_losses(Execution& execution, const ast::Delete& remove) {
  if (!remove.returning.empty()) {
    throw SqlError(sqlstate::kNotSupported, "DELETE FROM {} has no RETURNING", kLossesTable)
        .at(remove.returning[0].expr->offset)
        .with_hint("SELECT the notes first.");
  }
  const ast::QueryPtr notes = all_rows_of(remove.target, remove.alias, remove.where);
  return {std::nullopt, clear_losses(execution, plan_query(execution.planning, *notes, QueryMode::OneShot))};
}

}  // namespace

Job<Rows> collect_rows(Execution& execution, const plan::Plan& plan) {
  if (const auto* values = plan.root.as<plan::Values>()) co_return values->rows;
  Job<RowStreamPtr> open = open_one_shot(execution, plan);
  const RowStreamPtr stream = co_await open;
  std::vector<Rows> parts = {Rows::empty(plan::types_of(plan.root.columns))};
  size_t bytes = 0;
  MemoryCharge charge(execution.runtime.memory);
  while (true) {
    const std::optional<Rows> rows = co_await next_rows(execution, *stream);
    if (!rows) co_return concatenate(parts);
    parts.push_back(rows->detached());
    bytes += parts.back().bytes();
    check_transaction_size(bytes);
    charge.set(bytes);
    check_memory_for_writes(execution.runtime, bytes, false);
  }
}

void refuse_if_altered(const Execution& execution, const ObjectInfo& known) {
  if (known.is_stream || have_same_layout(known, *execution.session.transaction.catalog().current(known)))
    return;
  throw SqlError(sqlstate::kSerializationFailure, "table \"{}\" has been altered meanwhile", known.name)
      .with_hint("Run the statement again.");
}

Job<> wait_for_room(Execution& execution, const Object& target) {
  while (is_congested(execution.runtime, target)) co_await execution.await_progress();
}

Command plan_command(Execution& execution, const ast::Insert& insert) {
  return write_command(execution, plan_write(execution.planning, insert), "INSERT", "INSERT 0");
}

Command plan_command(Execution& execution, const ast::Update& update) {
  return write_command(execution, plan_write(execution.planning, update), "UPDATE", "UPDATE");
}

Command plan_command(Execution& execution, const ast::Delete& remove) {
  if (const InfoPtr table = execution.names.find(remove.target);
      table && table->is_system && table->name == kLossesTable)
    return delete_losses(execution, remove);
  return write_command(execution, plan_write(execution.planning, remove), "DELETE", "DELETE");
}

Command plan_command(Execution& execution, const ast::Truncate& truncate) {
  return {std::nullopt, run_truncate(execution, truncate)};
}

Command plan_command(Execution& execution, const ast::Advance& advance) {
  const auto stream = writable_object(execution.names, advance.stream, "advance", false);
  if (!stream->time_column) {
    throw SqlError(sqlstate::kWrongObjectType, "cannot advance {} \"{}\", which has no event time",
                   kind_name(stream->kind), stream->name)
        .at(advance.stream.offset)
        .with_hint("The server's clock moves its time. ADVANCE is for a stream with a WATERMARK clause.");
  }
  const Value time = plan_constant(execution.planning, *advance.time, stream->time.type);
  return at_once([&execution, &advance, stream, time] {
    execution.session.check_writable("ADVANCE STREAM");
    const ObjectPtr target = execution.open(*stream, Privilege::Insert);
    try {
      Intake::check_time(*target, time, execution.runtime.now());
    } catch (SqlError& error) {
      throw std::move(error).at(advance.time->offset);
    }
    execution.session.transaction.advance(target, time.as<int64_t>());
    return "ADVANCE STREAM";
  });
}

}  // namespace weir
