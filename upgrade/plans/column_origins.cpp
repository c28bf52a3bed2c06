#include "upgrade/plans/column_origins.h"

#include <algorithm>

#include "upgrade/plans/node_parts.h"

namespace weir::format1 {
namespace {

using plan::Expr;
using plan::ExprKind;
using plan::Node;

// A stamp that an outer join has made NULL is read as zero, and an aggregate's state does not tell which
// were.
Value stamp_for_old_rows(const Node& root) {
  const auto is_outer_join = [](const Node& node) {
    const auto* join = node.as<plan::Join>();
    return join && join->kind != plan::Join::Kind::Inner && join->method == plan::Join::Method::Symmetric &&
           !node.properties.is_stream;
  };
  return Value::bigint(root.any(is_outer_join) ? 0 : INT64_MIN);
}

// count(t.*) was count(*).
std::string released_name(std::string name) {
  constexpr std::string_view kCount = "count(";
  const size_t star = name.find(".*)");
  if (name.starts_with(kCount) && star < name.find(')')) name.erase(kCount.size(), star + 1 - kCount.size());
  return name;
}

}  // namespace

ColumnOrigins::ColumnOrigins(const Node& released, const Node& current)
    : stamp_(intern("stamp", Expr::constant(stamp_for_old_rows(current)))) {
  add_plan(released);
  add_plan(current);
}

void ColumnOrigins::add_plan(const Node& root) {
  stamp_columns_.clear();
  nodes_by_kind_.clear();
  find_stamps(root);
  for_each_node(root, [&](const Node& node) { add_node(node); });
}

void ColumnOrigins::find_stamps(const Node& node) {
  for_each_call(node, [&](const plan::AggregateCall& call) {
    if (call.function->name.ends_with(" in order"))
      stamp_columns_.insert(call.args.end() - 2, call.args.end());
  });
  for (size_t place = 0; place < node.columns.size(); ++place) {
    if (!stamp_columns_.contains(node.columns[place].id)) continue;
    if (const auto* project = node.as<plan::Project>()) project->exprs[place].collect_columns(stamp_columns_);
    if (!node.as<plan::Union>()) continue;
    for (const Node& input : node.inputs) stamp_columns_.insert(input.columns[place].id);
  }
  for (const Node& input : node.inputs) find_stamps(input);
}

void ColumnOrigins::add_node(const Node& node) {
  by_node_[&node] = origins_for(node);
  Origins& tests = tests_[&node];
  if (node.as<plan::Project>()) return;
  for (const Expr& expr : node.exprs()) {
    for (const Expr& test : plan::conjuncts_of(expr)) tests.push_back(origin_for(node, test));
  }
  const auto* join = node.as<plan::Join>();
  if (!join) return;
  for (const plan::JoinKey& key : join->keys)
    tests.push_back(intern(fmt::format("key {} {}", of_input(node, key.left), of_input(node, key.right))));
}

Origin ColumnOrigins::of_input(const Node& node, plan::ColumnId column) const {
  const auto has_it = [&](const Node& input) { return plan::ids_of(input.columns).contains(column); };
  const auto input = std::ranges::find_if(node.inputs, has_it);
  WEIR_ASSERT(input != node.inputs.end());
  return of(*input)[plan::index_of(input->columns, column)];
}

Origins ColumnOrigins::origins_for(const Node& node) {
  // No rule adds or removes a node that makes columns of its own, short of changing what those hold.
  const std::string maker =
      fmt::format("node {} {}", node.operation.index(), nodes_by_kind_[node.operation.index()]++);
  plan::ColumnSet passed_on;
  for (const Node& input : node.inputs) passed_on.merge(plan::ids_of(input.columns));
  std::map<std::string, size_t> namesakes;

  Origins origins;
  for (const plan::Column& column : node.columns) {
    const size_t place = origins.size();
    const auto* project = node.as<plan::Project>();
    if (stamp_columns_.contains(column.id) &&
        (!project || project->exprs[place].kind != ExprKind::Constant)) {
      origins.push_back(stamp_);
    } else if (project) {
      origins.push_back(origin_for(node, project->exprs[place]));
    } else if (node.as<plan::Union>()) {
      std::string description = maker;
      for (const Node& input : node.inputs) description += fmt::format(" {}", of(input)[place]);
      origins.push_back(intern(description));
    } else if (!passed_on.contains(column.id)) {
      origins.push_back(intern(fmt::format("{} {} {} {}", maker, namesakes[column.name]++, column.type.name(),
                                           released_name(column.name))));
    } else {
      const Origin origin = of_input(node, column.id);
      const std::optional<Expr> formula = formulas_[origin];
      // Past a join, a constant is NULL where its side has no row, and so differs from its like on other
      // sides.
      const bool is_joined_constant = node.as<plan::Join>() && formula && formula->kind == ExprKind::Constant;
      const bool is_left = is_joined_constant && plan::ids_of(node.input().columns).contains(column.id);
      origins.push_back(is_joined_constant ? intern(fmt::format("{} {} {}", maker, is_left, origin), formula)
                                           : origin);
    }
  }
  return origins;
}

Origin ColumnOrigins::origin_for(const Node& node, const Expr& expr) {
  if (expr.kind == ExprKind::Column) return of_input(node, expr.id);
  std::string description = fmt::format("value {} {} {}", static_cast<int>(expr.kind), expr.type.name(),
                                        expr.kind == ExprKind::Constant ? plan::to_string(expr)
                                        : expr.function                 ? expr.function->name
                                                                        : "");
  Expr formula = expr;
  for (Expr& arg : formula.args) {
    arg = Expr::of({origin_for(node, arg), arg.type, ""});
    description += fmt::format(" {}", arg.id);
  }
  // A row's time is that of the step in which it passes the node.
  return intern(description, formula.is_pure() ? std::optional(formula) : std::nullopt);
}

Origin ColumnOrigins::intern(const std::string& description, std::optional<Expr> formula) {
  const auto [entry, is_new] =
      by_description_.try_emplace(description, static_cast<Origin>(formulas_.size()));
  if (is_new) formulas_.push_back(std::move(formula));
  return entry->second;
}

bool ColumnOrigins::reads(Origin value, Origin column) const {
  const std::optional<Expr>& formula = formulas_[value];
  return value == column || (formula && std::ranges::any_of(formula->args, [&](const Expr& arg) {
                               return reads(arg.id, column);
                             }));
}

void ColumnOrigins::collect_constants(Origin value, std::vector<Value>& into) const {
  const std::optional<Expr>& formula = formulas_[value];
  if (!formula) return;
  if (formula->kind == ExprKind::Constant) into.push_back(formula->value);
  for (const Expr& arg : formula->args) collect_constants(arg.id, into);
}

std::optional<Expr> ColumnOrigins::express(Origin origin, const Origins& available) const {
  if (const auto found = std::ranges::find(available, origin); found != available.end())
    return Expr{.kind = ExprKind::Column, .id = static_cast<plan::ColumnId>(found - available.begin())};
  std::optional<Expr> formula = formulas_[origin];
  if (!formula) return std::nullopt;
  for (Expr& arg : formula->args) {
    std::optional<Expr> value = express(arg.id, available);
    if (!value) return std::nullopt;
    value->type = arg.type;
    arg = std::move(*value);
  }
  return formula;
}

}  // namespace weir::format1
