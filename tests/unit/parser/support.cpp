#include "tests/unit/parser/support.h"

#include "common/strings.h"

namespace weir::test {
namespace {

std::string show(const ast::FromPtr& item);
using test::show;

std::string show(const ast::Name& name) { return name.text; }
std::string show(const ast::ObjectName& name) {
  return name.schema.empty() ? name.name : name.schema + "." + name.name;
}
std::string show_alias(const ast::Name& alias) { return alias.text.empty() ? "" : " as " + alias.text; }
std::string show(const ast::SelectItem& item) { return show(item.expr) + show_alias(item.alias); }
std::string show(const ast::CommonTable& table) { return table.name.text + " " + show(table.query); }
std::string show(const Option& option) { return option.name + "=" + option.value; }

std::string show(const ast::OrderItem& item) {
  return show(item.expr) + (item.descending ? " desc" : "") + (item.nulls_first ? " nulls first" : "");
}

template <class Item>
std::string list(const std::vector<Item>& items) {
  std::vector<std::string> parts;
  for (const Item& item : items) parts.push_back(show(item));
  return join(parts, ", ");
}

template <class Item>
std::string clause(const std::string& word, const std::vector<Item>& items) {
  return items.empty() ? "" : " " + word + " " + list(items);
}

template <class Node>
std::string clause(const std::string& word, const std::shared_ptr<Node>& node) {
  return node ? " " + word + " " + show(node) : "";
}

template <class Enum>
std::string word_for(Enum value, const std::vector<std::string>& words) {
  return words.at(static_cast<size_t>(value));
}

std::string show(const ast::Join& join) {
  return fmt::format("({} {}{} {}{}{})", show(join.left), join.natural ? "natural " : "",
                     word_for(join.kind, {"join", "left", "right", "full"}), show(join.right),
                     clause("on", join.on), clause("using", join.using_columns));
}

std::string show(const ast::TableCall& call) { return call.name.text + "(" + list(call.args) + ")"; }

std::string show(const std::optional<ast::Window>& window) {
  if (!window) return "";
  return "[" +
         word_for(window->kind, {"rows", "recent", "range", "now", "unbounded", "hop", "session", "count"}) +
         clause("of", window->size) + clause("slide", window->slide) + clause("shift", window->shift) +
         (window->time_zone ? " zone " + window->time_zone->text : "") + (window->fill ? " fill" : "") +
         clause("by", window->partition_by) + clause("where", window->where) + "]";
}

std::string show(const ast::FrameBound& bound) {
  return word_for(bound.kind, {"first", "-", "current", "+", "last"}) +
         (bound.distance ? show(bound.distance) : "");
}

std::string show(const ast::OverPtr& over) {
  if (!over) return "";
  return fmt::format(" over({} {}..{}{}{})", over->is_range ? "range" : "rows", show(over->start),
                     show(over->end), clause("by", over->partition_by), clause("order", over->order_by));
}

std::string show(const std::optional<ast::Emit>& emit) {
  if (!emit) return "";
  return " emit" + clause(emit->every_counts_rows ? "rows" : "every", emit->every) +
         clause("lateness", emit->lateness) +
         (emit->mode ? word_for(*emit->mode, {" retracting", " accumulating", " discarding"}) : "");
}

std::string show(const ast::Pattern& pattern) { return fmt::format("pattern of {}", pattern.steps.size()); }

std::string show(const ast::FromPtr& item) {
  std::string text = std::visit([](const auto& source) { return show(source); }, item->source);
  return text + show(item->window) + show_alias(item->alias) + clause("naming", item->column_aliases);
}

std::string show(const ast::Select& select) {
  return (select.distinct ? "distinct " : "") + list(select.items) +
         clause("distinct on", select.distinct_on) + clause("from", select.from) +
         (select.window ? " window" : "") + show(select.window) + clause("where", select.where) +
         clause("group", select.group_by) + clause("having", select.having) +
         clause("qualify", select.qualify);
}

std::string show(const ast::SetOperation& operation) {
  return show(operation.left) + word_for(operation.kind, {" union ", " intersect ", " except "}) +
         (operation.all ? "all " : "") + show(operation.right);
}

std::string show(const ast::Values& values) {
  std::string text = "values";
  for (const auto& row : values.rows) text += " (" + list(row) + ")";
  return text;
}

std::string show(const ast::ToStream& stream) {
  return word_for(stream.kind, {"istream", "dstream", "rstream"}) + show(stream.relation);
}

}  // namespace

std::string show(const ast::ExprPtr& expr) {
  using enum ast::ExprKind;
  const std::string qualifier = expr->qualifier.empty() ? "" : expr->qualifier + ".";
  const std::string args = list(expr->args);
  switch (expr->kind) {
    case Null: return "null";
    case Default: return "default";
    case String: return "'" + expr->text + "'";
    case Parameter: return "$" + expr->text;
    case Star: return qualifier + "*";
    case Call:
      return expr->text + (expr->distinct ? "(distinct " : "(") + args + clause("filter", expr->filter) +
             clause("order", expr->order_by) + ")" + show(expr->over);
    case Cast: return args + "::" + expr->type.name();
    case TryCast: return args + "::?" + expr->type.name();
    case Case: return "case(" + args + ")";
    case InList: return "in(" + args + ")";
    case Subquery: return show(expr->query);
    case Exists: return "exists" + show(expr->query);
    case InSubquery: return args + " in " + show(expr->query);
    default: return qualifier + expr->text;
  }
}

std::string show(const ast::QueryPtr& query) {
  return "{" + std::visit([](const auto& body) { return show(body); }, query->body) +
         clause("with", query->with) + clause("order", query->order_by) + clause("limit", query->limit) +
         clause("skip", query->skip) + show(query->emit) + "}";
}

std::string show(const std::vector<Option>& options) { return list(options); }

std::string shown_query(const std::string& sql) { return show(parse_as<ast::QueryPtr>(sql)); }

std::string shown_expr(const std::string& sql) {
  return list(std::get<ast::Select>(parse_as<ast::QueryPtr>("SELECT " + sql)->body).items);
}

SqlError error_of(const std::string& sql) {
  try {
    parse_sql(sql);
  } catch (const SqlError& error) {
    return error;
  }
  return {"none", "parsed"};
}

std::string repeat(const std::string& text, size_t times) {
  std::string result;
  for (size_t i = 0; i < times; ++i) result += text;
  return result;
}

}  // namespace weir::test
