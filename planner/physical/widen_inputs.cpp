#include "planner/physical/widen_inputs.h"

#include <algorithm>

#include "planner/logical/one_of.h"
#include "planner/logical/type_rules.h"
#include "planner/physical/choices.h"
#include "planner/physical/expression_widener.h"

namespace weir::plan {
namespace {

using Use = ExpressionWidener::Use;

std::shared_ptr<const RelationInfo> with_present_types(const RelationInfo& known,
                                                       const RelationInfo& present) {
  RelationInfo widened = known;
  for (ColumnInfo& column : widened.columns) {
    const auto found = std::ranges::find(present.columns, column.number, &ColumnInfo::number);
    if (found == present.columns.end()) continue;
    column.type = found->type;
    column.in_older_rows = found->in_older_rows;
  }
  return std::make_shared<const RelationInfo>(std::move(widened));
}

// Whether the node saves anything that it has made of this input's rows.
bool keeps_state_of(const Node& node, size_t input) {
  if (const auto* join = node.as<Join>()) return join->method != Join::Method::LookUp || input == 1;
  if (const auto* window = node.as<Window>()) return window->kind != Window::Kind::Unbounded;
  return !node.as<Filter>() && !node.as<Project>() && !node.as<Expand>() && !node.as<Union>() &&
         !node.as<ToStream>() && !node.as<Net>();
}

// Gives each node, from the scans upwards, the types that follow from those of its inputs.
class PlanWidener {
 public:
  PlanWidener(Plan& plan, Functions& functions, FailedRows failed_rows)
      : plan_(plan),
        functions_(functions),
        expressions_(functions, plan.omitted_casts),
        failed_rows_(failed_rows) {
    plan.root.any([&](const Node& node) {
      last_id_ = std::max(last_id_, node.id);
      return false;
    });
  }

  // `is_remembered` says whether the rows that the node has given so far are kept somewhere above it.
  NewTypes widen(Node& node, bool is_remembered) {
    Visit visit{.node = node};
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Columns old_columns = node.inputs[i].columns;
      const NewTypes changed = widen(node.inputs[i], is_remembered || keeps_state_of(node, i));
      // An Aggregate keeps only its keys and what its calls make.
      for (const Column& old : old_columns) {
        if (changed.contains(old.id) && keeps_state_of(node, i) && !node.as<Aggregate>())
          require_alike(old, changed.at(old.id));
        visit.old_inputs.emplace(old.id, old);
      }
      visit.changed.insert(changed.begin(), changed.end());
    }
    visit.use = {is_remembered || (!node.inputs.empty() && keeps_state_of(node, 0)), repeats_failures(node)};
    visit.use.repeats_failures &= visit.use.is_remembered;

    const Columns old_columns = node.columns;
    for (Column& column : node.columns) {
      if (visit.changed.contains(column.id) && !node.as<Project>() && !node.as<Union>())
        column.type = visit.changed.at(column.id);
    }
    std::visit([&](auto& operation) { retype(operation, visit); }, node.operation);

    NewTypes changed;
    for (size_t c = 0; c < node.columns.size(); ++c) {
      expressions_.check_omitted_casts(old_columns[c].type, node.columns[c].type);
      if (node.columns[c].type != old_columns[c].type) changed[node.columns[c].id] = node.columns[c].type;
    }
    return changed;
  }

 private:
  // A node whose inputs have been widened.
  struct Visit {
    Node& node;
    NewTypes changed;  // among its inputs' columns
    std::map<ColumnId, Column> old_inputs;
    Use use;
  };

  static void require_alike(const Column& old, Type type) {
    if (is_held_alike(old.type, type)) return;
    throw cannot_follow(fmt::format("its state holds \"{}\" as {}, which is not stored as {} is", old.name,
                                    old.type.name(), type.name()));
  }

  static Type type_of(ColumnId column, const Visit& visit) {
    const auto found = visit.changed.find(column);
    return found == visit.changed.end() ? visit.old_inputs.at(column).type : found->second;
  }

  // A query whose table has a failing row gives that error until the row has gone, and so no wrong answer. A
  // stream's row that fails is only left out, when it comes and again when it leaves.
  bool repeats_failures(const Node& node) const {
    const auto takes_back = [](const Node& input) { return input.properties.retracts; };
    const auto reads_stream = [&](const Node& part) {
      const RelationInfo* read =
          part.as<Scan>() ? plan_.inputs[part.as<Scan>()->input].object.get() : nullptr;
      return read && (read->is_stream || read->time.origin != TimeDomain::Origin::Commits);
    };
    if (failed_rows_ == FailedRows::None || std::ranges::none_of(node.inputs, takes_back)) return false;
    return failed_rows_ == FailedRows::Some || node.any(reads_stream);
  }

  void widen_all(std::span<Expr> exprs, const Visit& visit) const {
    for (Expr& expr : exprs) {
      refuse_division_of_sums(expr);
      expressions_.widen(expr, visit.changed, visit.use);
    }
  }

  // A new query would divide such a sum as a NUMERIC, and keep the fraction.
  void refuse_division_of_sums(const Expr& expr) const {
    const auto divides = [&](const Expr& part) {
      return part.is_call("/") && part.type.is_integer() && part.reads_any(integer_sums_);
    };
    if (expr.any(divides))
      throw cannot_follow(fmt::format("{} would no longer be a division of integers", to_string(expr)));
  }

  // Makes `call` the overload for the new types, and returns whether that changes the type of its result.
  bool widen_aggregate(const Signature*& call, const std::vector<Type>& old_types,
                       const std::vector<Type>& types, Column& result) {
    if (old_types == types) return false;
    const Signature& old = *call;
    std::vector<Type> all = types;
    all.insert(all.end(), old.parameters.end() - static_cast<ptrdiff_t>(old.settings), old.parameters.end());
    const Signature& wider = overload_for(old, functions_.aggregate(old.name), all);
    // A sum of BIGINTs is a NUMERIC, which the query's readers could not follow. It stays a BIGINT, and is an
    // error if it outgrows that.
    if (old.name == "sum" && old.result == TypeId::BigInt && types[0].id == TypeId::BigInt) {
      integer_sums_.insert(result.id);
      return false;
    }
    const auto takes = [&](size_t i) {
      const Type parameter = parameter_type(wider, i);
      if (parameter.id == TypeId::Unknown)
        return old_types[i].id == types[i].id || types[i].layout() != Layout::Float || old.name == "count";
      return parameter.layout() == types[i].layout();
    };
    // A sum of REALs was rounded when it was read.
    bool is_same = is_held_alike(old.result, wider.result) &&
                   !(old.name == "sum" && old.result == TypeId::Real) &&
                   (old.sketching == Sketching::None || old_types[0].layout() != Layout::Float);
    for (size_t i = 0; i < types.size(); ++i) is_same &= takes(i);
    if (!is_same) throw cannot_follow(fmt::format("{} would not go on from its present value", result.name));
    call = &wider;
    if (wider.result != old.result) result.type = wider.result;
    return wider.result != old.result;
  }

  void widen_call(AggregateCall& call, Column& result, const Visit& visit) {
    std::vector<Type> old_types;
    std::vector<Type> types;
    for (const ColumnId arg : call.args) {
      const Column& old = visit.old_inputs.at(arg);
      old_types.push_back(old.type);
      types.push_back(type_of(arg, visit));
      if (call.distinct || !call.function || call.function->name != "count") require_alike(old, types.back());
      if (integer_sums_.contains(arg) && !(call.function && call.function->name == "count"))
        integer_sums_.insert(result.id);
    }
    if (call.function) {
      widen_aggregate(call.function, old_types, types, result);
    } else if (old_types != types) {
      result.type = types[0];
    }
  }

  // `columns` are those of the keys, and then those of the calls.
  void widen_groups(Aggregate& aggregate, std::span<Column> columns, const Visit& visit) {
    for (size_t k = 0; k < aggregate.keys.size(); ++k) {
      if (!visit.changed.contains(aggregate.keys[k])) continue;
      columns[k].type = type_of(aggregate.keys[k], visit);
      require_alike(visit.old_inputs.at(aggregate.keys[k]), columns[k].type);
    }
    for (size_t c = 0; c < aggregate.calls.size(); ++c)
      widen_call(aggregate.calls[c], columns[aggregate.keys.size() + c], visit);
  }

  // Returns whether the type of the value's column has changed.
  bool widen_value(Pattern::Value& value, Column& column, const Visit& visit) {
    std::vector<Type> old_types;
    std::vector<Type> types;
    std::ranges::transform(value.args, std::back_inserter(old_types), &Expr::type);
    widen_all(value.args, visit);
    if (value.filter) widen_all({&*value.filter, 1}, visit);
    std::ranges::transform(value.args, std::back_inserter(types), &Expr::type);
    if (value.function) return widen_aggregate(value.function, old_types, types, column);
    if (old_types != types) column.type = types[0];
    return old_types != types;
  }

  void retype(Scan& scan, Visit& visit) const {
    const RelationInfo& object = *plan_.inputs[scan.input].object;
    for (size_t c = 0; c < scan.ordinals.size(); ++c)
      visit.node.columns[c].type = object.columns[scan.ordinals[c]].type;
  }

  void retype(Filter& filter, Visit& visit) const { widen_all({&filter.predicate, 1}, visit); }

  void retype(Project& project, Visit& visit) {
    for (size_t c = 0; c < project.exprs.size(); ++c) {
      Expr& expr = project.exprs[c];
      Column& column = visit.node.columns[c];
      const Type old_type = expr.type;
      widen_all({&expr, 1}, visit);
      if (expr.type.is_integer() && expr.reads_any(integer_sums_)) integer_sums_.insert(column.id);
      if (expr.type == old_type) continue;
      // A column with no bound shows a value with one as it is.
      const bool is_covered = column.type.id == expr.type.id && column.type.length == 0;
      if (!is_covered) {
        column.type = expr.type;
      } else if (visit.use.is_remembered) {
        require_alike({.type = old_type, .name = column.name}, expr.type);
      }
    }
  }

  void retype(Expand& expand, Visit& visit) const {
    std::vector<Type> types;
    bool has_changed = false;
    for (const ColumnId arg : expand.args) {
      types.push_back(type_of(arg, visit));
      require_alike(visit.old_inputs.at(arg), types.back());
      has_changed |= visit.changed.contains(arg);
    }
    if (!has_changed) return;
    const Signature& wider =
        overload_for(*expand.function, functions_.set_returning(expand.function->name), types);
    require_alike(visit.node.columns.back(), wider.result);
    expand.function = &wider;
    visit.node.columns.back().type = wider.result;
  }

  void retype(Aggregate& aggregate, Visit& visit) { widen_groups(aggregate, visit.node.columns, visit); }

  void retype(ClosingWindow& window, Visit& visit) {
    if (window.aggregate)
      widen_groups(*window.aggregate, std::span(visit.node.columns).subspan(ClosingWindow::kOwnColumns),
                   visit);
  }

  void retype(Join& join, Visit& visit) const {
    for (const JoinKey& key : join.keys) {
      if (visit.changed.contains(key.left))
        require_alike(visit.old_inputs.at(key.left), type_of(key.left, visit));
    }
    widen_all(join.conditions, visit);
  }

  void retype(Over& over, Visit& visit) {
    const std::span<Column> results = std::span(visit.node.columns).last(over.calls.size());
    for (size_t c = 0; c < over.calls.size(); ++c) widen_call(over.calls[c].call, results[c], visit);
  }

  void retype(Pattern& pattern, Visit& visit) {
    for (size_t c = 0; c < pattern.values.size(); ++c)
      widen_value(pattern.values[c], visit.node.columns[c], visit);
    for (Pattern::Event& event : pattern.events) {
      widen_all(event.own_tests, visit);
      for (Pattern::Comparison& test : event.comparisons) {
        widen_all({&test.own, 1}, visit);
        widen_all({&test.earlier, 1}, visit);
      }
      for (size_t c = 0; c < event.read_values.size(); ++c) {
        Column& column = event.read_columns[c];
        if (widen_value(event.read_values[c], column, visit)) visit.changed[column.id] = column.type;
      }
      widen_all(event.other_tests, visit);
    }
  }

  void retype(Union& /*all*/, Visit& visit) {
    Node& node = visit.node;
    for (size_t c = 0; c < node.columns.size(); ++c) {
      Column& column = node.columns[c];
      std::optional<Type> common;
      bool has_changed = false;
      for (const Node& input : node.inputs) {
        const Column& part = input.columns[c];
        common = common_type(common.value_or(part.type), part.type);
        has_changed |= visit.changed.contains(part.id);
        if (integer_sums_.contains(part.id)) integer_sums_.insert(column.id);
        if (visit.changed.contains(part.id) && visit.use.is_remembered) require_alike(column, part.type);
      }
      if (has_changed) column.type = common.value_or(column.type);
    }
    for (Node& input : node.inputs) cast_to(node.columns, input);
  }

  template <OneOf<Values, Window, SetOperation, TopN, Sort, Limit, ToStream, Snapshots, Hold, Retime, Expire,
                  Net, Sample, Shared>
                Kind>
  void retype(Kind& /*passes_columns_on*/, Visit& /*visit*/) const {}

  // Puts a Project over an input of a Union whose types differ from the Union's.
  void cast_to(const Columns& wanted, Node& input) {
    Node cast{Project{}, {}, input.columns, input.properties, input.depth + 1};
    bool is_needed = false;
    for (size_t c = 0; c < wanted.size(); ++c) {
      Expr value = Expr::of(input.columns[c]);
      if (value.type.id != wanted[c].type.id) {
        value = Expr::make(ExprKind::ImplicitCast, wanted[c].type.id, {value});
        cast.columns[c].type = wanted[c].type;
        is_needed = true;
      }
      cast.as<Project>()->exprs.push_back(std::move(value));
    }
    if (!is_needed) return;
    cast.id = ++last_id_;
    cast.inputs.push_back(std::move(input));
    input = std::move(cast);
  }

  const Plan& plan_;
  Functions& functions_;
  ExpressionWidener expressions_;
  FailedRows failed_rows_;
  OperatorId last_id_ = 0;
  ColumnSet integer_sums_;  // the sums that stay BIGINTs, and the integers that are made from them
};

}  // namespace

Plan widen_inputs(const Plan& plan, const std::vector<std::shared_ptr<const RelationInfo>>& inputs,
                  Functions& functions, FailedRows failed_rows) {
  WEIR_ASSERT(inputs.size() == plan.inputs.size());
  Plan widened = plan;
  for (size_t i = 0; i < inputs.size(); ++i)
    widened.inputs[i].object = with_present_types(*plan.inputs[i].object, *inputs[i]);
  PlanWidener(widened, functions, failed_rows).widen(widened.root, !plan.root.properties.is_stream);

  const auto count_forgetful = [](Node root) {
    return std::ranges::count(calls_that_need_spellings(root), false, &AggregateCall::remembers_spelling);
  };
  if (count_forgetful(widened.root) > count_forgetful(plan.root))
    throw cannot_follow("a DISTINCT aggregate has not kept how its values were spelt, as in 1.0 and 1.00");
  return widened;
}

}  // namespace weir::plan
