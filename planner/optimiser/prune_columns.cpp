#include <algorithm>

#include "planner/logical/one_of.h"
#include "planner/optimiser/passes.h"

namespace weir::plan {
namespace {

template <class T>
std::vector<T> pick(std::vector<T> items, const std::vector<size_t>& places) {
  std::vector<T> picked;
  picked.reserve(places.size());
  for (const size_t place : places) picked.push_back(std::move(items[place]));
  return picked;
}

std::vector<size_t> places_of(const Columns& columns, const ColumnSet& needed) {
  std::vector<size_t> places;
  for (size_t place = 0; place < columns.size(); ++place) {
    if (needed.contains(columns[place].id)) places.push_back(place);
  }
  return places;
}

// Makes one Project of two, unless that would compute something twice.
Node merge_projects(Node node) {
  auto* outer = node.as<Project>();
  const auto* inner = outer ? node.input().as<Project>() : nullptr;
  if (!inner || inner->hides_rows) return node;
  const Columns& between = node.input().columns;
  ColumnSet computed;
  for (size_t i = 0; i < between.size(); ++i) {
    if (inner->exprs[i].kind != ExprKind::Column) computed.insert(between[i].id);
  }
  ColumnSet used;
  for (const Expr& expr : outer->exprs) {
    const auto is_computed = [&](const Expr& part) {
      return part.kind == ExprKind::Column && computed.contains(part.id);
    };
    if (expr.any(is_computed) && (expr.kind != ExprKind::Column || !used.insert(expr.id).second)) return node;
  }
  for (Expr& expr : outer->exprs) {
    expr = substitute(std::move(expr), [&](const Expr& part) {
      return part.kind == ExprKind::Column ? std::optional(inner->exprs[index_of(between, part.id)])
                                           : std::nullopt;
    });
  }
  return Node::over(std::move(node.inputs[0].inputs[0]), std::move(*outer), std::move(node.columns));
}

// Whether a node's result depends on all its input's columns: it compares whole rows, or breaks ties by them.
bool reads_whole_rows(const Node& node) {
  if (const auto* window = node.as<Window>()) {
    return window->kind == Window::Kind::Rows && !node.input().properties.one_row_a_step;
  }
  if (const auto* window = node.as<ClosingWindow>()) {
    const bool counts = window->kind == ClosingWindow::Kind::Count || window->trigger.every_rows;
    return counts && !node.input().properties.one_row_a_step;
  }
  if (const auto* over = node.as<Over>())
    return over->method != Over::Method::InTimeOrder || !node.input().properties.one_row_a_step;
  if (node.as<Sample>()) return !node.input().properties.one_row_a_step;
  return !node.as<Limit>() && !node.as<Expand>();
}

// Of the calls, whose columns start at `first`, keeps those at `places`.
template <class Call>
void pick_calls(std::vector<Call>& calls, size_t first, const std::vector<size_t>& places) {
  std::vector<size_t> picked;
  for (const size_t place : places) {
    if (place >= first) picked.push_back(place - first);
  }
  calls = pick(std::move(calls), picked);
}

void collect_columns(const AggregateCall& call, ColumnSet& into) {
  into.insert(call.args.begin(), call.args.end());
  if (call.filter) into.insert(*call.filter);
}

ColumnSet columns_read_by(const Aggregate& aggregate) {
  ColumnSet read(aggregate.keys.begin(), aggregate.keys.end());
  for (const AggregateCall& call : aggregate.calls) collect_columns(call, read);
  return read;
}

// The columns that a node must give even if nothing needs them.
ColumnSet kept_anyway(const Node& node) {
  if (const auto* aggregate = node.as<Aggregate>()) return {aggregate->keys.begin(), aggregate->keys.end()};
  if (const auto* window = node.as<ClosingWindow>()) {
    const size_t fixed =
        ClosingWindow::kOwnColumns + (window->aggregate ? window->aggregate->keys.size() : 0);
    return ids_of({node.columns.begin(), node.columns.begin() + static_cast<ptrdiff_t>(fixed)});
  }
  if (node.as<Expand>()) return {node.columns.back().id};
  if (node.as<Over>() || node.as<Pattern>()) return {};
  if (node.inputs.size() != 1 || node.as<Filter>() || node.as<Project>() || node.as<Union>()) return {};
  if (reads_whole_rows(node)) return ids_of(node.columns);
  const auto* window = node.as<Window>();
  return window ? ColumnSet(window->partition.begin(), window->partition.end()) : ColumnSet();
}

bool changes_nothing(const Node& node) {
  // A wait for peers decides in which step a row comes out, whether or not its frame is read.
  if (const auto* over = node.as<Over>()) return over->calls.empty() && !over->waits_for_peers;
  const auto* project = node.as<Project>();
  return project && !project->hides_rows &&
         std::ranges::equal(node.columns, node.input().columns, {}, &Column::id, &Column::id);
}

void find_scanned_columns(const Node& node, ColumnSet& found) {
  if (node.as<Scan>()) found.merge(ids_of(node.columns));
  for (const Node& input : node.inputs) find_scanned_columns(input, found);
}

class ColumnPruner {
 public:
  // `spared` are passed on as far as they go, needed or not.
  explicit ColumnPruner(ColumnSet spared) : spared_(std::move(spared)) {}

  // For the input of a node that keeps rows, which should get no column more.
  Node prune_exactly(Node node, const ColumnSet& needed) {
    const Columns wanted = pick(node.columns, places_of(node.columns, needed));
    return merge_projects(select(prune(std::move(node), needed), wanted));
  }

 private:
  Node prune(Node node, const ColumnSet& needed) {
    ColumnSet kept = kept_anyway(node);
    kept.insert(needed.begin(), needed.end());
    for (const Column& column : node.columns) {
      if (spared_.contains(column.id)) kept.insert(column.id);
    }
    const std::vector<size_t> places = places_of(node.columns, kept);
    node.columns = pick(std::move(node.columns), places);
    std::visit([&](auto& operation) { narrow(operation, node, places); }, node.operation);
    if (changes_nothing(node)) return std::move(node.inputs[0]);
    node.derive_properties();
    return merge_projects(std::move(node));
  }

  // Each of these narrows a node to its columns at `places`, or to as few more as it can, and prunes below
  // it.

  static void narrow(Scan& scan, Node& /*node*/, const std::vector<size_t>& places) {
    scan.ordinals = pick(scan.ordinals, places);
  }

  static void narrow(Values& values, Node& /*node*/, const std::vector<size_t>& places) {
    values.rows = values.rows.pick_columns(places);
  }

  void narrow(Filter& filter, Node& node, const std::vector<size_t>& /*places*/) {
    ColumnSet needed = ids_of(node.columns);
    filter.predicate.collect_columns(needed);
    node.inputs[0] = prune(std::move(node.inputs[0]), needed);
  }

  void narrow(Project& project, Node& node, const std::vector<size_t>& places) {
    project.exprs = pick(std::move(project.exprs), places);
    ColumnSet needed;
    for (const Expr& expr : project.exprs) expr.collect_columns(needed);
    node.inputs[0] = prune(std::move(node.inputs[0]), needed);
  }

  void narrow(Aggregate& aggregate, Node& node, const std::vector<size_t>& places) {
    pick_calls(aggregate.calls, aggregate.keys.size(), places);
    node.inputs[0] = prune(std::move(node.inputs[0]), columns_read_by(aggregate));
  }

  void narrow(ClosingWindow& window, Node& node, const std::vector<size_t>& places) {
    ColumnSet needed = ids_of(node.columns);
    if (window.aggregate) {
      pick_calls(window.aggregate->calls, ClosingWindow::kOwnColumns + window.aggregate->keys.size(), places);
      needed = columns_read_by(*window.aggregate);
    }
    needed.insert(window.partition.begin(), window.partition.end());
    if (reads_whole_rows(node)) needed = ids_of(node.input().columns);
    node.inputs[0] = prune_exactly(std::move(node.inputs[0]), needed);
  }

  void narrow(Expand& expand, Node& node, const std::vector<size_t>& /*places*/) {
    ColumnSet needed = ids_of(node.columns);
    needed.insert(expand.args.begin(), expand.args.end());
    node.inputs[0] = prune(std::move(node.inputs[0]), needed);
  }

  void narrow(Over& over, Node& node, const std::vector<size_t>& places) {
    pick_calls(over.calls, node.input().columns.size(), places);
    ColumnSet needed = ids_of(reads_whole_rows(node) ? node.input().columns : node.columns);
    if (!changes_nothing(node)) needed.insert(over.partition.begin(), over.partition.end());
    for (const OverCall& call : over.calls) collect_columns(call.call, needed);
    node.inputs[0] = prune_exactly(std::move(node.inputs[0]), needed);
    // It passes on all that it reads.
    node.columns.erase(node.columns.begin(), node.columns.end() - std::ssize(over.calls));
    node.columns.insert(node.columns.begin(), node.input().columns.begin(), node.input().columns.end());
  }

  void narrow(Join& join, Node& node, const std::vector<size_t>& /*places*/) {
    ColumnSet needed = ids_of(node.columns);
    for (const JoinKey& key : join.keys) needed.insert({key.left, key.right});
    for (const Expr& condition : join.conditions) condition.collect_columns(needed);
    for (Node& input : node.inputs) input = prune_exactly(std::move(input), needed);
  }

  void narrow(Pattern& pattern, Node& node, const std::vector<size_t>& places) {
    pattern.values = pick(std::move(pattern.values), places);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      // Several rows of one step come sorted by all their columns.
      Node& input = node.inputs[i];
      const ColumnSet needed =
          input.properties.one_row_a_step ? pattern.columns_read(i) : ids_of(input.columns);
      input = prune_exactly(std::move(input), needed);
    }
  }

  void narrow(Union& /*all*/, Node& node, const std::vector<size_t>& places) {
    for (Node& input : node.inputs) {
      const ColumnSet needed = ids_of(pick(input.columns, places));
      input = prune_exactly(std::move(input), needed);
    }
  }

  static void narrow(Shared& /*shared*/, Node& /*node*/, const std::vector<size_t>& /*places*/) {
    WEIR_UNREACHABLE();
  }

  template <
      OneOf<Window, SetOperation, TopN, Sort, Limit, ToStream, Snapshots, Hold, Retime, Expire, Net, Sample>
          Kind>
  void narrow(Kind& /*operation*/, Node& node, const std::vector<size_t>& /*places*/) {
    const ColumnSet needed = ids_of(reads_whole_rows(node) ? node.input().columns : node.columns);
    node.inputs[0] = prune_exactly(std::move(node.inputs[0]), needed);
  }

  ColumnSet spared_;
};

}  // namespace

Node prune_columns(Node root, Analysis& /*analysis*/) {
  const ColumnSet all = ids_of(root.columns);
  return ColumnPruner({}).prune_exactly(std::move(root), all);
}

Node prune_computed_columns(Node root, Analysis& /*analysis*/) {
  const ColumnSet all = ids_of(root.columns);
  ColumnSet scanned;
  find_scanned_columns(root, scanned);
  return ColumnPruner(std::move(scanned)).prune_exactly(std::move(root), all);
}

}  // namespace weir::plan
