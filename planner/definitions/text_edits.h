#pragma once

#include <map>
#include <string>
#include <vector>

#include "planner/planner.h"

namespace weir::definitions {

// Changes to SQL text, by their places in the original.
class TextEdits {
 public:
  struct Span {
    size_t begin = 0;
    size_t end = 0;
  };

  explicit TextEdits(std::string text);

  // The parts of the dotted name at an offset. The last may be a *, and an event's [index] is passed over.
  std::vector<Span> name_at(size_t offset) const;
  std::string_view text_of(Span span) const {
    return std::string_view(text_).substr(span.begin, span.end - span.begin);
  }

  // Of several changes to one span, the first counts.
  void replace(Span span, std::string text);
  void replace_name_at(size_t offset, std::string text);
  void insert(size_t offset, std::string text) { replace({offset, offset}, std::move(text)); }

  std::string result() const;

 private:
  std::string text_;
  bool is_siddhi_ = false;  // so names are quoted with backticks
  std::map<std::pair<size_t, size_t>, std::string> edits_;
};

// Whether a query in this session that names a relation or function so would find that object.
bool finds(const Names& names, const Functions& functions, const ast::ObjectName& name,
           const ObjectInfo& object);
// With its schema, as SQL spells it. A function's has no brackets.
std::string qualified_name(const Catalog& catalog, const ObjectInfo& object);
// The same with no schema, if this session finds it so.
std::string shortest_name(const Names& names, const Functions& functions, const ObjectInfo& object);
// Its own name, less the brackets of a function's.
std::string bare_name(const ObjectInfo& object);

}  // namespace weir::definitions
