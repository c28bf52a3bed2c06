#pragma once

#include <memory>

#include "parser/ast.h"

namespace weir::plan_json {

// The parts of a query block, in the order in which SQL applies them.
enum class Stage : uint8_t {
  Source,
  Alias,
  Sample,
  Window,
  GroupWindow,
  Filter,
  Project,
  Distinct,
  Sort,
  Limit,
  Emit,
  With
};

// A chain of a plan's nodes, gathered into as few query blocks as it fits. A node that SQL would apply no
// later than the one before it starts a new block, which reads the old one.
class QueryBlock {
 public:
  // With no item, it has one row and no columns.
  QueryBlock(std::optional<ast::FromItem> item, SourceOffset node);
  QueryBlock(decltype(ast::Query::body) body, SourceOffset node);

  // Each makes room for a node of that stage, and gives the part that the node is to fill in.
  ast::FromItem& item_for(Stage stage, SourceOffset node);
  ast::Select& select_for(Stage stage, SourceOffset node);
  ast::Query& query_for(Stage stage, SourceOffset node);

  // Makes its projection give a row for each event, as Siddhi's does. Throws if it reads what Siddhi cannot.
  void set_per_event(SourceOffset node);

  ast::FromItem finish_item() &&;
  ast::QueryPtr finish() &&;

 private:
  void start_anew();
  bool is_per_event() const;

  Stage stage_;
  std::optional<ast::FromItem> item_;
  ast::Query query_;
};

}  // namespace weir::plan_json
