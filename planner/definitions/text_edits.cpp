#include "planner/definitions/text_edits.h"

#include <algorithm>

#include "common/strings.h"
#include "common/text/identifiers.h"
#include "common/text/text_scanner.h"
#include "planner/pg_catalog/relations.h"

namespace weir::definitions {
namespace {

void skip_one_name(TextScanner& in) {
  const char quote = in.peek();
  if (in.accept('*')) return;
  if (quote != '"' && quote != '`') {
    in.take_while(
        [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$' || (c & 0x80) != 0; });
    return;
  }
  while (in.accept(quote)) {
    in.take_while([&](char c) { return c != quote; });
    in.accept(quote);
  }
}

}  // namespace

TextEdits::TextEdits(std::string text) : text_(std::move(text)) {
  const std::string first = ascii_lower(text_of(name_at(0)[0]));
  is_siddhi_ = first == "from" || first == "define" || first == "partition";
}

void TextEdits::replace(Span span, std::string text) {
  if (is_siddhi_) std::ranges::replace(text, '"', '`');
  edits_.try_emplace({span.begin, span.end}, std::move(text));
}

std::vector<TextEdits::Span> TextEdits::name_at(size_t offset) const {
  TextScanner in(std::string_view(text_).substr(offset));
  const auto place = [&] { return text_.size() - in.rest().size(); };
  std::vector<Span> parts;
  while (parts.empty() || in.accept('.')) {
    in.skip_space();
    const size_t begin = place();
    skip_one_name(in);
    parts.push_back({begin, place()});
    in.skip_space();
    if (!in.accept('[')) continue;
    in.take_while([](char c) { return c != ']' && c != '[' && c != '\''; });
    if (!in.accept(']')) break;
    in.skip_space();
  }
  return parts;
}

void TextEdits::replace_name_at(size_t offset, std::string text) {
  replace({offset, name_at(offset).back().end}, std::move(text));
}

std::string TextEdits::result() const {
  std::string result;
  size_t done = 0;
  for (const auto& [span, text] : edits_) {
    if (span.first < done) continue;
    result.append(text_of({done, span.first})).append(text);
    done = span.second;
  }
  return result.append(text_of({done, text_.size()}));
}

std::string bare_name(const ObjectInfo& object) {
  return object.kind == ObjectKind::Function ? object.own_name.substr(0, object.own_name.rfind('('))
                                             : object.own_name;
}

bool finds(const Names& names, const Functions& functions, const ast::ObjectName& name,
           const ObjectInfo& object) {
  if (name.name != object.own_name) return false;
  if (!name.schema.empty()) {
    const InfoPtr schema = names.find_schema(name.schema);
    return schema && schema->id == object.schema_id;
  }
  const bool is_hidden = object.kind == ObjectKind::Function ? is_built_in(functions, bare_name(object))
                                                             : pg::find_relation("", name.name) != nullptr;
  const InfoPtr found = names.find(name);
  return !is_hidden && found && found->id == object.id;
}

std::string qualified_name(const Catalog& catalog, const ObjectInfo& object) {
  const InfoPtr schema = catalog.find(object.schema_id);
  std::string own = quote_name_if_needed(bare_name(object));
  if (!schema) return own;
  return quote_name_if_needed(schema->is_temporary ? kTemporarySchemaName : schema->own_name) + "." + own;
}

std::string shortest_name(const Names& names, const Functions& functions, const ObjectInfo& object) {
  return finds(names, functions, {"", object.own_name}, object) ? quote_name_if_needed(bare_name(object))
                                                                : qualified_name(names.catalog(), object);
}

}  // namespace weir::definitions
