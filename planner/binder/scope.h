#pragma once

#include <string>
#include <vector>

#include "parser/ast.h"
#include "planner/expression.h"

namespace weir {

// What the names of columns mean in one query block.
class Scope {
 public:
  struct Entry {
    std::string relation;
    std::string name;
    plan::Expr value;
    bool hidden = false;           // not in *, and yields to any other column of its name
    bool needs_qualifier = false;  // one of the two columns that USING has merged
  };

  void add(Entry entry) { entries_.push_back(std::move(entry)); }
  void add_relation(const std::string& relation, const plan::Columns& columns);
  // Throws if both have a relation of one name.
  void append(Scope other, SourceOffset offset);

  // Null if there is no such column. Throws if there are several.
  const Entry* find(const std::string& qualifier, const std::string& name, SourceOffset offset) const;
  Entry& get(const ast::Name& name);
  SqlError not_found(const std::string& qualifier, const std::string& name, SourceOffset offset) const;
  // The columns of * or qualifier.*
  std::vector<Entry> expand(const std::string& qualifier, SourceOffset offset) const;

  // That of the query around this one, if this is a subquery in an expression.
  const Scope* outer = nullptr;

 private:
  bool has_relation(const std::string& relation) const;

  std::vector<Entry> entries_;
};

}  // namespace weir
