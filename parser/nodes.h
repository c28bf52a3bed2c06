#pragma once

#include <string>
#include <vector>

#include "parser/ast.h"

// Makes the nodes of the AST, and refuses a tree that is too deep or too large for the code that walks it.
// It is measured as it grows, since even freeing a finished tree that is too deep would overflow the stack.
// The children of a node must have been made here too.
namespace weir::parsing {

ast::ExprPtr make_expr(ast::Expr expr);
ast::QueryPtr make_query(ast::Query query);
ast::FromPtr make_from(ast::FromItem item);
// `copied_nodes` of it come from a named window.
ast::OverPtr make_over(ast::Over over, size_t copied_nodes);

size_t count_nodes(const ast::OverPtr& over);

// For a node in which `shared`, though written once, occurs `uses` times.
ast::ExprPtr make_sharing(ast::Expr expr, const ast::ExprPtr& shared, size_t uses);

ast::ExprPtr make_leaf(ast::ExprKind kind, std::string text, SourceOffset offset);
ast::ExprPtr make_call(std::string name, std::vector<ast::ExprPtr> args, SourceOffset offset);
// The AND of those that are not null; null if all are.
ast::ExprPtr make_conjunction(std::vector<ast::ExprPtr> conditions);
ast::ExprPtr make_cast(ast::ExprPtr value, Type type, SourceOffset offset);

// A type by its lower-case name, and the numbers in brackets after it. It is in types.cpp.
Type resolve_type(const std::string& name, const std::vector<ast::Name>& modifiers, SourceOffset offset);

// Throws if the frame cannot be. It is in over.cpp.
void check_frame(const ast::Over& over, SourceOffset offset);
// Throws if `depth` is past the limit on nesting.
void check_depth(size_t depth, SourceOffset offset);
// Throws if `nodes` is past the limit on what is written once and occurs again.
void check_repeats(size_t nodes, SourceOffset offset);

}  // namespace weir::parsing
