// The statements that concern a session and not the data: settings, transactions and cursors.

#include <algorithm>
#include <charconv>

#include "common/strings.h"
#include "common/text/identifiers.h"
#include "parser/syntax_error.h"
#include "parser/tree.h"

namespace weir::parsing {
namespace {

// A null context stands for the ALL that is written in its place.
ast::Name build_setting_name(Grammar::SettingNameContext* context,
                             const antlr4::ParserRuleContext* statement) {
  if (!context) return build_name(statement);
  if (context->ZONE()) return {"timezone", offset_of(context)};
  if (context->LEVEL()) return {"transaction_isolation", offset_of(context)};
  return {ascii_lower(build_words(context, "")), offset_of(context)};
}

ast::Transaction::Kind transaction_kind(Grammar::TransactionContext* context) {
  using Kind = ast::Transaction::Kind;
  switch (first_token(context)) {
    case Lexer::BEGIN:
    case Lexer::START: return Kind::Begin;
    case Lexer::COMMIT:
    case Lexer::END: return Kind::Commit;
    case Lexer::SAVEPOINT: return Kind::Savepoint;
    case Lexer::RELEASE: return Kind::Release;
    case Lexer::SET: return context->CHARACTERISTICS() ? Kind::SetDefaultMode : Kind::SetMode;
    default: return context->TO() ? Kind::RollbackTo : Kind::Rollback;
  }
}

std::optional<int64_t> fetch_count(Grammar::FetchContext* context) {
  if (context->ALL()) return std::nullopt;
  if (!context->NUMBER()) return 1;
  const std::string text = context->NUMBER()->getText();
  const char* end = text.data() + text.size();
  int64_t count = -1;
  if (std::from_chars(text.data(), end, count).ptr != end || count < 0) {
    throw syntax_error_at(context->NUMBER()->getSymbol())
        .with_hint("The count is a whole number of rows, or ALL.");
  }
  return count;
}

}  // namespace

ast::Statement build_show(Grammar::ShowContext* context) {
  if (context->STREAMS()) return {ast::ShowObjects{ast::ObjectKind::Stream}};
  if (context->TABLES()) return {ast::ShowObjects{ast::ObjectKind::Table}};
  if (context->VIEWS()) return {ast::ShowObjects{ast::ObjectKind::View}};
  if (context->SINKS()) return {ast::ShowObjects{ast::ObjectKind::Sink}};
  if (context->FUNCTION() || (context->anyKind() && context->anyKind()->SCHEMA())) {
    const ast::ObjectKind kind = build_object_kind(context->anyKind());
    return {ast::ShowCreate{build_name_of(kind, context->objectName()), kind}};
  }
  if (context->CREATE()) return {ast::ShowCreate{build_object_name(context->objectName())}};
  return {ast::ShowSetting{build_setting_name(context->settingName(), context)}};
}

ast::Set build_set(Grammar::SetContext* context) {
  ast::Set set{.local = context->LOCAL() != nullptr};
  if (context->settingName()) {
    set.name = build_setting_name(context->settingName(), context);
  } else {
    set.name = {context->ZONE() ? "timezone" : "client_encoding", offset_of(context)};
  }
  const auto values = context->optionValue();
  const size_t first = first_token(values.front());
  const bool resets =
      values.size() == 1 && (first == Lexer::DEFAULT || (context->ZONE() && first == Lexer::LOCAL));
  std::vector<std::string> items = build_each(values, build_option_value);
  if (set.name.text == "search_path") std::ranges::transform(items, items.begin(), quote_name_if_needed);
  if (!resets) set.value = join(items, ", ");
  return set;
}

ast::Set build_reset(Grammar::ResetSettingContext* context) {
  return {.name = build_setting_name(context->settingName(), context)};
}

ast::Transaction build_transaction(Grammar::TransactionContext* context) {
  ast::Transaction transaction{.kind = transaction_kind(context),
                               .savepoint = build_name(context->identifier())};
  if (!context->transactionModes()) return transaction;
  for (auto* mode : context->transactionModes()->transactionMode()) {
    if (auto* level = mode->isolationLevel())
      transaction.isolation = {build_words(level, " "), offset_of(level)};
    if (mode->READ()) transaction.read_only = mode->ONLY() != nullptr;
  }
  return transaction;
}

ast::Fetch build_fetch(Grammar::FetchContext* context) {
  return {build_name(context->identifier()), fetch_count(context), context->MOVE() != nullptr,
          build_options(context->optionList())};
}

ast::Release build_release(Grammar::LetGoContext* context) {
  using Kind = ast::Release::Kind;
  const ast::Name name = build_name(context->identifier());
  const std::string all = context->ALL() ? " ALL" : "";
  if (context->CLOSE()) return {Kind::Cursor, name, "CLOSE CURSOR" + all};
  if (context->DEALLOCATE()) return {Kind::PreparedStatement, name, "DEALLOCATE" + all};
  if (context->UNLISTEN()) return {Kind::Nothing, name, "UNLISTEN"};
  if (context->TEMP() || context->TEMPORARY()) return {Kind::TemporaryObjects, name, "DISCARD TEMP"};
  return {context->ALL() ? Kind::Everything : Kind::Nothing, name, ascii_upper(build_words(context, " "))};
}

}  // namespace weir::parsing
