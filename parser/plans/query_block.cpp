#include "parser/plans/query_block.h"

#include "parser/nodes.h"
#include "parser/plans/fields.h"

namespace weir::plan_json {
namespace {

bool is_plain(const ast::FromItem& item) { return !item.sample && item.column_aliases.empty(); }

bool is_side_of_events(const ast::FromItem& item) {
  return std::holds_alternative<ast::ObjectName>(item.source) && is_plain(item) &&
         !(item.window && item.window->closes());
}

bool has_events(const ast::FromItem& item) {
  if (const auto* join = std::get_if<ast::Join>(&item.source)) {
    return is_side_of_events(*join->left) && is_side_of_events(*join->right) && !join->natural &&
           join->using_columns.empty() && item.alias.text.empty();
  }
  if (std::holds_alternative<ast::Pattern>(item.source)) return !item.window;
  return std::holds_alternative<ast::ObjectName>(item.source) && is_plain(item);
}

void refuse_passive_sides(const ast::FromItem& item) {
  const auto* join = std::get_if<ast::Join>(&item.source);
  if (join && !(join->left_triggers && join->right_triggers))
    throw invalid("a side of a join is passive only under a node that is \"per_event\"", item.offset);
}

// Whether SQL has a place for that stage after such a source.
bool takes(const ast::FromItem& item, Stage stage) {
  if (stage == Stage::Sample)
    return std::holds_alternative<ast::ObjectName>(item.source) ||
           std::holds_alternative<ast::QueryPtr>(item.source);
  return stage != Stage::Window || !std::holds_alternative<ast::Join>(item.source);
}

}  // namespace

QueryBlock::QueryBlock(std::optional<ast::FromItem> item, SourceOffset node)
    : stage_(item ? Stage::Source : Stage::GroupWindow), item_(std::move(item)), query_{.offset = node} {
  if (item_) item_->offset = node;
}

QueryBlock::QueryBlock(decltype(ast::Query::body) body, SourceOffset node)
    : stage_(Stage::Distinct), query_{.body = std::move(body), .offset = node} {}

void QueryBlock::start_anew() {
  // Its columns keep their qualifier until something has changed them.
  ast::Name name;
  if (item_ && stage_ < Stage::Project) {
    const auto* object = std::get_if<ast::ObjectName>(&item_->source);
    name = item_->alias.text.empty() && object ? ast::Name{object->name, object->offset} : item_->alias;
  }
  const SourceOffset node = query_.offset;
  *this = QueryBlock(ast::FromItem{.source = std::move(*this).finish(), .alias = std::move(name)}, node);
}

bool QueryBlock::is_per_event() const {
  const auto* select = std::get_if<ast::Select>(&query_.body);
  return select && select->is_siddhi;
}

ast::FromItem& QueryBlock::item_for(Stage stage, SourceOffset node) {
  if (stage <= stage_ || !takes(*item_, stage)) start_anew();
  stage_ = stage;
  query_.offset = node;
  return *item_;
}

ast::Select& QueryBlock::select_for(Stage stage, SourceOffset node) {
  // Filters in a row are one.
  if ((stage <= stage_ && !(stage == Stage::Filter && stage_ == stage)) || is_per_event()) start_anew();
  stage_ = stage;
  query_.offset = node;
  return std::get<ast::Select>(query_.body);
}

ast::Query& QueryBlock::query_for(Stage stage, SourceOffset node) {
  const bool is_of_batches = item_ && item_->window && item_->window->closes() && stage != Stage::Emit;
  if (is_per_event() && stage != Stage::With && !is_of_batches) start_anew();
  if (stage <= stage_) *this = QueryBlock(decltype(ast::Query::body)(std::move(*this).finish()), node);
  stage_ = stage;
  return query_;
}

void QueryBlock::set_per_event(SourceOffset node) {
  auto& select = std::get<ast::Select>(query_.body);
  if (!item_ || !has_events(*item_) || select.window || select.qualify ||
      (select.where && !std::holds_alternative<ast::ObjectName>(item_->source)))
    throw invalid("a node that is \"per_event\" reads a scan, a join of two, or a pattern", node);
  select.is_siddhi = true;
}

ast::FromItem QueryBlock::finish_item() && {
  if (stage_ > Stage::Window) start_anew();
  refuse_passive_sides(*item_);
  return std::move(*item_);
}

ast::QueryPtr QueryBlock::finish() && {
  if (auto* select = std::get_if<ast::Select>(&query_.body)) {
    if (item_ && !select->is_siddhi) refuse_passive_sides(*item_);
    if (item_) select->from = parsing::make_from(std::move(*item_));
    if (select->items.empty()) select->items = {{parsing::make_leaf(ast::ExprKind::Star, "", query_.offset)}};
  }
  return parsing::make_query(std::move(query_));
}

}  // namespace weir::plan_json
