#pragma once

#include <simdjson.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "parser/ast.h"

namespace weir::plan_json {

using Json = simdjson::dom::element;

SqlError invalid(std::string_view problem, SourceOffset node);
// `what` names the value in a message.
std::string text_of(Json value, std::string_view what, SourceOffset node);
std::vector<Json> list_of(Json value, std::string_view what, SourceOffset node, size_t least = 0);

// Hands out the fields of an object, and remembers which were asked for, so that it can refuse the others.
class Fields {
 public:
  Fields(Json object, std::string_view what, SourceOffset of_node);

  std::optional<Json> find(std::string_view key);
  Json get(std::string_view key);
  // These are empty, or false, if the field is left out and need not be there.
  ast::Name name(std::string_view key, bool is_required = false);
  std::vector<ast::Name> names(std::string_view key);
  std::vector<Json> list(std::string_view key, size_t least = 0);
  bool flag(std::string_view key);
  int64_t integer(std::string_view key, int64_t least, int64_t most,
                  std::optional<int64_t> absent = std::nullopt);
  // The place of its value among the spellings.
  std::optional<size_t> choice(std::string_view key, std::span<const std::string_view> spellings);

  void require(bool is_met, std::string_view problem) const;
  void refuse_unknown() const;

  const SourceOffset node;

 private:
  simdjson::dom::object object_;
  std::vector<std::string_view> asked_;
};

}  // namespace weir::plan_json
