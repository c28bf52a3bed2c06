#include "upgrade/plans/definition_text.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "common/strings.h"
#include "parser/parser.h"
#include "planner/pg_catalog/relations.h"
#include "planner/planner.h"

namespace weir::format1 {
namespace {

// Walks a statement, and notes the edits that its text needs.
class Restater {
 public:
  Restater(const std::string& text, const IsUsersName& is_users_name, const Functions& functions)
      : text_(text), is_users_name_(is_users_name), functions_(functions) {}

  void visit(const ast::Statement& statement) {
    if (const auto* function = std::get_if<ast::CreateFunction>(&statement.body)) visit(function->body);
    const auto* create = std::get_if<ast::Create>(&statement.body);
    if (!create) return;
    for (const ast::ColumnDefinition& column : create->columns)
      visit_each({column.default_value, column.computed});
    visit(create->query);
  }

  std::string result() const {
    std::string text = text_;
    for (const auto& [offset, edit] : edits_) text.replace(offset, edit.removed, edit.inserted);
    return text;
  }

 private:
  struct Edit {
    size_t removed = 0;
    std::string inserted;
  };

  void visit(const ast::QueryPtr& query) {
    if (!query) return;
    const std::set<std::string> outer_tables = common_tables_;
    std::set<std::string> outer_relations = std::exchange(relations_, {});
    for (const ast::CommonTable& table : query->with) {
      visit(table.query);
      common_tables_.insert(table.name.text);
    }
    std::visit([&](const auto& body) { visit(body); }, query->body);
    for (const ast::OrderItem& item : query->order_by) visit(item.expr);
    visit_each({query->limit, query->skip});
    common_tables_ = outer_tables;
    relations_ = std::move(outer_relations);
  }

  void visit(const ast::Select& select) {
    visit(select.from);
    visit(select.window);
    for (const ast::SelectItem& item : select.items) visit(item.expr);
    for (const ast::SelectItem& item : select.group_by) visit(item.expr);
    visit_each(select.distinct_on);
    visit_each({select.where, select.having, select.qualify});
  }

  void visit(const ast::SetOperation& operation) {
    visit(operation.left);
    visit(operation.right);
  }

  void visit(const ast::Values& values) {
    for (const std::vector<ast::ExprPtr>& row : values.rows) visit_each(row);
  }

  void visit(const ast::ToStream& stream) { visit(stream.relation); }

  void visit(const ast::FromPtr& item) {
    if (!item) return;
    std::set<std::string> beside = std::exchange(relations_, {});
    std::visit([&](const auto& source) { visit(source); }, item->source);
    if (!item->alias.text.empty()) relations_ = {item->alias.text};
    relations_.merge(beside);
    if (std::holds_alternative<ast::Join>(item->source) && !item->column_aliases.empty())
      remove_column_aliases(*item);
    visit(item->filter);
    visit(item->window);
  }

  void visit(const ast::ObjectName& name) {
    relations_.insert(name.name);
    if (name.schema.empty() && !common_tables_.contains(name.name) && pg::find_relation("", name.name) &&
        is_users_name_(name.name))
      qualify(name.name, name.offset);
  }

  void visit(const ast::Join& join) {
    visit(join.left);
    visit(join.right);
    visit(join.on);
  }

  void visit(const ast::TableCall& call) {
    relations_.insert(call.name.text);
    qualify_if_hidden(call.name.text, call.name.offset);
    visit_each(call.args);
  }

  void visit(const ast::Pattern& pattern) {
    for (const ast::Pattern::Step& step : pattern.steps) {
      for (const ast::Pattern::Event& event : step.events) {
        visit(event.stream);
        relations_.insert(event.alias.text);
        visit(event.filter);
      }
    }
    for (const ast::Pattern::Key& key : pattern.partition_by) visit(key.expr);
  }

  void visit(const std::optional<ast::Window>& window) {
    if (!window) return;
    visit_each(window->partition_by);
    visit_each({window->size, window->slide, window->where});
  }

  void visit(const ast::ExprPtr& expr) {
    if (!expr) return;
    if (expr->kind == ast::ExprKind::Call) {
      qualify_if_hidden(expr->text, expr->offset);
      if (expr->args.size() == 1 && expr->args[0]->kind == ast::ExprKind::Star)
        unqualify_star(*expr->args[0]);
    }
    visit_each(expr->args);
    visit(expr->filter);
    visit(expr->query);
    for (const ast::OrderItem& item : expr->order_by) visit(item.expr);
    if (!expr->over) return;
    visit_each(expr->over->partition_by);
    for (const ast::OrderItem& item : expr->over->order_by) visit(item.expr);
  }

  void visit_each(const std::vector<ast::ExprPtr>& exprs) {
    for (const ast::ExprPtr& expr : exprs) visit(expr);
  }

  void qualify_if_hidden(const std::string& function, SourceOffset offset) {
    if (is_users_name_(function_name(function)) && is_built_in(functions_, function))
      qualify(function, offset);
  }

  void qualify(const std::string& name, SourceOffset offset) {
    const std::string written =
        offset < text_.size() ? ascii_lower(text_.substr(offset, name.size() + 1)) : "";
    const bool is_keyword = name == "and" || name == "or";
    if (written != '"' + name && (is_keyword || !written.starts_with(name))) throw cannot_restate(name);
    edits_[offset] = {.inserted = "public."};
  }

  void unqualify_star(const ast::Expr& star) {
    if (star.qualifier.empty() || relations_.contains(star.qualifier)) return;
    const size_t end = find_outside_quotes('*', star.offset, star.qualifier);
    edits_[star.offset] = {.removed = end - star.offset};
  }

  void remove_column_aliases(const ast::FromItem& item) {
    const size_t first = find_outside_quotes('(', item.alias.offset, item.alias.text);
    const size_t last = find_outside_quotes(')', item.column_aliases.back().offset, item.alias.text);
    edits_[first] = {.removed = last + 1 - first};
  }

  size_t find_outside_quotes(char wanted, size_t offset, const std::string& subject) const {
    for (bool is_quoted = false; offset < text_.size(); ++offset) {
      is_quoted ^= text_[offset] == '"';
      if (!is_quoted && text_[offset] == wanted) return offset;
    }
    throw cannot_restate(subject);
  }

  static SqlError cannot_restate(const std::string& name) {
    return SqlError(sqlstate::kNotInPrerequisiteState, "\"{}\" means something else than it did in Weir 0.1",
                    name)
        .with_hint("Make the query again with CREATE OR REPLACE.");
  }

  const std::string& text_;
  const IsUsersName& is_users_name_;
  const Functions& functions_;
  std::set<std::string> common_tables_;
  std::set<std::string> relations_;               // of the query block in hand
  std::map<size_t, Edit, std::greater<>> edits_;  // the last comes first, so that no edit moves another
};

}  // namespace

std::string restate_definition(const std::string& definition, const IsUsersName& is_users_name,
                               const Functions& functions) {
  Restater restater(definition, is_users_name, functions);
  restater.visit(parse_sql(definition).at(0));
  return restater.result();
}

}  // namespace weir::format1
