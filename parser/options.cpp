#include "common/strings.h"
#include "parser/tree.h"

namespace weir::parsing {
namespace {

template <class Context>
std::string join_names(const std::vector<Context*>& contexts, std::string_view separator) {
  std::vector<std::string> names;
  for (Context* context : contexts) names.push_back(build_name(context).text);
  return join(names, separator);
}

Option build_option(Grammar::OptionContext* context) {
  Option option{.value = "true", .offset = offset_of(context)};
  option.name =
      context->STRING() ? ascii_lower(build_string(context->start)) : join_names(context->label(), ".");
  if (context->optionValue()) option.value = build_option_value(context->optionValue());
  if (auto* variable = context->variable()) {
    option.variable = build_string(variable->STRING()->getSymbol());
    if (option.variable.empty())
      throw SqlError(sqlstate::kSyntaxError, "env() needs the name of a variable").at(offset_of(variable));
  }
  if (context->nameList()) option.value = join_names(context->nameList()->identifier(), ",");
  if (context->stop->getType() == Lexer::STAR) option.value = "*";
  return option;
}

}  // namespace

std::string build_option_value(Grammar::OptionValueContext* context) {
  if (context->STRING()) return build_string(context->start);
  return context->label() ? build_name(context->label()).text : context->getText();
}

std::vector<Option> build_options(Grammar::OptionListContext* context) {
  return context ? build_each(context->option(), build_option) : std::vector<Option>();
}

Option build_old_copy_option(Grammar::OldCopyOptionContext* context) {
  const SourceOffset offset = offset_of(context);
  if (context->FORCE()) {
    const auto columns = context->identifier();
    return {(context->NOT() ? "force_not_" : "force_") + build_name(context->label()).text,
            columns.empty() ? "*" : join_names(columns, ","), offset};
  }
  const std::string name = build_words(context->children.front(), "");
  if (context->STRING()) return {name, build_string(context->stop), offset};
  return name == "csv" || name == "binary" ? Option{"format", name, offset} : Option{name, "true", offset};
}

}  // namespace weir::parsing
