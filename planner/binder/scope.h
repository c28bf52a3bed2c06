#pragma once

#include <map>
#include <string>
#include <vector>

#include "parser/ast.h"
#include "planner/logical/expression.h"

namespace weir {

// A value that a subquery reads from the row for which it is evaluated.
struct Correlation {
  plan::Expr value;
  plan::ColumnId id = 0;  // of the Outer expression that stands for it inside
};

// What the names of columns mean in one query block.
class Scope {
 public:
  struct Entry {
    std::string relation;
    std::string name;
    plan::Expr value;
    bool hidden = false;           // not in *, and yields to any other column of its name
    bool needs_qualifier = false;  // one of the two columns that USING has merged
    bool is_shadowed = false;      // in *, but found only with its qualifier
    std::string schema;            // of a relation that goes by its own name
    // The places, in NameUses::bindings and in that one's columns, of the stored column that it is.
    std::optional<std::pair<size_t, size_t>> origin;
  };

  void add(Entry entry) { entries_.push_back(std::move(entry)); }
  void add_relation(const std::string& relation, const plan::Columns& columns);
  const std::vector<Entry>& entries() const { return entries_; }
  // Throws if both have a relation of one name, unless their schemas tell them apart.
  void append(Scope other, SourceOffset offset);

  bool has_relation(const std::string& relation) const;
  // Null if there is no such column. Throws if there are several.
  const Entry* find(const std::string& qualifier, const std::string& name, SourceOffset offset) const;
  // The same for a column as it is written, which may also have a schema.
  const Entry* find(const ast::Expr& column) const;
  Entry& get(const ast::Name& name);
  SqlError not_found(const std::string& qualifier, const std::string& name, SourceOffset offset) const;
  // The columns of * or qualifier.*
  std::vector<Entry> expand(const std::string& qualifier, SourceOffset offset,
                            const std::string& schema = "") const;

  // Leaves the bare name to a column that is yet to be added.
  void shadow(const std::string& name);
  // Gives each hidden column of this name another value. Only a new column is found without a qualifier.
  void merge_hidden(const std::string& name, const plan::Expr& value);

  // What a pattern gives for an expression such as a[0].x or sum(a[*].x), if this is one.
  const plan::Expr* event_value(const ast::Expr& expr) const;
  void add_event_value(const ast::Expr& expr, plan::Expr value) { event_values_[&expr] = std::move(value); }

  // Where a name that is not here is looked for.
  const Scope* outer = nullptr;
  // Set in the empty scope between a subquery and the query around it.
  std::vector<Correlation>* correlations = nullptr;

 private:
  const Entry* find(const std::string& schema, const std::string& qualifier, const std::string& name,
                    SourceOffset offset) const;

  std::vector<Entry> entries_;
  std::map<const ast::Expr*, plan::Expr> event_values_;
};

}  // namespace weir
