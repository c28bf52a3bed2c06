#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "common/time/time_zone.h"
#include "planner/catalog/relation_info.h"

// A definition is stored as its text, with what each name in that text meant. The binder goes by the latter,
// so no RENAME, added column or search path changes what a definition means.
namespace weir {

struct BoundColumn {
  static void fields(auto& self, auto&& field) {
    field(1, self.number), field(2, self.name), field(3, self.is_used);
  }
  bool operator==(const BoundColumn&) const = default;

  ColumnNumber number = 0;
  std::string name;      // the one that it had then
  bool is_used = false;  // by name or through *. Any other may be dropped.
};

// One spelling of the name of a relation or function.
struct Binding {
  static void fields(auto& self, auto&& field) {
    field(1, self.schema), field(2, self.name), field(3, self.object), field(4, self.found_in);
    field(5, self.columns);
  }

  std::string schema;  // empty unless written
  std::string name;    // as `function_name` gives it, for a function
  ObjectId object = 0;
  std::string found_in;              // the name that its schema had then
  std::vector<BoundColumn> columns;  // all that a relation had then, in their order
};

// A name that has none is a built-in one.
using Bindings = std::vector<Binding>;

// The syntax tree of a stored text, made when it is first needed, by any thread. A copy starts empty, since
// the copy of its owner may get another text.
template <class Tree>
class Parsed {
 public:
  Parsed() = default;
  Parsed(const Parsed& /*other*/) {}
  Parsed& operator=(const Parsed& other) {
    if (this != &other) tree_.reset();
    return *this;
  }
  ~Parsed() = default;

  const Tree& get(const auto& parse) const {
    const std::scoped_lock lock(mutex_);
    if (!tree_) tree_ = parse();
    return *tree_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Tree> tree_;
};

// A column's default, or the formula of a computed one.
struct ColumnExpression {
  static void fields(auto& self, auto&& field) {
    field(1, self.text), field(2, self.zone), field(3, self.functions), field(4, self.columns);
  }
  const ast::Expr& expr() const;

  std::string text;  // as written
  TimeZone zone;     // in which it was written
  Bindings functions;
  std::vector<BoundColumn> columns;  // those that a formula could read
  Parsed<ast::Expr> parsed;
};

}  // namespace weir
