#include "parser/plans/fields.h"

#include <algorithm>

#include "common/strings.h"

namespace weir::plan_json {

SqlError invalid(std::string_view problem, SourceOffset node) {
  return SqlError(sqlstate::kSyntaxError, "{}", problem)
      .at(node)
      .with_hint("EXPLAIN (FORMAT json) shows the plan of any query.");
}

std::string text_of(Json value, std::string_view what, SourceOffset node) {
  std::string_view text;
  if (value.get(text) || text.find('\0') != std::string_view::npos)
    throw invalid(fmt::format("\"{}\" must be a string, with no NUL in it", what), node);
  return std::string(text);
}

std::vector<Json> list_of(Json value, std::string_view what, SourceOffset node, size_t least) {
  simdjson::dom::array array;
  if (value.get(array)) throw invalid(fmt::format("\"{}\" must be an array", what), node);
  if (array.size() < least)
    throw invalid(fmt::format("\"{}\" needs at least {} item{}", what, least, least == 1 ? "" : "s"), node);
  std::vector<Json> items;
  for (const Json item : array) items.push_back(item);
  return items;
}

Fields::Fields(Json object, std::string_view what, SourceOffset of_node) : node(of_node) {
  if (object.get(object_)) throw invalid(fmt::format("{} must be an object", what), node);
}

std::optional<Json> Fields::find(std::string_view key) {
  asked_.push_back(key);
  Json value;
  return object_.at_key(key).get(value) ? std::nullopt : std::optional(value);
}

Json Fields::get(std::string_view key) {
  if (const std::optional<Json> value = find(key)) return *value;
  throw invalid(fmt::format("the field \"{}\" is missing", key), node);
}

ast::Name Fields::name(std::string_view key, bool is_required) {
  const std::optional<Json> value = is_required ? get(key) : find(key);
  ast::Name name{value ? text_of(*value, key, node) : "", node};
  if (value && name.text.empty()) throw invalid(fmt::format("\"{}\" must not be empty", key), node);
  return name;
}

std::vector<ast::Name> Fields::names(std::string_view key) {
  std::vector<ast::Name> names;
  for (const Json item : list(key)) {
    names.push_back({text_of(item, key, node), node});
    require(!names.back().text.empty(), "a name must not be empty");
  }
  return names;
}

std::vector<Json> Fields::list(std::string_view key, size_t least) {
  const std::optional<Json> value = least > 0 ? get(key) : find(key);
  return value ? list_of(*value, key, node, least) : std::vector<Json>();
}

bool Fields::flag(std::string_view key) {
  bool is_set = false;
  if (const std::optional<Json> value = find(key); value && value->get(is_set))
    throw invalid(fmt::format("\"{}\" must be true or false", key), node);
  return is_set;
}

int64_t Fields::integer(std::string_view key, int64_t least, int64_t most, std::optional<int64_t> absent) {
  if (absent && !find(key)) return *absent;
  int64_t number = 0;
  if (get(key).get(number) || number < least || number > most)
    throw invalid(fmt::format("\"{}\" must be a whole number from {} to {}", key, least, most), node);
  return number;
}

std::optional<size_t> Fields::choice(std::string_view key, std::span<const std::string_view> spellings) {
  const std::string text = name(key).text;
  if (text.empty()) return std::nullopt;
  if (const auto found = std::ranges::find(spellings, ascii_lower(text)); found != spellings.end())
    return found - spellings.begin();
  throw invalid(fmt::format(R"("{}" cannot be "{}")", key, text), node)
      .with_hint(fmt::format("It is one of {}.", join({spellings.begin(), spellings.end()}, ", ")));
}

void Fields::require(bool is_met, std::string_view problem) const {
  if (!is_met) throw invalid(problem, node);
}

void Fields::refuse_unknown() const {
  std::vector<std::string_view> seen;
  for (const auto [key, value] : object_) {
    if (std::ranges::count(seen, key) > 0)
      throw invalid(fmt::format("the field \"{}\" is given twice", key), node);
    seen.push_back(key);
    if (std::ranges::count(asked_, key) > 0) continue;
    SqlError error = invalid(fmt::format("there is no field \"{}\" here", printable(key, 100)), node);
    if (std::string hint = suggest(key, {asked_.begin(), asked_.end()}); !hint.empty())
      error.hint = std::move(hint);
    throw std::move(error);
  }
}

}  // namespace weir::plan_json
