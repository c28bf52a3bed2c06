#include <algorithm>

#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "planner/logical/plan.h"

namespace weir::plan {
namespace {

std::string names_of(const Columns& columns) {
  std::vector<std::string> names;
  std::ranges::transform(columns, std::back_inserter(names), &Column::name);
  return weir::join(names, ", ");
}

class Describer {
 public:
  Describer(const Node& node, const Plan& plan) : node_(node), plan_(plan) {}

  std::string operator()(const Scan& scan) const {
    const RelationInfo& object = *plan_.inputs[scan.input].object;
    return fmt::format("Scan {} {} ({})", kind_name(object.kind), object.name, names_of(node_.columns));
  }

  std::string operator()(const Values& values) const {
    return fmt::format("Values: {} row{}", values.rows.count, values.rows.count == 1 ? "" : "s");
  }

  std::string operator()(const Filter& filter) const { return "Filter " + to_string(filter.predicate); }

  std::string operator()(const Project& project) const {
    std::vector<std::string> items;
    for (size_t i = 0; i < project.exprs.size(); ++i) {
      const std::string text = to_string(project.exprs[i]);
      const std::string& name = node_.columns[i].name;
      const bool says_itself = name == text || name == "(" + text + ")";
      items.push_back(says_itself ? text : fmt::format("{} AS {}", text, name));
    }
    return "Project " + (items.empty() ? "no columns" : weir::join(items, ", "));
  }

  // The automaton follows, a line for each step and each test.
  std::string operator()(const Pattern& pattern) const {
    std::string text = fmt::format("{}{}{}{}", pattern.is_sequence ? "Sequence" : "Pattern",
                                   pattern.always_starts ? " from every event" : "",
                                   pattern.within ? " WITHIN " + duration(*pattern.within) : "",
                                   clause(" PARTITION BY ", pattern.partition[0]));
    for (size_t s = 0; s < pattern.steps.size(); ++s) text += state_of(pattern, s);
    return text;
  }

  std::string operator()(const Expand& expand) const {
    return fmt::format("Expand {}({})", expand.function->name, clause("", expand.args));
  }

  std::string operator()(const ClosingWindow& window) const {
    std::string text = fmt::format("Window [{}{}]{}", clause("PARTITION BY ", window.partition, " "),
                                   size_of(window), emit_clause(window.trigger));
    if (!window.aggregate) return text;
    const size_t calls = window.aggregate->calls.size();
    return fmt::format("{}: aggregate{}{}", text, last_names(calls),
                       clause(" GROUP BY ", window.aggregate->keys));
  }

  std::string operator()(const Over& over) const {
    const bool has_order = over.method != Over::Method::InTimeOrder;
    return fmt::format("Over{}{}{}{}{}{}", last_names(over.calls.size()),
                       clause(" PARTITION BY ", over.partition),
                       has_order ? order_by(over.order) : " in time order", frame_of(over),
                       over.top ? fmt::format(", to rank {}", over.top->places) : "",
                       when(over.method == Over::Method::Final));
  }

  std::string operator()(const Window& window) const {
    if (window.kind == Window::Kind::LastStep) return "Rows of the latest step";
    std::string size = "RANGE UNBOUNDED";
    if (window.kind == Window::Kind::Rows)
      size = fmt::format("ROWS {}{}", window.size, window.by_arrival ? " RECENT" : "");
    if (window.kind == Window::Kind::Range) size = "RANGE " + duration(window.size);
    if (window.approximation) size += fmt::format(" APPROXIMATE {}", window.approximation->epsilon);
    return fmt::format("Window [{}{}]{}", clause("PARTITION BY ", window.partition, " "), size,
                       window.is_summarised ? ", keeping no rows" : when(window.final_only));
  }

  std::string operator()(const Sample& sample) const {
    return fmt::format("Sample {:g}%", 100 * sample.share);
  }

  std::string operator()(const Aggregate& aggregate) const {
    return fmt::format("Aggregate{}{}{}", last_names(aggregate.calls.size()),
                       clause(" GROUP BY ", aggregate.keys), when(aggregate.final_only));
  }

  std::string operator()(const Join& join) const {
    std::vector<std::string> conditions;
    for (const JoinKey& key : join.keys) {
      conditions.push_back(fmt::format("{} {} {}", name_of(key.left),
                                       key.nulls_match ? "IS NOT DISTINCT FROM" : "=",
                                       name_of(key.right, 1)));
    }
    std::ranges::transform(join.conditions, std::back_inserter(conditions), to_string);
    constexpr std::string_view kKinds[] = {"Inner", "Left", "Full"};
    const std::string_view symmetric = join.interval ? "interval join" : "join";
    return fmt::format("{} {}{}{}{}", kKinds[static_cast<size_t>(join.kind)],
                       join.method == Join::Method::Symmetric ? symmetric : "look-up",
                       conditions.empty() ? "" : " ON ", weir::join(conditions, " AND "),
                       when(join.method == Join::Method::FinalLookUp));
  }

  std::string operator()(const Union& /*all*/) const { return "Union all"; }

  std::string operator()(const Shared& /*shared*/) const { return "Shared subplan"; }

  std::string operator()(const SetOperation& operation) const {
    constexpr std::string_view kKinds[] = {"Distinct", "Intersect", "Except"};
    return fmt::format("{}{}", kKinds[static_cast<size_t>(operation.kind)], operation.all ? " all" : "");
  }

  std::string operator()(const TopN& top) const {
    return fmt::format("Top{}{}{}", clause(" PARTITION BY ", top.partition), order_by(top.order),
                       range(top.skip, top.limit));
  }

  std::string operator()(const Sort& sort) const { return "Sort" + order_by(sort.order); }
  std::string operator()(const Limit& limit) const { return "First rows" + range(limit.skip, limit.limit); }
  std::string operator()(const ToStream& to_stream) const {
    if (node_.input().properties.in_windows) return "Result of each window";
    return to_stream.deleted ? "DSTREAM" : "ISTREAM";
  }
  std::string operator()(const Snapshots& /*snapshots*/) const { return "RSTREAM"; }
  std::string operator()(const Hold& hold) const {
    return "Emit every " + (hold.counts_rows ? fmt::format("{} rows", hold.every) : duration(hold.every));
  }
  std::string operator()(const Retime& retime) const { return "Take time from " + name_of(retime.column); }
  std::string operator()(const Expire& expire) const {
    return fmt::format("Expire{} after {}", clause(" ", expire.keys), duration(expire.ttl));
  }
  std::string operator()(const Net& net) const {
    return net.final_only ? "Final contents" : "Net effect of each step";
  }

 private:
  static std::string when(bool final_only) { return final_only ? ", at the end of input" : ""; }

  static std::string range(int64_t skip, std::optional<int64_t> limit) {
    return (limit ? fmt::format(" LIMIT {}", *limit) : "") +
           (skip > 0 ? fmt::format(" OFFSET {}", skip) : "");
  }

  std::string duration(int64_t ticks) const {
    if (!plan_.time.type.is_timestamp()) return std::to_string(ticks);
    const Interval interval{0, static_cast<int32_t>(ticks / kMicrosPerDay), ticks % kMicrosPerDay};
    return quote_literal(format_value({TypeId::Interval, interval}, TimeZone()));
  }

  std::string state_of(const Pattern& pattern, size_t s) const {
    const Pattern::Step& step = pattern.steps[s];
    std::vector<std::string> events;
    std::string tests;
    for (size_t e = step.first_event; e < step.end_event; ++e) {
      const Pattern::Event& event = pattern.events[e];
      events.push_back((event.is_absent ? "NOT " : "") + event.name +
                       (event.duration ? " FOR " + duration(*event.duration) : ""));
      const auto add = [&](std::string_view how, const std::string& test) {
        tests += fmt::format("\n    {}, {}: {}", event.name, how, test);
      };
      for (const Expr& test : event.own_tests) add("by column", to_string(test));
      for (const Pattern::Comparison& test : event.comparisons)
        add(test.is_equality() && !pattern.is_sequence ? "by hash" : "by comparison", test.text);
      for (const Expr& test : event.other_tests)
        add(pattern.is_fixed_sequence ? "by column" : "for each partial match", to_string(test));
    }
    const std::string count =
        fmt::format("<{}:{}>", step.least, step.most == INT64_MAX ? "" : std::to_string(step.most));
    return fmt::format("\n  state {}: {}{} -> {}{}{}", s + 1,
                       weir::join(events, step.is_either ? " OR " : " AND "),
                       step.least == 1 && step.most == 1 ? "" : count,
                       s + 1 == pattern.steps.size() ? "match" : fmt::format("state {}", s + 2),
                       step.rearms ? fmt::format(", and re-arm state {}", *step.rearms + 1) : "", tests);
  }

  std::string size_of(const ClosingWindow& window) const {
    if (window.kind == ClosingWindow::Kind::Session) return "SESSION " + duration(window.size);
    if (window.kind == ClosingWindow::Kind::Count)
      return fmt::format("ROWS {} SLIDE {}", window.size, window.slide);
    std::string text = window.size == window.slide
                           ? "TUMBLE " + duration(window.size)
                           : fmt::format("RANGE {} SLIDE {}", duration(window.size), duration(window.slide));
    if (window.shift != 0) text += " OFFSET " + duration(window.shift);
    if (window.zone) text += " TIME ZONE " + quote_literal(window.zone->name());
    return window.fill ? text + " FILL" : text;
  }

  // Nothing for the frame that SQL has by default.
  std::string frame_of(const Over& over) const {
    if (over.is_range && !over.start.distance && over.end.distance == 0 && !over.end.limit) return "";
    const auto text_of = [&](const FrameBound& bound, const char* unbounded) -> std::string {
      if (bound.limit) return name_of(*bound.limit);
      if (!bound.distance) return unbounded;
      if (bound.distance == 0) return "CURRENT ROW";
      const int64_t distance = std::abs(*bound.distance);
      return (over.is_range ? duration(distance) : std::to_string(distance)) +
             (bound.distance < 0 ? " PRECEDING" : " FOLLOWING");
    };
    return fmt::format(" {} BETWEEN {} AND {}", over.is_range ? "RANGE" : "ROWS",
                       text_of(over.start, "UNBOUNDED PRECEDING"), text_of(over.end, "UNBOUNDED FOLLOWING"));
  }

  std::string emit_clause(const Trigger& trigger) const {
    if (!trigger.fires_again() && trigger.mode != Trigger::Mode::Retracting) return "";
    std::string text = " EMIT ";
    if (trigger.every_rows) text += fmt::format("EVERY {} ROWS ", *trigger.every_rows);
    if (trigger.every_ticks) text += fmt::format("EVERY {} ", duration(*trigger.every_ticks));
    if (trigger.lateness) text += fmt::format("ALLOW LATENESS {} ", duration(*trigger.lateness));
    constexpr const char* kModes[] = {"DISCARDING", "ACCUMULATING", "RETRACTING"};
    return text + kModes[static_cast<size_t>(trigger.mode)];
  }

  // Those of the node's last columns, after a space.
  std::string last_names(size_t count) const {
    if (count == 0) return "";
    return " " + names_of({node_.columns.end() - static_cast<ptrdiff_t>(count), node_.columns.end()});
  }

  const std::string& name_of(ColumnId id, size_t input = 0) const {
    const Columns& columns = node_.inputs[input].columns;
    return columns[index_of(columns, id)].name;
  }

  std::string clause(std::string_view before, const std::vector<ColumnId>& ids,
                     std::string_view after = "") const {
    std::vector<std::string> names;
    names.reserve(ids.size());
    for (const ColumnId id : ids) names.push_back(name_of(id));
    return ids.empty() ? "" : fmt::format("{}{}{}", before, weir::join(names, ", "), after);
  }

  std::string order_by(const std::vector<SortKey>& keys) const {
    std::vector<std::string> items;
    for (const SortKey& key : keys) {
      const std::string_view nulls = key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
      items.push_back(fmt::format("{}{}{}", name_of(key.column), key.descending ? " DESC" : "",
                                  key.nulls_first == key.descending ? "" : nulls));
    }
    return keys.empty() ? "" : " ORDER BY " + weir::join(items, ", ");
  }

  const Node& node_;
  const Plan& plan_;
};

}  // namespace

std::string describe(const Node& node, const Plan& plan) {
  return std::visit(Describer(node, plan), node.operation);
}

}  // namespace weir::plan
