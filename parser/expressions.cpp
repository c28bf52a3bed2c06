// The expressions that operators combine: literals, columns, CASE, casts and calls.

#include "common/strings.h"
#include "parser/nodes.h"
#include "parser/syntax_error.h"
#include "parser/tree.h"
#include "parser/unsupported.h"

namespace weir::parsing {
namespace {

using ast::ExprKind;
using ast::ExprPtr;

ExprPtr build_literal(const antlr4::Token* token) {
  const SourceOffset offset = offset_of(token);
  switch (token->getType()) {
    case Lexer::NUMBER: return make_leaf(ExprKind::Number, token->getText(), offset);
    case Lexer::STRING: return make_leaf(ExprKind::String, build_string(token), offset);
    case Lexer::PARAMETER: return make_leaf(ExprKind::Parameter, token->getText().substr(1), offset);
    case Lexer::NULL_: return make_leaf(ExprKind::Null, "", offset);
    default: return make_leaf(ExprKind::Boolean, ascii_lower(token->getText()), offset);
  }
}

ExprPtr build_typed_literal(Grammar::TypedLiteralContext* context) {
  const ExprPtr text =
      build_literal((context->STRING() ? context->STRING() : context->NUMBER())->getSymbol());
  if (context->TIME_UNIT()) return build_duration(text, context->TIME_UNIT());
  return make_cast(text, build_type(context->typeName()), offset_of(context));
}

// `names` are those of its relation, with or without a schema.
ExprPtr make_qualified(ast::Expr expr, const std::vector<ast::Name>& names) {
  if (!names.empty()) expr.qualifier = names.back().text;
  if (names.size() > 1) expr.schema = names[0].text;
  return make_expr(std::move(expr));
}

ExprPtr build_column(Grammar::ColumnContext* context) {
  std::vector<ast::Name> names = build_dotted_names(context->identifier(), 3);
  ast::Expr column{
      .kind = ExprKind::Column, .offset = offset_of(context), .text = std::move(names.back().text)};
  names.pop_back();
  return make_qualified(std::move(column), names);
}

ExprPtr build_case(Grammar::CaseExpressionContext* context) {
  const ExprPtr subject = build_expression(context->subject);
  const auto branches = context->when();
  ast::Expr result{.kind = ExprKind::Case, .offset = offset_of(context)};
  for (auto* branch : branches) {
    ExprPtr condition = build_expression(branch->condition);
    result.args.push_back(subject ? make_call("=", {subject, condition}, offset_of(branch)) : condition);
    result.args.push_back(build_expression(branch->result));
  }
  result.args.push_back(context->otherwise ? build_expression(context->otherwise)
                                           : make_leaf(ExprKind::Null, "", offset_of(context->stop)));
  return subject ? make_sharing(std::move(result), subject, branches.size()) : make_expr(std::move(result));
}

ExprPtr build_cast(Grammar::CastContext* context) {
  return make_expr({.kind = context->CAST() ? ExprKind::Cast : ExprKind::TryCast,
                    .offset = offset_of(context),
                    .args = {build_expression(context->expression())},
                    .type = build_type(context->typeName())});
}

// The sorted value becomes the first argument, so that a percentile is an aggregate like any other.
void apply_within_group(ast::Expr& call, Grammar::WithinGroupContext* context) {
  const SourceOffset offset = offset_of(context);
  if (call.text != "percentile_cont" && call.text != "percentile_disc") {
    throw unsupported(fmt::format("WITHIN GROUP after {}", call.text), offset,
                      "It follows percentile_cont and percentile_disc. Other aggregates take ORDER BY inside "
                      "their parentheses.");
  }
  const std::vector<ast::OrderItem> order = build_order_by(context->orderBy());
  if (call.args.size() != 1 || order.size() != 1 || call.distinct || !call.order_by.empty()) {
    throw misshapen("invalid use of WITHIN GROUP", offset,
                    fmt::format("Write {}(fraction) WITHIN GROUP (ORDER BY value).", call.text));
  }
  call.args.insert(call.args.begin(), order.front().expr);
  if (order.front().descending) call.args.push_back(make_leaf(ExprKind::Boolean, "true", offset));
}

ExprPtr build_call(Grammar::CallContext* context) {
  ast::Expr call{.kind = ExprKind::Call,
                 .offset = offset_of(context),
                 .text = build_called_name(context->calledName()).text,
                 .args = context->star() ? std::vector{build_star(context->star())}
                                         : build_expressions(context->expressionList()),
                 .distinct = context->DISTINCT() != nullptr,
                 .filter = build_where(context->where()),
                 .over = build_over(context->over()),
                 .order_by = build_order_by(context->orderBy())};
  if (const auto names = context->calledName()->identifier(); !names.empty()) {
    if (std::string schema = build_name(names.back()).text; schema != "pg_catalog")
      call.schema = std::move(schema);
  }
  if (context->withinGroup()) apply_within_group(call, context->withinGroup());
  return make_expr(std::move(call));
}

ExprPtr build_extract(Grammar::SpecialCallContext* context) {
  const ast::Name field =
      context->STRING()
          ? ast::Name{ascii_lower(build_string(context->STRING()->getSymbol())), offset_of(context->STRING())}
          : build_name(context->identifier());
  return make_call(
      "extract", {make_leaf(ExprKind::String, field.text, field.offset), build_expression(context->subject)},
      offset_of(context));
}

ExprPtr build_substring(Grammar::SpecialCallContext* context) {
  const SourceOffset offset = offset_of(context);
  std::vector<ExprPtr> args = build_expressions(context->expressionList());
  args.insert(args.begin(), build_expression(context->subject));
  if (!context->expressionList()) {
    args.push_back(context->first ? build_expression(context->first)
                                  : make_leaf(ExprKind::Number, "1", offset));
  }
  if (context->count) args.push_back(build_expression(context->count));
  return make_call("substring", std::move(args), offset);
}

// TRIM(characters FROM text) and TRIM(text, characters) are the same call.
ExprPtr build_trim(Grammar::SpecialCallContext* context) {
  std::vector<ExprPtr> args = build_expressions(context->expressionList());
  if (context->part)
    args.insert(context->FROM() ? args.end() : args.begin(), build_expression(context->part));
  const char* one_sided = context->LEADING() ? "ltrim" : "rtrim";
  return make_call(context->LEADING() || context->TRAILING() ? one_sided : "btrim", std::move(args),
                   offset_of(context));
}

ExprPtr build_special_call(Grammar::SpecialCallContext* context) {
  const SourceOffset offset = offset_of(context);
  switch (first_token(context)) {
    case Lexer::EXTRACT: return build_extract(context);
    case Lexer::SUBSTRING: return build_substring(context);
    case Lexer::TRIM: return build_trim(context);
    case Lexer::POSITION:
      return make_call("strpos", {build_expression(context->subject), build_expression(context->part)},
                       offset);
    case Lexer::CURRENT_TIMESTAMP: return make_call("now", {}, offset);
    case Lexer::CURRENT_DATE: return make_cast(make_call("now", {}, offset), TypeId::Date, offset);
    case Lexer::LOCALTIMESTAMP: return make_cast(make_call("now", {}, offset), TypeId::Timestamp, offset);
    default: return make_call(ascii_lower(context->start->getText()), {}, offset);
  }
}

ExprPtr build_subquery(ExprKind kind, Grammar::QueryContext* query, SourceOffset offset) {
  return make_expr({.kind = kind, .offset = offset, .query = build_query(query)});
}

ExprPtr build_bracketed(Grammar::PrimaryContext* context) {
  const auto items = context->expressionList()->expression();
  if (const ast::Name field = build_name(context->field); items.size() == 1) {
    ExprPtr value = build_expression(items.front());
    if (!context->field) return value;
    return make_call("record field", {value, make_leaf(ExprKind::String, field.text, field.offset)},
                     field.offset);
  }
  throw unsupported("a row value such as (a, b)", offset_of(context),
                    "Name or compare the columns one by one.");
}

ExprPtr build_array(Grammar::ArrayContext* context) {
  const SourceOffset offset = offset_of(context);
  if (auto* rows = context->subquery())
    return make_call("array of rows", {build_subquery(ExprKind::Subquery, rows->query(), offset)}, offset);
  // Like any literal, an empty one takes its type from its use.
  if (!context->expressionList()) return make_leaf(ExprKind::String, "{}", offset);
  return make_call("array", build_expressions(context->expressionList()), offset);
}

}  // namespace

ExprPtr build_primary(Grammar::PrimaryContext* context) {
  if (context->literal()) return build_literal(context->start);
  if (auto* column = context->column()) return build_column(column);
  if (auto* column = context->eventColumn()) return build_event_column(column);
  if (auto* call = context->call()) return build_call(call);
  if (auto* call = context->specialCall()) return build_special_call(call);
  if (auto* literal = context->typedLiteral()) return build_typed_literal(literal);
  if (auto* array = context->array()) return build_array(array);
  if (auto* cast = context->cast()) return build_cast(cast);
  if (auto* choice = context->caseExpression()) return build_case(choice);
  if (auto* subquery = context->subquery())
    return build_subquery(ExprKind::Subquery, subquery->query(), offset_of(context));
  if (context->EXISTS()) return build_subquery(ExprKind::Exists, context->query(), offset_of(context));
  return build_bracketed(context);
}

ExprPtr build_star(Grammar::StarContext* context) {
  return make_qualified({.kind = ExprKind::Star, .offset = offset_of(context)},
                        build_dotted_names(context->identifier(), 2));
}

ExprPtr build_cell(Grammar::CellContext* context) {
  return context->DEFAULT() ? make_leaf(ExprKind::Default, "", offset_of(context))
                            : build_expression(context->expression());
}

}  // namespace weir::parsing
