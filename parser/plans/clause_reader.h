#pragma once

#include <functional>

#include "parser/plans/fields.h"

namespace weir::plan_json {

// Reads what is inside a plan's nodes: expressions, windows and patterns. It refuses what SQL could not
// spell.
class ClauseReader {
 public:
  // Counts a node or an expression for as long as it is being read.
  class Level {
   public:
    Level(ClauseReader& reader, SourceOffset node);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --reader_.depth_; }

   private:
    ClauseReader& reader_;
  };

  // `query_of` gives the node with that id.
  explicit ClauseReader(std::function<ast::QueryPtr(Json id, SourceOffset reader)> query_of)
      : query_of_(std::move(query_of)) {}

  // Null if the field is left out and need not be there.
  ast::ExprPtr expr(Fields& fields, std::string_view key, bool is_required = false);
  std::vector<ast::ExprPtr> exprs(const std::vector<Json>& list, SourceOffset node);
  std::vector<ast::SelectItem> items(Fields& fields, std::string_view key, size_t least);
  std::vector<ast::OrderItem> order(Fields& fields, std::string_view key, size_t least);
  ast::Window window(Fields& fields);
  ast::Pattern pattern(Fields& fields);

 private:
  ast::ExprPtr expr(Json json, SourceOffset node);
  ast::Expr compound(Fields& fields);
  ast::Expr call(Fields& fields);
  ast::OverPtr over(Json json, SourceOffset node);
  ast::FrameBound bound(Fields& fields, std::string_view key, std::string_view distance_key,
                        ast::FrameBound absent);
  ast::Pattern::Step step(Json json, SourceOffset node);

  std::function<ast::QueryPtr(Json, SourceOffset)> query_of_;
  size_t depth_ = 0;
  size_t parts_read_ = 0;
};

}  // namespace weir::plan_json
