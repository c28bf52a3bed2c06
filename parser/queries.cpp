#include <algorithm>
#include <iterator>

#include "common/strings.h"
#include "parser/nodes.h"
#include "parser/tree.h"
#include "parser/unsupported.h"

namespace weir::parsing {
namespace {

using ast::QueryPtr;

// Takes the body by its own type, which keeps the large Query out of the frames of the recursion.
template <class Body>
QueryPtr query_of(Body body, SourceOffset offset) {
  return make_query({.body = std::move(body), .offset = offset});
}

ast::ToStream::Kind stream_kind(Grammar::StreamOperatorContext* context) {
  using Kind = ast::ToStream::Kind;
  if (context->RSTREAM()) return Kind::Whole;
  return context->ISTREAM() ? Kind::Inserted : Kind::Deleted;
}

QueryPtr to_stream(Grammar::StreamOperatorContext* context, QueryPtr relation, SourceOffset offset) {
  return query_of(ast::ToStream{stream_kind(context), std::move(relation)}, offset);
}

// PostgreSQL takes the word in '90 minutes'::interval hour for a unit to truncate to.
void refuse_unit_as_alias(Grammar::SelectItemContext* item) {
  constexpr std::string_view kUnits[] = {"year", "month", "day", "hour", "minute", "second"};
  if (!item->alias() || item->alias()->AS()) return;
  const std::string word = ascii_lower(item->alias()->getText());
  if (std::ranges::count(kUnits, word) == 0 ||
      !ascii_lower(item->expression()->getText()).ends_with("::interval"))
    return;
  throw unsupported("a unit after a cast to interval", offset_of(item->alias()),
                    "Write the interval as you want it, or write AS before an alias.");
}

ast::SelectItem build_select_item(Grammar::SelectItemContext* context) {
  refuse_unit_as_alias(context);
  if (context->star()) return {build_star(context->star()), {}, end_of(context)};
  return {build_expression(context->expression()), build_name(context->alias()), end_of(context)};
}

ast::SelectItem build_group_item(Grammar::GroupItemContext* context) {
  return {build_expression(context->expression()), build_name(context->label())};
}

QueryPtr build_select(Grammar::SelectContext* context) {
  const SourceOffset offset = offset_of(context);
  define_windows(context);
  auto* qualify = context->qualify();
  QueryPtr select =
      query_of(ast::Select{.distinct = context->DISTINCT(0) && !context->distinctOn,
                           .distinct_on = build_expressions(context->distinctOn),
                           .items = build_select_list(context->selectList()),
                           .from = build_from(context->joined()),
                           .where = build_where(context->where()),
                           .group_by = build_each(context->groupItem(), build_group_item),
                           .having = build_expression(context->having),
                           .window = build_ksql_window(context->ksqlWindow()),
                           .qualify = qualify ? build_expression(qualify->expression()) : nullptr},
               offset);
  if (!context->streamOperator()) return select;
  return to_stream(context->streamOperator(), std::move(select), offset);
}

QueryPtr build_values(Grammar::ValuesContext* context) {
  ast::Values values;
  for (auto* row : context->valuesRow()) {
    if (row->LITERAL_ROWS()) {
      std::ranges::move(static_cast<LiteralRowsToken*>(row->start)->content.rows,
                        std::back_inserter(values.rows));
    } else {
      values.rows.push_back(build_each(row->cell(), build_cell));
    }
  }
  return query_of(std::move(values), offset_of(context));
}

QueryPtr build_query_primary(Grammar::QueryPrimaryContext* context) {
  if (auto* select = context->select()) return build_select(select);
  if (auto* values = context->values()) return build_values(values);
  if (auto* stream = context->toStream()) return build_to_stream(stream);
  if (auto* table = context->objectName()) return select_from(build_object_name(table), {});
  return build_query(context->query());
}

QueryPtr build_query_term(Grammar::QueryTermContext* context) {
  QueryPtr result = build_query_primary(context->queryPrimary());
  for (auto* step : context->intersect()) {
    result = query_of(ast::SetOperation{ast::SetOperation::Kind::Intersect, step->ALL() != nullptr, result,
                                        build_query_primary(step->queryPrimary())},
                      offset_of(step));
  }
  return result;
}

QueryPtr build_query_body(Grammar::QueryContext* context) {
  using Kind = ast::SetOperation::Kind;
  QueryPtr result = build_query_term(context->queryTerm());
  for (auto* step : context->unionOrExcept()) {
    result = query_of(ast::SetOperation{step->UNION() ? Kind::Union : Kind::Except, step->ALL() != nullptr,
                                        result, build_query_term(step->queryTerm())},
                      offset_of(step));
  }
  return result;
}

ast::CommonTable build_common_table(Grammar::CommonTableContext* context) {
  return {build_name(context->identifier()), build_names(context->nameList()), build_query(context->query())};
}

ast::OrderItem build_order_item(Grammar::OrderItemContext* context) {
  const bool descending = context->DESC() != nullptr;
  return {build_expression(context->expression()), descending,
          context->NULLS() ? context->FIRST() != nullptr : descending};
}

QueryPtr with_clauses(const QueryPtr& body, Grammar::QueryContext* context) {
  ast::Query query{.with = build_each(context->commonTable(), build_common_table),
                   .offset = offset_of(context)};
  if (body->with.empty() && body->order_by.empty() && !body->limit && !body->skip && !body->emit) {
    query.body = body->body;
  } else {
    query.body = body;
  }
  query.order_by = build_order_by(context->orderBy());
  query.limit = build_limit(context->limit());
  if (context->offset()) query.skip = build_expression(context->offset()->expression());
  query.emit = build_emit(context->emit());
  return make_query(std::move(query));
}

}  // namespace

ast::ExprPtr build_limit(Grammar::LimitContext* context) {
  if (!context) return nullptr;
  if (context->FETCH() && !context->expression())
    return make_leaf(ast::ExprKind::Number, "1", offset_of(context));
  return build_expression(context->expression());
}

QueryPtr build_query(Grammar::QueryContext* context) {
  if (!context) return nullptr;
  const QueryPtr body = build_query_body(context);
  const bool has_clauses =
      context->WITH() || context->orderBy() || context->limit() || context->offset() || context->emit();
  return has_clauses ? with_clauses(body, context) : body;
}

QueryPtr build_to_stream(Grammar::ToStreamContext* context) {
  return to_stream(context->streamOperator(), build_query(context->query()), offset_of(context));
}

std::vector<ast::SelectItem> build_select_list(Grammar::SelectListContext* context) {
  return build_each(context->selectItem(), build_select_item);
}

std::vector<ast::OrderItem> build_order_by(Grammar::OrderByContext* context) {
  return context ? build_each(context->orderItem(), build_order_item) : std::vector<ast::OrderItem>();
}

QueryPtr select_from(const ast::ObjectName& name, const std::vector<ast::Name>& columns) {
  ast::Select select{.from = make_from({.source = name, .offset = name.offset})};
  for (const ast::Name& column : columns) {
    select.items.push_back({make_leaf(ast::ExprKind::Column, column.text, column.offset)});
  }
  if (columns.empty()) select.items.push_back({make_leaf(ast::ExprKind::Star, "", name.offset)});
  return query_of(std::move(select), name.offset);
}

}  // namespace weir::parsing
