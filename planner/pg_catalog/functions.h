#pragma once

#include <optional>
#include <string>

#include "parser/ast.h"

namespace weir::pg {

// A function of PostgreSQL's catalog, as if a user had defined it.
struct Function {
  Schema parameters;
  ast::ExprPtr body;
  Type result;
};

bool is_function(const std::string& name);
// Nothing if none takes that many arguments.
std::optional<Function> find_function(const std::string& name, size_t arguments);

}  // namespace weir::pg
