#include <algorithm>
#include <utility>

#include "planner/binder/arrivals.h"
#include "planner/binder/select_binder.h"

// What aggregates mean in Siddhi's form of a SELECT block, where any column may stand beside them.
namespace weir {

using plan::Expr;
using plan::Node;

// The block is bound once more, as SQL would read it, for each arriving row to look up its group there.
void SelectBinder::look_up_aggregates() {
  from_.node = plan::filter(std::move(from_.node), std::move(where_));
  if (aggregates_.calls.empty()) return;
  SelectBinder groups(binder_, query_, binder_.bind_from(*select_.from, {.query = &query_}));
  check_can_aggregate(*select_.from, groups.from_.node);
  groups.bind_clauses();
  groups.compute_groups();

  std::vector<Expr> conditions;
  for (size_t k = 0; k < keys_.size(); ++k) {
    conditions.push_back(binder_.build.call(
        "not", binder_.build.call("is_distinct_from", keys_[k], Expr::of(groups.key_columns_[k]))));
  }
  plan::Columns results;
  std::vector<Expr> values;
  for (size_t c = 0; c < aggregates_.calls.size(); ++c) {
    results.push_back(aggregates_.calls[c].result);
    values.push_back(Expr::of(groups.aggregates_.calls[c].result));
    // A step of several rows can push its first ones out of the window, and so leave their group empty.
    if (aggregates_.calls[c].function->name == "count")
      values.back() = binder_.build.coalesce({values.back(), Expr::constant({TypeId::BigInt, int64_t{0}})});
  }
  Node rows = plan::join(std::move(from_.node), std::move(groups.from_.node), plan::Join::Kind::Left,
                         std::move(conditions));
  from_.node = plan::extend(std::move(rows), results, std::move(values));
}

// In a batch, a column that is not a key is that of the group's last row.
void SelectBinder::read_last_rows() {
  const plan::ColumnSet columns = plan::ids_of(from_.node.columns);
  const auto last = [&](Expr value) {
    AggregateCalls::Call call{.args = {std::move(value)}};
    call.function =
        &binder_.build.resolve("last", binder_.context.functions.aggregate("last"), call.args, query_.offset);
    call.result =
        binder_.columns.make(call.function->result, fmt::format("last({})", to_string(call.args[0])));
    return Expr::of(aggregates_.calls.emplace_back(std::move(call)).result);
  };
  const auto of_last_row = [&](const Expr& part) -> std::optional<Expr> {
    if (std::ranges::find(keys_, part) != keys_.end()) return part;
    if (part.kind != plan::ExprKind::Column || !columns.contains(part.id)) return std::nullopt;
    // `last` passes over NULLs.
    return binder_.build.choose(
        {last(binder_.build.call("is_null", part)), Expr::constant(Value::null(part.type)), last(part)});
  };
  for (Output& output : outputs_) output.expr = plan::substitute(std::move(output.expr), of_last_row);
  for (Expr& test : having_) test = plan::substitute(std::move(test), of_last_row);
}

}  // namespace weir
