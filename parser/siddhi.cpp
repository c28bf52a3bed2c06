// Siddhi's statements, as the CREATE STREAM that each stands for.

#include <functional>
#include <map>
#include <set>

#include "parser/nodes.h"
#include "parser/syntax_error.h"
#include "parser/tree.h"
#include "parser/unsupported.h"

namespace weir::parsing {
namespace {

using ast::ExprKind;
using ast::ExprPtr;
using Key = ast::Pattern::Key;

// A copy in which `change` has had its way with each node, innermost first.
ExprPtr rewritten(const ExprPtr& expr, const std::function<void(ast::Expr&)>& change) {
  if (!expr) return nullptr;
  ast::Expr copy = *expr;
  for (ExprPtr& arg : copy.args) arg = rewritten(arg, change);
  change(copy);
  return make_expr(std::move(copy));
}

ExprPtr qualified(const ExprPtr& key, const std::string& relation) {
  return rewritten(key, [&](ast::Expr& part) {
    if (part.kind == ExprKind::Column) part.qualifier = relation;
  });
}

void translate_function(ast::Expr& call) {
  if (call.text == "ifthenelse" && call.args.size() == 3) call.kind = ExprKind::Case;
  if (call.text == "stddev") call.text = "stddev_pop";
  if (call.text == "maximum") call.text = "greatest";
  if (call.text == "minimum") call.text = "least";
  if (call.text == "distinctcount") {
    call.text = "count";
    call.distinct = true;
  }
}

class QueryBuilder {
 public:
  explicit QueryBuilder(const std::vector<Grammar::PartitionKeyContext*>& keys) {
    for (auto* key : keys)
      keys_.push_back(
          {translated(build_expression(key->expression())), build_object_name(key->objectName())});
  }

  ast::QueryPtr build(Grammar::SiddhiQueryContext* context) {
    ast::Select select{.is_siddhi = true};
    if (context->patternChain()) {
      select.from = build_pattern_input(context);
    } else if (context->joinKind()) {
      select.from = build_join(context);
    } else {
      select.from = build_stream(context->handledStream(0));
      select.where = translated(build_filters(context->handledStream(0)->after));
    }
    for (auto* item : context->siddhiItem()) select.items.push_back(build_item(item));
    if (select.items.empty()) select.items.push_back({make_leaf(ExprKind::Star, "", offset_of(context))});
    for (const ExprPtr& key : build_expressions(context->expressionList()))
      select.group_by.push_back({translated(key)});
    select.having = translated(build_expression(context->having));

    const bool in_batches = select.from->window && select.from->window->closes();
    if (!keys_.empty()) {
      const ExprPtr key = partition_key(select.from->offset);
      if (!in_batches) select.group_by.push_back({key});
    }
    ast::Query query{.body = std::move(select),
                     .order_by = build_order_by(context->orderBy()),
                     .limit = build_limit(context->limit()),
                     .skip = context->offset() ? build_expression(context->offset()->expression()) : nullptr,
                     .offset = offset_of(context)};
    if (const ExprPtr clause =
            query.order_by.empty() ? (query.limit ? query.limit : query.skip) : query.order_by[0].expr;
        clause && !in_batches) {
      throw unsupported("order by, limit or offset without a batch window", clause->offset,
                        "They work within each batch of timeBatch or lengthBatch.");
    }
    return make_query(std::move(query));
  }

 private:
  ExprPtr translated(const ExprPtr& expr) const {
    return rewritten(expr, [&](ast::Expr& part) {
      if (part.kind != ExprKind::Call) return;
      translate_function(part);
      // `e1 is null` asks whether the step has an event.
      if (part.text != "is_null") return;
      const ast::Expr& subject = *part.args[0];
      if (subject.kind == ExprKind::Column && subject.qualifier.empty() && steps_.contains(subject.text))
        part.args[0] = qualified(make_leaf(ExprKind::Column, "rowtime", subject.offset), subject.text);
    });
  }

  ast::SelectItem build_item(Grammar::SiddhiItemContext* context) const {
    if (context->star()) return {build_star(context->star()), {}, end_of(context)};
    return {translated(build_expression(context->expression())), build_name(context->label()),
            end_of(context)};
  }

  // The partition's key for a stream, if it has one, which the query will then read from `relation`.
  ExprPtr take_key(const ast::ObjectName& stream, const std::string& relation) {
    const auto key =
        std::ranges::find_if(keys_, [&](const Key& each) { return each.stream->name == stream.name; });
    if (key == keys_.end()) return nullptr;
    return taken_keys_.emplace_back(qualified(key->expr, relation));
  }

  // Any of the streams may be missing from a result, but those that are there agree.
  ExprPtr partition_key(SourceOffset offset) const {
    if (taken_keys_.empty()) {
      throw misshapen("the partition has no key for what this query reads", offset,
                      "Name its stream in partition with (key of S), and give a pattern's events names.");
    }
    return taken_keys_.size() == 1 ? taken_keys_[0] : make_call("coalesce", taken_keys_, offset);
  }

  ast::FromPtr build_stream(Grammar::HandledStreamContext* context) {
    const ast::ObjectName stream = build_object_name(context->objectName());
    ast::FromItem item{.source = stream,
                       .alias = build_name(context->identifier()),
                       .window = build_window_handler(context->windowHandler()),
                       .offset = offset_of(context)};
    const std::string& relation = item.alias.text.empty() ? stream.name : item.alias.text;
    // In a filter the stream still has its own name.
    item.filter = rewritten(translated(build_filters(context->before)), [&](ast::Expr& part) {
      if (part.qualifier == stream.name) part.qualifier = relation;
    });
    const ExprPtr key = take_key(stream, relation);
    if (key && item.window) item.window->partition_by.push_back(key);
    return make_from(std::move(item));
  }

  ast::FromPtr build_join_side(Grammar::HandledStreamContext* context) {
    ast::FromPtr side = build_stream(context);
    if (!context->after.empty()) {
      throw unsupported("a filter after a window in a join", offset_of(context->after[0]),
                        "Move it to the join's `on`, or before the window.");
    }
    if (side->window && side->window->closes()) {
      throw unsupported("a batch window in a join", side->window->offset,
                        "In SQL, two streams with the same [TUMBLE d] join window by window.");
    }
    return side;
  }

  ast::FromPtr build_join(Grammar::SiddhiQueryContext* context) {
    const auto sides = context->handledStream();
    const SourceOffset offset = offset_of(context->joinKind());
    ast::Join join{.kind = build_join_kind(context->joinKind()),
                   .left = build_join_side(sides[0]),
                   .right = build_join_side(sides[1]),
                   .on = translated(build_expression(context->on)),
                   .left_triggers = !sides[1]->UNIDIRECTIONAL(),
                   .right_triggers = !sides[0]->UNIDIRECTIONAL()};
    if (taken_keys_.size() == 2) join.on = make_conjunction({join.on, make_call("=", taken_keys_, offset)});
    return make_from({.source = std::move(join), .offset = offset});
  }

  ast::FromPtr build_pattern_input(Grammar::SiddhiQueryContext* context) {
    ast::Pattern pattern = build_unkeyed_pattern(context->patternChain(), context->within());
    std::vector<ast::Pattern::Event*> events;
    std::map<std::string, size_t> uses;
    for (ast::Pattern::Step& step : pattern.steps) {
      for (ast::Pattern::Event& event : step.events) {
        events.push_back(&event);
        ++uses[event.stream.name];
        steps_.insert(event.alias.text);
      }
    }
    for (ast::Pattern::Event* event : events) {
      event->filter = translated(event->filter);
      if (event->is_absent) continue;
      if (event->alias.text.empty() && uses[event->stream.name] == 1)
        event->alias = {event->stream.name, event->offset};
      if (!event->alias.text.empty()) take_key(event->stream, event->alias.text);
    }
    pattern.partition_by = keys_;
    return make_from({.source = std::move(pattern), .offset = offset_of(context->patternChain())});
  }

  std::vector<Key> keys_;
  std::vector<ExprPtr> taken_keys_;
  std::set<std::string> steps_;
};

ast::ColumnDefinition build_attribute(Grammar::ParameterContext* context) {
  constexpr std::pair<std::string_view, TypeId> kTypes[] = {
      {"string", TypeId::Text}, {"long", TypeId::BigInt}, {"float", TypeId::Real}, {"object", TypeId::Jsonb}};
  const ast::Name name = build_name(context->identifier());
  for (const auto& [spelling, type] : kTypes) {
    if (build_words(context->typeName(), " ") == spelling) return {name, type};
  }
  return {name, build_type(context->typeName())};
}

}  // namespace

ast::Create build_defined_stream(Grammar::DefineStreamContext* context) {
  return {.name = build_object_name(context->objectName()),
          .columns = build_each(context->parameter(), build_attribute)};
}

ast::Create build_siddhi_query(Grammar::SiddhiQueryContext* context,
                               const std::vector<Grammar::PartitionKeyContext*>& keys) {
  return {.name = build_object_name(context->objectName()), .query = QueryBuilder(keys).build(context)};
}

}  // namespace weir::parsing
