#include "common/strings.h"
#include "parser/literals.h"
#include "parser/tree.h"

namespace weir::parsing {

ast::Name build_name(const antlr4::ParserRuleContext* context) {
  if (!context) return {};
  const SourceOffset offset = offset_of(context->stop);
  return {name_value(context->stop->getText(), offset), offset};
}

std::vector<ast::Name> build_names(Grammar::NameListContext* context) {
  std::vector<ast::Name> names;
  if (!context) return names;
  for (auto* identifier : context->identifier()) names.push_back(build_name(identifier));
  return names;
}

std::vector<ast::Name> build_dotted_names(const std::vector<Grammar::IdentifierContext*>& parts,
                                          size_t most) {
  std::vector<ast::Name> names;
  names.reserve(parts.size());
  for (auto* part : parts) names.push_back(build_name(part));
  if (names.size() <= most) return names;
  if (names[0].text != ast::kDatabase) {
    throw SqlError(sqlstate::kNotSupported, "cross-database references are not implemented: {}",
                   text_of(static_cast<antlr4::ParserRuleContext*>(parts[0]->parent)))
        .at(names[0].offset)
        .with_hint(fmt::format("The only database is \"{}\".", ast::kDatabase));
  }
  names.erase(names.begin());
  return names;
}

ast::ObjectName build_object_name(Grammar::ObjectNameContext* context) {
  const std::vector<ast::Name> names = build_dotted_names(context->identifier(), 2);
  return {names.size() > 1 ? names[0].text : "", names.back().text, offset_of(context)};
}

ast::Name build_called_name(Grammar::CalledNameContext* context) {
  const std::vector<ast::Name> schema = build_dotted_names(context->identifier(), 1);
  const std::string name = build_name(context->functionName()).text;
  return {schema.empty() || schema[0].text == "pg_catalog" ? name : schema[0].text + "." + name,
          offset_of(context)};
}

std::string text_of(const antlr4::ParserRuleContext* context) {
  const auto* rows = dynamic_cast<const LiteralRowsToken*>(context->stop);
  const size_t last = rows ? rows->content.end - 1 : context->stop->getStopIndex();
  return context->start->getInputStream()->getText(
      antlr4::misc::Interval(context->start->getStartIndex(), last));
}

std::string build_string(const antlr4::Token* token) {
  return string_value(token->getText(), offset_of(token));
}

std::string build_words(antlr4::tree::ParseTree* context, std::string_view separator) {
  if (auto* word = dynamic_cast<antlr4::tree::TerminalNode*>(context)) {
    return name_value(word->getText(), offset_of(word));
  }
  std::vector<std::string> words;
  for (auto* child : context->children) words.push_back(build_words(child, separator));
  return join(words, separator);
}

}  // namespace weir::parsing
