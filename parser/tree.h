#pragma once

#include "grammar/WeirParser.h"
#include "parser/statement.h"
#include "parser/tokenizer.h"

// From ANTLR's parse tree to the AST. Where the grammar makes a part optional, its function takes a null
// context and returns the empty value.
namespace weir::parsing {

using Grammar = weir_grammar::WeirParser;

inline SourceOffset offset_of(const antlr4::ParserRuleContext* context) { return offset_of(context->start); }
inline SourceOffset offset_of(antlr4::tree::TerminalNode* node) { return offset_of(node->getSymbol()); }
inline SourceOffset end_of(const antlr4::ParserRuleContext* context) {
  return static_cast<SourceOffset>(context->stop->getStopIndex() + 1);
}
inline size_t first_token(const antlr4::ParserRuleContext* context) { return context->start->getType(); }

template <class Context, class Result>
std::vector<Result> build_each(const std::vector<Context*>& contexts, Result (*build)(Context*)) {
  std::vector<Result> results;
  results.reserve(contexts.size());
  for (Context* context : contexts) results.push_back(build(context));
  return results;
}

// names.cpp
// The name that is a context's last token: for an identifier, a label or an alias.
ast::Name build_name(const antlr4::ParserRuleContext* context);
std::vector<ast::Name> build_names(Grammar::NameListContext* context);
// The names before and after the dots, less a first one that names the database, which is there if they are
// more than `most`. Throws if that is another database.
std::vector<ast::Name> build_dotted_names(const std::vector<Grammar::IdentifierContext*>& parts, size_t most);
ast::ObjectName build_object_name(Grammar::ObjectNameContext* context);
// With its schema in front, unless that is pg_catalog.
ast::Name build_called_name(Grammar::CalledNameContext* context);
// As written. A comment after the last token is left out, so that more text can safely follow.
std::string text_of(const antlr4::ParserRuleContext* context);
std::string build_string(const antlr4::Token* token);
// A context's tokens as names, with `separator` between them.
std::string build_words(antlr4::tree::ParseTree* context, std::string_view separator);

// options.cpp
std::string build_option_value(Grammar::OptionValueContext* context);
std::vector<Option> build_options(Grammar::OptionListContext* context);
Option build_old_copy_option(Grammar::OldCopyOptionContext* context);

// types.cpp
Type build_type(Grammar::TypeNameContext* context);
// A number or quoted number, and the TIME_UNIT after it, as an interval.
ast::ExprPtr build_duration(const ast::ExprPtr& amount, antlr4::tree::TerminalNode* unit);

// operators.cpp
ast::ExprPtr build_expression(Grammar::ExpressionContext* context);
ast::ExprPtr build_lone_operand(Grammar::OperandContext* context);
std::vector<ast::ExprPtr> build_expressions(Grammar::ExpressionListContext* context);
ast::ExprPtr build_where(Grammar::WhereContext* context);

// Of a `duration` or a `period`: an interval if it has a unit of time, or else the expression as it stands.
template <class Context>
ast::ExprPtr build_amount(Context* context) {
  if (!context) return nullptr;
  const ast::ExprPtr amount = build_expression(context->expression());
  return context->TIME_UNIT() ? build_duration(amount, context->TIME_UNIT()) : amount;
}

// expressions.cpp
ast::ExprPtr build_primary(Grammar::PrimaryContext* context);
ast::ExprPtr build_star(Grammar::StarContext* context);
ast::ExprPtr build_cell(Grammar::CellContext* context);

// queries.cpp
ast::QueryPtr build_query(Grammar::QueryContext* context);
ast::QueryPtr build_to_stream(Grammar::ToStreamContext* context);
std::vector<ast::SelectItem> build_select_list(Grammar::SelectListContext* context);
std::vector<ast::OrderItem> build_order_by(Grammar::OrderByContext* context);
ast::ExprPtr build_limit(Grammar::LimitContext* context);
// SELECT columns FROM name, or SELECT * if there are no columns.
ast::QueryPtr select_from(const ast::ObjectName& name, const std::vector<ast::Name>& columns);

// from.cpp
ast::FromPtr build_from(const std::vector<Grammar::JoinedContext*>& contexts);
ast::JoinKind build_join_kind(Grammar::JoinKindContext* context);

// patterns.cpp
ast::Pattern build_pattern(Grammar::PatternContext* context);
ast::Pattern build_unkeyed_pattern(Grammar::PatternChainContext* chain, Grammar::WithinContext* within);
ast::ExprPtr build_pattern_duration(Grammar::PatternDurationContext* context);
// The AND of them all.
ast::ExprPtr build_filters(const std::vector<Grammar::EventFilterContext*>& contexts);
ast::ExprPtr build_event_column(Grammar::EventColumnContext* context);

// windows.cpp
std::optional<ast::Window> build_window(Grammar::WindowContext* context);
std::optional<ast::Window> build_ksql_window(Grammar::KsqlWindowContext* context);
std::optional<ast::Emit> build_emit(Grammar::EmitContext* context);

// over.cpp
// Comes before the rest of a SELECT is built, so that its calls, and those in its ORDER BY, find the names.
void define_windows(Grammar::SelectContext* context);
ast::OverPtr build_over(Grammar::OverContext* context);

// definitions.cpp
ast::ObjectKind build_object_kind(const antlr4::ParserRuleContext* context);
// The name of an object of that kind, as the catalog has it.
ast::ObjectName build_name_of(ast::ObjectKind kind, Grammar::ObjectNameContext* context);
Type build_declared_type(Grammar::TypeNameContext* context);
// It passes over PRIMARY KEY.
void add_constraint(ast::ColumnDefinition& column, Grammar::ColumnConstraintContext* context);
ast::Watermark build_watermark(Grammar::WatermarkContext* context);
ast::Create build_create(Grammar::CreateContext* context);
ast::CreateIndex build_create_index(Grammar::CreateIndexContext* context);
ast::CreateFunction build_create_function(Grammar::CreateFunctionContext* context);
ast::CreateSchema build_create_schema(Grammar::CreateSchemaContext* context);

// alterations.cpp
ast::Drop build_drop(Grammar::DropContext* context);
ast::Drop build_drop_function(Grammar::DropFunctionContext* context);
ast::Comment build_comment(Grammar::CommentContext* context);
ast::Alter build_alter(Grammar::AlterContext* context);
ast::Alter build_pause(Grammar::PauseContext* context);

// roles.cpp
ast::DefineRole build_define_role(Grammar::DefineRoleContext* context);
ast::Grant build_grant(Grammar::GrantContext* context);

// sessions.cpp
ast::Statement build_show(Grammar::ShowContext* context);
ast::Set build_set(Grammar::SetContext* context);
ast::Set build_reset(Grammar::ResetSettingContext* context);
ast::Transaction build_transaction(Grammar::TransactionContext* context);
ast::Fetch build_fetch(Grammar::FetchContext* context);
ast::Release build_release(Grammar::LetGoContext* context);

// siddhi.cpp
ast::Create build_defined_stream(Grammar::DefineStreamContext* context);
ast::Create build_siddhi_query(Grammar::SiddhiQueryContext* context,
                               const std::vector<Grammar::PartitionKeyContext*>& keys);

// siddhi_windows.cpp
std::optional<ast::Window> build_window_handler(Grammar::WindowHandlerContext* context);

// statements.cpp
// One, unless it is a Siddhi partition, which has one for each of its queries.
std::vector<ast::Statement> build_statements(Grammar::StatementContext* context, std::string_view sql);

}  // namespace weir::parsing
