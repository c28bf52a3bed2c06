#include "planner/binder/pattern_binder.h"

#include <algorithm>
#include <functional>

#include "planner/binder/expression_binder.h"

namespace weir {

using plan::Expr;
using plan::Node;
using EventValue = plan::Pattern::Value;

namespace {

using ExprVisitor = std::function<void(const ast::Expr&)>;

// The expressions directly inside one, less those of a subquery.
void for_each_part(const ast::Expr& expr, const ExprVisitor& visit) {
  for (const ast::ExprPtr& arg : expr.args) visit(*arg);
  for (const ast::OrderItem& item : expr.order_by) visit(*item.expr);
  if (expr.filter) visit(*expr.filter);
  if (!expr.over) return;
  for (const ast::ExprPtr& key : expr.over->partition_by) visit(*key);
  for (const ast::OrderItem& item : expr.over->order_by) visit(*item.expr);
}

void for_each_expr(const ast::FromItem& item, const ExprVisitor& visit) {
  if (const auto* join = std::get_if<ast::Join>(&item.source)) {
    for_each_expr(*join->left, visit);
    for_each_expr(*join->right, visit);
    if (join->on) visit(*join->on);
  } else if (const auto* call = std::get_if<ast::TableCall>(&item.source)) {
    for (const ast::ExprPtr& arg : call->args) visit(*arg);
  }
  if (!item.window) return;
  for (const ast::ExprPtr& key : item.window->partition_by) visit(*key);
  if (item.window->where) visit(*item.window->where);
}

void for_each_expr(const ast::Query& query, const ExprVisitor& visit) {
  const auto& select = std::get<ast::Select>(query.body);
  for_each_expr(*select.from, visit);
  for (const auto* items : {&select.items, &select.group_by}) {
    for (const ast::SelectItem& item : *items) visit(*item.expr);
  }
  for (const ast::ExprPtr& clause : {select.where, select.having, select.qualify}) {
    if (clause) visit(*clause);
  }
  for (const ast::ExprPtr& key : select.distinct_on) visit(*key);
  for (const ast::OrderItem& item : query.order_by) visit(*item.expr);
}

class PatternBinder {
 public:
  PatternBinder(Binder& binder, const ast::Pattern& written) : binder_(binder), written_(written) {}

  Bound bind(const ast::Query* query) {
    check_shape(written_);
    for (const ast::Pattern::Step& step : written_.steps) add_step(step);
    pattern_.is_sequence = written_.is_sequence;
    for (const ast::Pattern::Every& every : written_.everys) {
      if (written_.is_sequence) pattern_.always_starts = true;
      if (!written_.is_sequence) pattern_.steps[every.last].rearms = every.first;
    }
    bind_partition();
    std::vector<Node> inputs;
    for (const Input& input : inputs_) inputs.push_back(input.rows.node);
    const Type time = binder_.time_of(Node::make(plan::Union{}, inputs, {}), true).type;
    if (written_.within) pattern_.within = binder_.bind_duration(*written_.within, time, "WITHIN", 0);
    std::vector<Reading> filters(events_.size());
    for (size_t e = 0; e < events_.size(); ++e) {
      if (events_[e]->duration)
        pattern_.events[e].duration = binder_.bind_duration(*events_[e]->duration, time, "FOR", 1);
      if (events_[e]->filter) filters[e] = bind_filter(e);
    }

    Reading result;
    for (size_t e = 0; e < events_.size(); ++e) name_columns(e, false, result);
    if (query) for_each_expr(*query, [&](const ast::Expr& expr) { find_values(expr, result); });
    pattern_.values = std::move(result.values);
    pattern_.is_fixed_sequence = is_fixed_sequence(filters);
    for (size_t e = 0; e < events_.size(); ++e) {
      for (Expr& test : filters[e].tests)
        add_test(std::move(test), filters[e].columns, filters[e].values, pattern_, e);
    }
    return {Node::make(std::move(pattern_), std::move(inputs), std::move(result.columns)),
            std::move(result.scope)};
  }

 private:
  struct Input {
    ast::ObjectName name;
    Bound rows;
  };

  // What some expressions read from a match.
  struct Reading {
    Scope scope;
    plan::Columns columns;
    std::vector<EventValue> values;
    std::vector<Expr> tests;  // of a filter
  };

  bool is_fixed_sequence(const std::vector<Reading>& filters) const {
    const auto reads_plainly = [](const std::vector<EventValue>& values, size_t before_event) {
      return std::ranges::all_of(values, [&](const EventValue& value) {
        return value.pick != EventValue::Pick::Aggregate && value.n == 0 && value.event < before_event;
      });
    };
    if (!pattern_.always_starts || inputs_.size() > 1 || events_.size() > pattern_.steps.size()) return false;
    for (size_t e = 0; e < events_.size(); ++e) {
      if (pattern_.steps[e].least != 1 || pattern_.steps[e].most != 1 || !reads_plainly(filters[e].values, e))
        return false;
    }
    return reads_plainly(pattern_.values, events_.size());
  }

  bool is_same_stream(const ast::ObjectName& a, const ast::ObjectName& b) const {
    if (a.name != b.name) return false;
    return binder_.resolver.find_relation(a).object == binder_.resolver.find_relation(b).object;
  }

  void add_step(const ast::Pattern::Step& step) {
    pattern_.steps.push_back(
        {events_.size(), events_.size() + step.events.size(), step.is_either, step.least, step.most});
    for (const ast::Pattern::Event& event : step.events) {
      if (event_named(event.alias.text)) {
        throw SqlError(sqlstate::kDuplicateAlias, "two steps are called \"{}\"", event.alias.text)
            .at(event.alias.offset)
            .with_hint("Give each a name of its own.");
      }
      pattern_.events.push_back(
          {.name = event.alias.text + (event.alias.text.empty() ? "" : "=") + event.stream.name,
           .input = input_for(event.stream),
           .step = pattern_.steps.size() - 1,
           .is_absent = event.is_absent});
      events_.push_back(&event);
    }
  }

  size_t input_for(const ast::ObjectName& name) {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (is_same_stream(inputs_[i].name, name)) return i;
    }
    inputs_.push_back({name, binder_.bind_from({.source = name, .offset = name.offset}, {})});
    if (inputs_.back().rows.node.properties.is_stream) return inputs_.size() - 1;
    throw SqlError(sqlstate::kWrongObjectType, "a pattern reads streams, and \"{}\" is a relation", name.name)
        .at(name.offset)
        .with_hint("Make a stream of its new rows with ISTREAM(...), in WITH or in CREATE STREAM.");
  }

  std::optional<size_t> event_named(const std::string& alias) const {
    for (size_t e = 0; e < events_.size() && !alias.empty(); ++e) {
      if (events_[e]->alias.text == alias) return e;
    }
    return std::nullopt;
  }

  const Scope& scope_of(size_t event) const { return inputs_[pattern_.events[event].input].rows.scope; }

  void bind_partition() {
    std::vector<std::vector<Expr>> keys;
    for (const Input& input : inputs_) {
      std::vector<Expr>& own = keys.emplace_back();
      for (const auto& [expr, stream] : written_.partition_by) {
        if (!stream || is_same_stream(*stream, input.name))
          own.push_back(ExpressionBinder(binder_, input.rows.scope, "PARTITION BY").bind_plain(*expr));
      }
      if (own.size() == keys[0].size() && own.empty() == written_.partition_by.empty()) continue;
      throw SqlError(sqlstate::kInvalidColumnReference,
                     "the partition does not give each of the pattern's streams one key")
          .at(input.name.offset)
          .with_hint("Name a key for each, as in (id of A, id of B).");
    }
    for (size_t k = 0; k < keys[0].size(); ++k) {
      std::vector<Expr*> alike;
      std::ranges::transform(keys, std::back_inserter(alike),
                             [&](std::vector<Expr>& own) { return &own[k]; });
      binder_.build.unify(alike, "PARTITION BY");
    }
    for (size_t i = 0; i < inputs_.size(); ++i) {
      Node& rows = inputs_[i].rows.node;
      rows = binder_.compute(std::move(rows), std::move(keys[i]), pattern_.partition.emplace_back());
    }
  }

  Reading bind_filter(size_t event) {
    const ast::Pattern::Event& written = *events_[event];
    refuse_later_steps(*written.filter, event);
    Reading reading;
    for (Scope::Entry entry : scope_of(event).entries()) {
      if (!written.alias.text.empty()) entry.relation = written.alias.text;
      reading.scope.add(std::move(entry));
    }
    for (size_t e = 0; pattern_.events[e].step < pattern_.events[event].step; ++e)
      name_columns(e, true, reading);
    find_values(*written.filter, reading);
    ExpressionBinder filter(binder_, reading.scope, "a pattern's filter");
    Expr predicate = filter.bind_predicate(*written.filter);
    filter.refuse_subqueries(written.filter->offset);
    reading.tests = plan::conjuncts_of(std::move(predicate));
    return reading;
  }

  void refuse_later_steps(const ast::Expr& expr, size_t event) const {
    for_each_part(expr, [&](const ast::Expr& part) { refuse_later_steps(part, event); });
    const std::optional<size_t> read = event_named(expr.qualifier);
    if (!read || *read == event || pattern_.events[*read].step < pattern_.events[event].step) return;
    throw SqlError(sqlstate::kInvalidColumnReference,
                   "this filter reads \"{}\", which is not an earlier step", expr.qualifier)
        .at(expr.offset)
        .with_hint(
            pattern_.events[*read].step == pattern_.events[event].step
                ? "The two sides of AND or OR come in any order. Compare them in a later step, or in WHERE."
                : fmt::format("Move the condition to the filter of {}.", expr.qualifier));
  }

  Expr read(EventValue value, Type type, const std::string& name, Reading& reading) {
    const size_t place = std::ranges::find(reading.values, value) - reading.values.begin();
    if (place == reading.values.size()) {
      reading.values.push_back(std::move(value));
      reading.columns.push_back(binder_.columns.make(type, name));
    }
    return Expr::of(reading.columns[place]);
  }

  // a.x is a[last].x.
  void name_columns(size_t event, bool needs_qualifier, Reading& reading) {
    const std::string& alias = events_[event]->alias.text;
    if (alias.empty() || events_[event]->is_absent) return;
    for (const Scope::Entry& column : scope_of(event).entries()) {
      Expr value = read({.event = event, .args = {column.value}}, column.value.type,
                        alias + "." + column.name, reading);
      reading.scope.add({alias, column.name, std::move(value), column.hidden,
                         needs_qualifier || column.hidden, false, "", column.origin});
    }
  }

  Expr column_of(size_t event, const ast::Expr& expr) const {
    const Scope::Entry* column = scope_of(event).find("", expr.text, expr.offset);
    if (!column) throw scope_of(event).not_found("", expr.text, expr.offset);
    Scope::Entry named = *column;
    named.relation = expr.qualifier;
    binder_.resolver.note_use(named, expr.offset, NameUses::Mention::Kind::Column);
    return column->value;
  }

  // Gives a value to each a[n].x, and each aggregate of a[*], in the expression. Returns the uses of [*] that
  // are not yet in an aggregate.
  std::vector<const ast::Expr*> find_values(const ast::Expr& expr, Reading& reading) {
    std::vector<const ast::Expr*> loose;
    for_each_part(expr, [&](const ast::Expr& part) {
      std::ranges::copy(find_values(part, reading), std::back_inserter(loose));
    });
    if (!loose.empty() && !expr.over && !binder_.context.functions.aggregate(expr.text).empty()) {
      reading.scope.add_event_value(expr, bind_aggregate(expr, loose, reading));
      return {};
    }
    const std::optional<size_t> event = event_named(expr.qualifier);
    if (expr.kind != ast::ExprKind::EventColumn || !event || events_[*event]->is_absent) return loose;
    if (expr.event.kind == ast::EventIndex::Kind::All) return {&expr};

    const bool from_first = expr.event.kind == ast::EventIndex::Kind::FromFirst;
    const Expr column = column_of(*event, expr);
    const std::string index = from_first          ? std::to_string(expr.event.n)
                              : expr.event.n == 0 ? "last"
                                                  : fmt::format("last-{}", expr.event.n);
    reading.scope.add_event_value(
        expr, read({*event,
                    from_first ? EventValue::Pick::FromFirst : EventValue::Pick::FromLast,
                    expr.event.n,
                    {column}},
                   column.type, fmt::format("{}[{}].{}", expr.qualifier, index, expr.text), reading));
    return loose;
  }

  Expr bind_aggregate(const ast::Expr& call, const std::vector<const ast::Expr*>& uses, Reading& reading) {
    const size_t event = *event_named(uses[0]->qualifier);
    Scope scope;
    for (const ast::Expr* use : uses) {
      if (use->qualifier != uses[0]->qualifier ||
          (use->text.empty() && (call.text != "count" || call.distinct || use != call.args[0].get()))) {
        throw SqlError(sqlstate::kGroupingError, "this aggregate must read columns of one step's events")
            .at(use->offset)
            .with_hint(
                fmt::format("Write count({0}[*]), or sum({0}[*].x) and the like.", uses[0]->qualifier));
      }
      Expr column = use->text.empty() ? Expr::constant(Value::boolean(true)) : column_of(event, *use);
      column.name = fmt::format("{}[*].{}", use->qualifier, use->text);
      scope.add_event_value(*use, std::move(column));
    }
    AggregateCalls calls;
    ExpressionBinder(binder_, scope, "an aggregate of a step's events", &calls).bind(call);
    if (!calls.subqueries.empty()) {
      throw SqlError(sqlstate::kNotSupported, "a subquery cannot stand in an aggregate of a step's events")
          .at(call.offset)
          .with_hint("Use it outside the aggregate.");
    }
    AggregateCalls::Call& bound = calls.calls[0];
    if (uses[0]->text.empty()) {
      bound.args.clear();
      bound.function = &binder_.build.resolve("count", binder_.context.functions.aggregate("count"),
                                              bound.args, call.offset);
      bound.result.name = fmt::format("count({}[*])", uses[0]->qualifier);
    }
    return read({event, EventValue::Pick::Aggregate, 0, std::move(bound.args), bound.function,
                 std::move(bound.filter), bound.distinct, std::move(bound.settings)},
                bound.result.type, bound.result.name, reading);
  }

  Binder& binder_;
  const ast::Pattern& written_;
  std::vector<const ast::Pattern::Event*> events_;
  std::vector<Input> inputs_;
  plan::Pattern pattern_;
};

}  // namespace

Bound bind_pattern(Binder& binder, const ast::FromItem& item, const ast::Query* query) {
  if (!item.column_aliases.empty()) {
    throw SqlError(sqlstate::kNotSupported, "a pattern's columns cannot be renamed here")
        .at(item.column_aliases[0].offset)
        .with_hint("They are read by their steps' names, as in a.x. Name them in the select list.");
  }
  return PatternBinder(binder, std::get<ast::Pattern>(item.source)).bind(query);
}

}  // namespace weir
