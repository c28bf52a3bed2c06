#include "planner/physical/shard_keys.h"

#include <algorithm>
#include <optional>

#include "planner/physical/partitioning.h"

namespace weir::plan {
namespace {

// A column of each of a node's inputs. An input that every shard has whole needs none.
using InputColumns = std::vector<std::optional<ColumnId>>;
// One part of the key, as each subtree that is split can work it out.
using KeyPart = std::map<const Node*, Expr>;

bool has(const Columns& columns, ColumnId id) { return std::ranges::count(columns, id, &Column::id) > 0; }

std::vector<ColumnId> all_of(const Columns& columns) {
  std::vector<ColumnId> ids;
  std::ranges::transform(columns, std::back_inserter(ids), &Column::id);
  return ids;
}

// Whether its result is the same however its input's rows are spread.
bool takes_any_split(const Node& node) {
  if (const auto* window = node.as<Window>())
    return window->kind == Window::Kind::Range || window->kind == Window::Kind::Unbounded;
  if (const auto* window = node.as<ClosingWindow>()) {
    return window->kind == ClosingWindow::Kind::Time && !window->aggregate && !window->fill &&
           !window->trigger.fires_again();
  }
  if (const auto* hold = node.as<Hold>()) return !hold->counts_rows;
  // Rows that a step both adds and removes must meet, and cancel out, before they become a stream's.
  if (node.as<ToStream>()) return node.input().properties.in_windows || !node.input().properties.retracts;
  return node.as<Filter>() || node.as<Project>() || node.as<Expand>() || node.as<Union>() || node.as<Net>();
}

// The input of a join that every shard can have whole, since none of its rows comes out alone.
std::optional<size_t> side_to_copy(const Node& node) {
  const auto* join = node.as<Join>();
  if (!join || join->kind == Join::Kind::Full) return std::nullopt;
  if (is_fixed(node.inputs[1])) return 1;
  return join->kind == Join::Kind::Inner && is_fixed(node.inputs[0]) ? std::optional<size_t>(0)
                                                                     : std::nullopt;
}

// The ways to split the inputs of a node that keeps rows apart by key.
std::vector<InputColumns> splits_of(const Node& node) {
  std::vector<InputColumns> splits;
  if (const auto* join = node.as<Join>()) {
    for (const JoinKey& key : join->keys) splits.push_back({key.left, key.right});
    return splits;
  }
  std::vector<std::vector<ColumnId>> keys = independent_keys(node);
  if (const auto* window = node.as<ClosingWindow>(); window && !window->fill) {
    // Unlike lanes, shards never merge again, so their firings need not be told apart.
    const bool has_groups = window->kind == ClosingWindow::Kind::Time && window->aggregate;
    keys = {has_groups ? window->aggregate->keys : window->partition};
  } else if (node.as<ToStream>()) {
    keys = {all_of(node.input().columns)};
  }
  for (size_t k = 0; !keys.empty() && k < keys[0].size(); ++k) {
    InputColumns& split = splits.emplace_back();
    for (const std::vector<ColumnId>& of_input : keys) split.emplace_back(of_input[k]);
  }
  return splits;
}

std::optional<ColumnId> passed_on(const Expr& expr) {
  // Integers of all widths hash alike.
  const bool widens =
      expr.kind == ExprKind::ImplicitCast && expr.type.is_integer() && expr.args[0].type.is_integer();
  if (widens) return passed_on(expr.args[0]);
  return expr.kind == ExprKind::Column ? std::optional(expr.id) : std::nullopt;
}

struct Origin {
  size_t input;
  ColumnId column;
};

std::optional<Origin> origin_in_pattern(const Pattern& pattern, const Pattern::Value& value) {
  const Pattern::Event& event = pattern.events[value.event];
  const Pattern::Step& step = pattern.steps[event.step];
  const bool is_always_there = !event.is_absent && !step.is_either && step.least > 0 && value.n == 0;
  if (!is_always_there || value.pick == Pattern::Value::Pick::Aggregate) return std::nullopt;
  const std::optional<ColumnId> column = passed_on(value.args[0]);
  return column ? std::optional(Origin{event.input, *column}) : std::nullopt;
}

// The input's column whose value one of the node's has in every row.
std::optional<Origin> origin_of(const Node& node, ColumnId column) {
  const size_t place = index_of(node.columns, column);
  const auto among = [](const std::vector<ColumnId>& keys, size_t k) {
    return k < keys.size() ? std::optional(Origin{0, keys[k]}) : std::nullopt;
  };
  if (const auto* project = node.as<Project>()) {
    const std::optional<ColumnId> passed = passed_on(project->exprs[place]);
    return passed ? std::optional(Origin{0, *passed}) : std::nullopt;
  }
  if (const auto* pattern = node.as<Pattern>()) return origin_in_pattern(*pattern, pattern->values[place]);
  if (const auto* aggregate = node.as<Aggregate>()) return among(aggregate->keys, place);
  if (const auto* window = node.as<ClosingWindow>()) {
    // A session or a count window is of one partition, so its number stands for that.
    if (place == 0 && window->kind != ClosingWindow::Kind::Time) return among(window->partition, 0);
    if (place < ClosingWindow::kOwnColumns) return std::nullopt;
    if (window->aggregate) return among(window->aggregate->keys, place - ClosingWindow::kOwnColumns);
  }
  if (has(node.input().columns, column)) {
    const auto* join = node.as<Join>();
    return join && join->kind == Join::Kind::Full ? std::nullopt : std::optional(Origin{0, column});
  }
  // The NULLs that stand for a missing partner come out of every shard.
  const auto* join = node.as<Join>();
  return join && join->kind == Join::Kind::Inner ? std::optional(Origin{1, column}) : std::nullopt;
}

// The ways to split a node's inputs such that its own rows are split by `column`.
std::vector<InputColumns> splits_giving(const Node& node, ColumnId column) {
  if (node.as<Union>()) {
    InputColumns split;
    for (const Node& input : node.inputs)
      split.emplace_back(input.columns[index_of(node.columns, column)].id);
    return {split};
  }
  const std::optional<Origin> origin = origin_of(node, column);
  if (!origin) return {};
  if (takes_any_split(node)) return {{origin->column}};
  std::vector<InputColumns> splits = splits_of(node);
  std::erase_if(splits, [&](const InputColumns& split) { return split[origin->input] != origin->column; });
  if (side_to_copy(node) == 1 - origin->input) splits.emplace_back(2)[origin->input] = origin->column;
  return splits;
}

// An expression over a node's columns as one over those of an input, if they all come from there.
std::optional<Expr> over_input(const Node& node, size_t input, Expr expr) {
  const Columns& columns = node.inputs[input].columns;
  expr = substitute(std::move(expr), [&](const Expr& part) -> std::optional<Expr> {
    if (part.kind != ExprKind::Column) return std::nullopt;
    const size_t place = index_of(node.columns, part.id);
    if (const auto* project = node.as<Project>()) return project->exprs[place];
    return node.as<Union>() ? Expr::of(columns[place]) : part;
  });
  return expr.reads_only(ids_of(columns)) ? std::optional(std::move(expr)) : std::nullopt;
}

std::string_view rewrite_for(const Node& node) {
  const auto* window = node.as<ClosingWindow>();
  if (window && window->kind == ClosingWindow::Kind::Time) {
    return "Add a GROUP BY. Without one, a time window runs in two stages only if it fires once, its "
           "aggregates merge (approx_count_distinct does, and count(DISTINCT) does not), and nothing else "
           "in the query needs a key or time order.";
  }
  if (node.as<Aggregate>())
    return "Add a GROUP BY, or aggregate over a closing window such as [TUMBLE 1 MINUTE].";
  if (node.as<Join>()) return "Join on equal columns, such as ON a.id = b.id.";
  if (node.as<TopN>())
    return "Rank within a key: QUALIFY row_number() OVER (PARTITION BY key ORDER BY ...) <= n.";
  if (node.as<Sort>()) return "Leave out ORDER BY, and sort the result where it is read.";
  if (node.as<Hold>()) return "Emit by time, as in EMIT EVERY 1 SECOND.";
  if (node.as<Snapshots>()) return "Use ISTREAM, or write the relation's changes to the sink.";
  if (node.as<Sample>()) return "Sample by a column, as in WHERE id % 100 = 0.";
  return "Add a PARTITION BY.";
}

class KeyFinder {
 public:
  explicit KeyFinder(const Plan& plan) : plan_(plan) {}

  // Nothing above the node needs its rows split in any one way.
  void split_freely(const Node& node) {
    if (is_fixed(node) || is_stateless(node)) {
      std::ranges::transform(node.columns, std::back_inserter(keys[&node]), Expr::of);
    } else if (takes_any_split(node)) {
      for (const Node& input : node.inputs) split_freely(input);
    } else if (!split_by_own_key(node)) {
      const std::optional<size_t> copied = side_to_copy(node);
      if (!copied) throw refusal(node);
      split_freely(node.inputs[1 - *copied]);
    }
  }

  bool split_by(const Node& node, const std::vector<ColumnId>& columns) {
    std::vector<KeyPart> parts;
    for (const ColumnId column : columns) {
      if (KeyPart part; trace(node, column, part)) parts.push_back(std::move(part));
    }
    return adopt(parts);
  }

  ShardKeys keys;

 private:
  bool split_by_own_key(const Node& node) {
    obstacle_ = nullptr;
    std::vector<KeyPart> parts;
    for (const InputColumns& split : splits_of(node)) {
      if (KeyPart part; trace_inputs(node, split, part)) parts.push_back(std::move(part));
    }
    return adopt(parts);
  }

  // More parts spread the rows better. But a table is split only by all of them, so those that split most
  // count.
  bool adopt(const std::vector<KeyPart>& parts) {
    if (parts.empty()) return false;
    const KeyPart& best = *std::ranges::max_element(parts, {}, &KeyPart::size);
    for (const KeyPart& part : parts) {
      if (!std::ranges::equal(part, best, {}, &KeyPart::value_type::first, &KeyPart::value_type::first))
        continue;
      for (const auto& [node, value] : part) keys[node].push_back(value);
    }
    return true;
  }

  // Whether the node's rows can be split by that column.
  bool trace(const Node& node, ColumnId column, KeyPart& part) {
    const size_t place = index_of(node.columns, column);
    const auto* project = node.as<Project>();
    if (is_fixed(node) || is_stateless(node) || (project && !passed_on(project->exprs[place])))
      return trace_computed(node, Expr::of(node.columns[place]), part);
    for (const InputColumns& split : splits_giving(node, column)) {
      if (KeyPart below; trace_inputs(node, split, below)) {
        part.merge(below);
        return true;
      }
    }
    if (!obstacle_ && !takes_any_split(node)) obstacle_ = &node;
    return false;
  }

  // The same for a value that is to be worked out before the shuffle as well.
  bool trace_computed(const Node& node, const Expr& value, KeyPart& part) {
    // A constant would send all rows to one shard.
    if (!value.is_pure() || !value.has(ExprKind::Column)) return false;
    if (is_fixed(node) || is_stateless(node)) {
      part[&node] = value;
      return true;
    }
    const std::optional<size_t> copied = side_to_copy(node);
    if (!takes_any_split(node) && !copied) {
      if (!obstacle_) obstacle_ = &node;
      return false;
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (i == copied) continue;
      const std::optional<Expr> below = over_input(node, i, value);
      if (!below || !trace_computed(node.inputs[i], *below, part)) return false;
    }
    return true;
  }

  bool trace_inputs(const Node& node, const InputColumns& split, KeyPart& part) {
    for (size_t i = 0; i < split.size(); ++i) {
      if (split[i] && !trace(node.inputs[i], *split[i], part)) return false;
    }
    return true;
  }

  std::string name_of(const Node& node) const {
    const std::string text = describe(node, plan_);
    return text.substr(0, text.find('\n'));
  }

  SqlError refusal(const Node& node) const {
    SqlError error(sqlstate::kNotSupported, "the query has no single key to split by, because of \"{}\"",
                   name_of(node));
    if (splits_of(node).empty())
      return std::move(error)
          .with_detail("It needs all rows in one place.")
          .with_hint(std::string(rewrite_for(node)));
    error.detail = obstacle_ ? fmt::format("\"{}\", below it, cannot be split by any column of its key.",
                                           name_of(*obstacle_))
                             : "Its key is made of the window alone, or of constants.";
    if (!obstacle_)
      return std::move(error).with_hint("Add a column of the stream to its GROUP BY or PARTITION BY.");
    if (side_to_copy(*obstacle_))
      return std::move(error).with_hint(
          "Join the table first: FROM (SELECT ... FROM stream JOIN table ON ...) [window].");
    return std::move(error).with_hint(
        "Give each step a key column in common. Or write the first step's result to a Kafka topic, and run "
        "the rest as a second job or on one server.");
  }

  const Plan& plan_;
  const Node* obstacle_ = nullptr;  // the lowest operator at which a trace has failed
};

}  // namespace

bool is_fixed(const Node& node) {
  return !node.any([](const Node& part) { return part.as<Scan>() && part.as<Scan>()->is_stream; });
}

bool is_stateless(const Node& node) {
  if (const auto* scan = node.as<Scan>()) return scan->is_stream;
  // Rows get their positions in the shards.
  if (std::ranges::any_of(node.exprs(), [](const Expr& expr) { return expr.has(ExprKind::StepRow); }))
    return false;
  if (const auto* join = node.as<Join>())
    return join->method == Join::Method::LookUp && is_stateless(node.input()) && is_fixed(node.inputs[1]);
  const auto* window = node.as<Window>();
  const bool keeps_nothing = node.as<Filter>() || node.as<Project>() || node.as<Expand>() ||
                             node.as<Union>() || node.as<ToStream>() ||
                             (window && window->kind == Window::Kind::Unbounded);
  return keeps_nothing && std::ranges::all_of(node.inputs, is_stateless);
}

ShardKeys find_shard_keys(const Plan& plan, const std::vector<ColumnId>& together) {
  KeyFinder any(plan);
  any.split_freely(plan.root);
  if (together.empty()) return any.keys;
  if (KeyFinder given(plan); given.split_by(plan.root, together)) return given.keys;
  throw SqlError(sqlstate::kNotSupported, "the sink's key has no column by which its query can be split")
      .with_detail("Changes to one key would come from several tasks, in no order.")
      .with_hint("Add a column of the query's GROUP BY or PARTITION BY to the option key.");
}

}  // namespace weir::plan
