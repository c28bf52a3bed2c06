#include "planner/physical/wanted_rows.h"

#include <algorithm>
#include <map>

#include "common/columns/array.h"

namespace weir::plan {
namespace {

using Alternatives = std::vector<ColumnTests>;
// The columns of a node that are columns of the scan below it, with their ordinals.
using ScannedColumns = std::map<ColumnId, size_t>;

bool compare_alike(Type a, Type b) {
  return a.id == b.id || (a.is_integer() && b.is_integer()) || (a.is_string() && b.is_string()) ||
         (a.layout() == Layout::Float && b.layout() == Layout::Float);
}

// The column that an expression is, perhaps widened to a type that holds its values the same way.
std::optional<ColumnId> plain_column(const Expr& expr) {
  if (expr.kind == ExprKind::Column) return expr.id;
  if (expr.kind != ExprKind::ImplicitCast || expr.type.length != 0 || expr.type.id == TypeId::Real)
    return std::nullopt;
  const Type from = expr.args[0].type;
  const bool is_narrowed = from.is_integer() && expr.type.id < from.id;
  return !is_narrowed && compare_alike(expr.type, from) ? plain_column(expr.args[0]) : std::nullopt;
}

std::optional<size_t> ordinal_of(const Expr& expr, const ScannedColumns& scanned) {
  const std::optional<ColumnId> id = plain_column(expr);
  const auto found = id ? scanned.find(*id) : scanned.end();
  return found == scanned.end() ? std::nullopt : std::optional(found->second);
}

std::optional<ColumnTest> column_test(const Expr& test, const ScannedColumns& scanned) {
  using Kind = ColumnTest::Kind;
  struct Comparison {
    std::string_view name;
    Kind kind;
    Kind flipped;
  };
  constexpr Comparison kComparisons[] = {{"=", Kind::In, Kind::In},
                                         {">", Kind::Above, Kind::Below},
                                         {">=", Kind::From, Kind::Through},
                                         {"<=", Kind::Through, Kind::From},
                                         {"<", Kind::Below, Kind::Above}};
  if (test.kind != ExprKind::Call || test.args.empty()) return std::nullopt;
  const bool is_flipped = test.args.size() == 2 && test.args[0].kind == ExprKind::Constant;
  const Expr& operand = test.args[is_flipped ? 1 : 0];
  const std::optional<size_t> ordinal = ordinal_of(operand, scanned);
  if (!ordinal) return std::nullopt;
  if (test.is_call("is_null"))
    return ColumnTest{*ordinal, Kind::In, share(weir::Column::repeated(Value::null(operand.type), 1))};
  if (test.args.size() != 2) return std::nullopt;
  const Expr& constant = test.args[is_flipped ? 0 : 1];
  if (constant.kind != ExprKind::Constant) return std::nullopt;

  if (test.is_call("= ANY") && !is_flipped && compare_alike(operand.type, constant.type.element())) {
    const std::string array = constant.value.is_null() ? "" : constant.value.as<std::string>();
    return ColumnTest{*ordinal, Kind::In, share(unpack_array(array, constant.type))};
  }
  const Comparison* comparison = std::ranges::find(kComparisons, test.function->name, &Comparison::name);
  if (comparison == std::end(kComparisons) || !compare_alike(operand.type, constant.type))
    return std::nullopt;
  Value value = constant.value;
  value.type = constant.type;
  // A comparison with NULL holds for no row.
  if (value.is_null()) return ColumnTest{*ordinal, Kind::In, share(weir::Column(value.type, 0))};
  return ColumnTest{*ordinal, is_flipped ? comparison->flipped : comparison->kind,
                    share(weir::Column::repeated(value, 1))};
}

// What `b` says is left out if the result would be far larger than both.
Alternatives all_of(Alternatives a, const Alternatives& b) {
  constexpr size_t kMostAlternatives = 256;
  if (a.size() > 1 && b.size() > 1 && a.size() * b.size() > kMostAlternatives) return a;
  Alternatives product;
  if (b.empty()) return product;
  const auto add = [&](ColumnTests tests, const ColumnTests& more) {
    tests.insert(tests.end(), more.begin(), more.end());
    product.push_back(std::move(tests));
  };
  for (ColumnTests& first : a) {
    for (size_t i = 0; i + 1 < b.size(); ++i) add(first, b[i]);
    add(std::move(first), b.back());
  }
  return product;
}

// Makes one In of equalities on one column.
Alternatives merged(Alternatives alternatives) {
  const auto is_like_first = [&](const ColumnTests& tests) {
    return tests.size() == 1 && tests[0].kind == ColumnTest::Kind::In &&
           tests[0].ordinal == alternatives[0][0].ordinal;
  };
  if (!std::ranges::all_of(alternatives, is_like_first)) return alternatives;
  weir::Column values(alternatives[0][0].values->type(), 0);
  for (const ColumnTests& tests : alternatives) append(*tests[0].values, 0, tests[0].values->size(), values);
  return {{{alternatives[0][0].ordinal, ColumnTest::Kind::In, share(std::move(values))}}};
}

Alternatives alternatives_of(const Expr& predicate, const ScannedColumns& scanned) {
  Alternatives result = {{}};
  if (predicate.kind == ExprKind::And) {
    for (const Expr& operand : predicate.args)
      result = all_of(std::move(result), alternatives_of(operand, scanned));
  } else if (predicate.kind == ExprKind::Or) {
    result.clear();
    for (const Expr& operand : predicate.args)
      std::ranges::move(alternatives_of(operand, scanned), std::back_inserter(result));
    result = std::ranges::any_of(result, &ColumnTests::empty) ? Alternatives{{}} : merged(std::move(result));
  } else if (std::optional<ColumnTest> test = column_test(predicate, scanned)) {
    result[0].push_back(std::move(*test));
  }
  return result;
}

// The leaf that has every value of a node's column, and the column's place in it. An outer join adds NULL.
std::optional<std::pair<const Node*, size_t>> origin_of(const Node& node, ColumnId id, bool needs_nulls) {
  const size_t place = index_of(node.columns, id);
  if (node.inputs.empty()) return std::pair(&node, place);
  if (const auto* project = node.as<Project>()) {
    const std::optional<ColumnId> copied = plain_column(project->exprs[place]);
    return copied ? origin_of(node.input(), *copied, needs_nulls) : std::nullopt;
  }
  if (const auto* aggregate = node.as<Aggregate>())
    return place < aggregate->keys.size() ? origin_of(node.input(), aggregate->keys[place], needs_nulls)
                                          : std::nullopt;
  const auto* join = node.as<Join>();
  const bool keeps_values = join ? join->kind == Join::Kind::Inner || !needs_nulls
                                 : node.as<Filter>() || node.as<Net>() || node.as<Sort>() ||
                                       node.as<Limit>() || node.as<TopN>() || node.as<SetOperation>();
  for (const Node& input : node.inputs) {
    if (keeps_values && ids_of(input.columns).contains(id)) return origin_of(input, id, needs_nulls);
  }
  return std::nullopt;
}

// Follows a scan's rows up a plan, for as long as each row is passed on or left out by itself.
class Climb {
 public:
  Climb(const Plan& plan, const Node& scan) : plan_(plan) {
    wanted.ordinals = scan.as<Scan>()->ordinals;
    for (size_t i = 0; i < scan.columns.size(); ++i) scanned_[scan.columns[i].id] = wanted.ordinals[i];
  }

  // Returns whether the node above this one can say more.
  bool pass(const Node& node, const Node& from) {
    if (!plan_.is_one_shot && std::ranges::any_of(node.exprs(), &Expr::can_fail)) return false;
    if (const auto* filter = node.as<Filter>()) {
      wanted.alternatives =
          all_of(std::move(wanted.alternatives), alternatives_of(filter->predicate, scanned_));
    } else if (const auto* project = node.as<Project>()) {
      rename(*project, node.columns);
    } else if (!node.as<Net>()) {
      if (!plan_.is_one_shot) return false;
      if (node.as<Join>()) return pass_join(node, from);
      if (node.as<TopN>()) take_limit(*node.as<TopN>(), from.columns);
      if (const auto* limit = node.as<Limit>(); limit && limit->limit == 0) wanted.alternatives.clear();
      return false;
    }
    if (!std::ranges::all_of(node.exprs(), &Expr::is_pure)) first_.reset();
    if (first_ && !node.as<Net>()) first_->chain.push_back(&node);
    return true;
  }

  WantedRows wanted;

 private:
  void rename(const Project& project, const Columns& columns) {
    ScannedColumns renamed;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (const std::optional<size_t> ordinal = ordinal_of(project.exprs[i], scanned_))
        renamed[columns[i].id] = *ordinal;
    }
    scanned_ = std::move(renamed);
  }

  bool pass_join(const Node& node, const Node& from) {
    const Join& join = *node.as<Join>();
    const bool is_left = &from == &node.input();
    first_.reset();
    if (join.kind == Join::Kind::Full) return false;
    if (is_left && join.kind == Join::Kind::Left) return true;
    for (const JoinKey& key : join.keys) {
      const auto own = scanned_.find(is_left ? key.left : key.right);
      const auto origin =
          origin_of(node.inputs[is_left ? 1 : 0], is_left ? key.right : key.left, key.nulls_match);
      if (own == scanned_.end() || !origin) continue;
      const auto [leaf, place] = *origin;
      if (const auto* values = leaf->as<Values>()) {
        for (ColumnTests& tests : wanted.alternatives)
          tests.push_back({own->second, ColumnTest::Kind::In, values->rows.columns[place]});
      } else if (const Scan& scan = *leaf->as<Scan>(); !scan.is_stream) {
        wanted.joined.push_back({own->second, scan.input, scan.ordinals[place]});
      }
    }
    return join.kind == Join::Kind::Inner;
  }

  void take_limit(const TopN& top, const Columns& columns) {
    if (!first_ || !top.limit || !top.partition.empty()) return;
    std::vector<SortKey> order = top.order;
    // Ties break by the bytes of the other columns, which for these types is the order of an index.
    for (const Column& column : columns) {
      if (column.type.layout() != Layout::Int && !column.type.is_string()) break;
      if (std::ranges::count(order, column.id, &SortKey::column) == 0) order.push_back({column.id});
    }
    for (const SortKey& key : order) {
      const auto column = scanned_.find(key.column);
      if (column == scanned_.end()) break;
      first_->order.push_back({column->second, key.descending, key.nulls_first});
    }
    first_->count = saturating_add(*top.limit, top.skip);
    wanted.first = std::move(first_);
  }

  const Plan& plan_;
  ScannedColumns scanned_;
  std::optional<FirstRows> first_ = FirstRows();  // for as long as a LIMIT further up would count these rows
};

void find_scans(const Plan& plan, size_t input, std::vector<const Node*>& path,
                std::vector<WantedRows>& found) {
  const Node& node = *path.back();
  if (const auto* scan = node.as<Scan>(); scan && scan->input == input) {
    Climb climb(plan, node);
    for (size_t depth = path.size() - 1; depth > 0 && climb.pass(*path[depth - 1], *path[depth]);) --depth;
    found.push_back(std::move(climb.wanted));
  }
  for (const Node& below : node.inputs) {
    path.push_back(&below);
    find_scans(plan, input, path, found);
    path.pop_back();
  }
}

}  // namespace

std::vector<WantedRows> find_wanted_rows(const Plan& plan, size_t input) {
  std::vector<WantedRows> found;
  std::vector<const Node*> path = {&plan.root};
  find_scans(plan, input, path, found);
  return found;
}

}  // namespace weir::plan
