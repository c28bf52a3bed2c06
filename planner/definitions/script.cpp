#include "planner/definitions/script.h"

#include <algorithm>

#include "common/strings.h"
#include "common/text/identifiers.h"
#include "parser/parser.h"
#include "planner/definitions/planning.h"
#include "planner/definitions/query_text.h"
#include "planner/result.h"

namespace weir {
namespace definitions {
namespace {

// Before the renames that a connector does not follow.
const std::string& declared_name(const ColumnInfo& column) {
  return column.source_name.empty() ? column.name : column.source_name;
}

std::string interval_text(int64_t micros) {
  constexpr std::pair<std::string_view, int64_t> kUnits[] = {
      {"HOUR", 3'600'000'000}, {"MINUTE", 60'000'000}, {"SECOND", 1'000'000}};
  for (const auto& [unit, size] : kUnits) {
    if (micros % size == 0) return fmt::format("INTERVAL '{}' {}", micros / size, unit);
  }
  return fmt::format("INTERVAL '{} microseconds'", micros);
}

std::string options_text(const std::vector<Option>& options) {
  std::vector<std::string> items;
  for (const Option& option : options) {
    const bool is_bare = option.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_.") == std::string::npos;
    items.push_back(
        fmt::format("{} = {}", is_bare ? option.name : quote_literal(option.name), value_as_written(option)));
  }
  return join(items, ", ");
}

std::string set_zone_text(const TimeZone& zone) { return "SET TIME ZONE " + quote_literal(zone.name()); }

// Writes the parts of a definition that need no planning.
class DeclarationWriter {
 public:
  DeclarationWriter(const Names& names, const Functions& functions, const ObjectInfo& object)
      : names_(names), functions_(functions), object_(object) {}

  std::string kind() const { return ascii_upper(kind_name(object_.kind)); }

  std::string name() const {
    return is_created_by({"", bare_name(object_)}) &&
                   (finds(names_, functions_, {"", object_.own_name}, object_) ||
                    !names_.catalog().find(object_.id))
               ? quote_name_if_needed(bare_name(object_))
               : qualified_name(names_.catalog(), object_);
  }

  // For the name after CREATE.
  void restate_name(TextEdits& edits, const ast::ObjectName& written) const {
    if (!is_created_by(written)) edits.replace_name_at(written.offset, name());
  }

  std::string expression(const ColumnInfo& column, bool as_declared) const {
    const ColumnExpression* stored = object_.expression_of(column);
    if (!stored) return "";
    TextEdits edits(stored->text);
    visit(*parse_expression(stored->text), [&](const ast::Expr& part) {
      const size_t offset = part.offset - kExpressionStart;
      restate_call(edits, part, offset, stored->functions);
      const auto was = std::ranges::find(stored->columns, part.text, &BoundColumn::name);
      if (part.kind != ast::ExprKind::Column || was == stored->columns.end()) return;
      const ColumnInfo& read = object_.columns[*object_.find_column(was->number)];
      const std::string& name = as_declared ? declared_name(read) : read.name;
      if (name != part.text) edits.replace_name_at(offset, quote_name_if_needed(name));
    });
    return edits.result();
  }

  std::string column(const ColumnInfo& column, const std::string& name) const {
    std::string text = fmt::format("{} {}{}", name, column.type.name(), column.not_null ? " NOT NULL" : "");
    if (object_.expression_of(column))
      text += (column.computed ? " AS " : " DEFAULT ") + expression(column, true);
    return column.metadata.empty() ? text : text + " METADATA FROM " + quote_literal(column.metadata);
  }

  std::string watermark(const std::string& column) const {
    const int64_t delay = object_.watermark_delay;
    const std::string text = fmt::format("WATERMARK FOR {0} AS {0}", quote_name_if_needed(column));
    if (delay == 0) return text;
    return text + " - " + (object_.time.type.is_timestamp() ? interval_text(delay) : std::to_string(delay));
  }

  // Its visible columns, with the dropped ones that its connector's lines still have a place for.
  std::vector<ColumnInfo> all_fields() const {
    std::vector<ColumnInfo> all = object_.dropped_fields;
    std::ranges::copy_if(object_.columns, std::back_inserter(all),
                         [](const ColumnInfo& column) { return !column.hidden; });
    std::ranges::sort(all, {}, &ColumnInfo::number);
    return all;
  }

  // How many of those its CREATE has. ALTER adds the others, since a connector's rows may lack them.
  size_t declared_columns() const {
    const auto is_declared = [](const ColumnInfo& column) { return !column.in_older_rows; };
    return std::max<size_t>(1, std::ranges::count_if(all_fields(), is_declared));
  }

  std::string base_object() const {
    const auto is_as_written = [&](const ColumnInfo& column) {
      const ColumnExpression* stored = object_.expression_of(column);
      return !stored || expression(column, true) == stored->text;
    };
    if (!object_.definition.empty() && !object_.is_altered &&
        std::ranges::all_of(object_.columns, is_as_written)) {
      TextEdits edits(object_.definition);
      restate_name(edits, object_.create().name);
      return edits.result();
    }
    std::vector<std::string> items;
    const std::vector<ColumnInfo> fields = all_fields();
    for (const ColumnInfo& one : std::span(fields).first(declared_columns()))
      items.push_back(column(one, quote_name_if_needed(declared_name(one))));
    std::vector<std::string> key;
    for (const size_t ordinal : object_.primary_key)
      key.push_back(quote_name_if_needed(declared_name(object_.columns[ordinal])));
    if (!key.empty()) items.push_back(fmt::format("PRIMARY KEY ({})", join(key, ", ")));
    if (object_.time_column) items.push_back(watermark(declared_name(object_.columns[*object_.time_column])));
    return fmt::format(
        "CREATE {}{} {} ({}){}", object_.is_temporary ? "TEMPORARY " : "", kind(), name(), join(items, ", "),
        object_.options.empty() ? "" : fmt::format(" WITH ({})", options_text(object_.options)));
  }

  std::string function() const {
    const auto& create = std::get<ast::CreateFunction>(object_.statement().body);
    TextEdits edits(object_.definition);
    restate_name(edits, create.name);
    visit(*create.body,
          [&](const ast::Expr& part) { restate_call(edits, part, part.offset, object_.bindings); });
    return edits.result();
  }

  std::string index() const {
    const auto& create = std::get<ast::CreateIndex>(object_.statement().body);
    const InfoPtr table = names_.catalog().find(object_.dependencies[0].object);
    if (!object_.is_altered && create.name.name == object_.own_name &&
        finds(names_, functions_, create.target, *table))
      return object_.definition;
    std::vector<std::string> items;
    for (const ColumnInfo& one : object_.columns)
      items.push_back(quote_name_if_needed(one.name) +
                      (object_.as<IndexInfo>()->descending[items.size()] ? " DESC" : ""));
    return fmt::format("CREATE INDEX {} ON {} ({})", quote_name_if_needed(object_.own_name),
                       shortest_name(names_, functions_, *table), join(items, ", "));
  }

 private:
  static void visit(const ast::Expr& expr, const std::function<void(const ast::Expr&)>& each) {
    each(expr);
    for (const ast::ExprPtr& arg : expr.args) visit(*arg, each);
  }

  bool is_created_by(const ast::ObjectName& written) const {
    try {
      return written.name == bare_name(object_) &&
             names_.schema_for(written, object_.is_temporary) == object_.schema_id;
    } catch (const SqlError&) {
      return false;
    }
  }

  void restate_call(TextEdits& edits, const ast::Expr& call, size_t offset, const Bindings& bindings) const {
    for (const Binding& binding : bindings) {
      const ast::ObjectName written{binding.schema, binding.name};
      if (call.kind != ast::ExprKind::Call || as_written(written) != function_name(call.text)) continue;
      const InfoPtr called = names_.catalog().find(binding.object);
      if (!finds(names_, functions_, written, *called))
        edits.replace_name_at(offset, shortest_name(names_, functions_, *called));
    }
  }

  const Names& names_;
  const Functions& functions_;
  const ObjectInfo& object_;
};

class ScriptWriter {
 public:
  ScriptWriter(const Names& names, Functions& functions, const ObjectInfo& object)
      : names_(names), functions_(functions), object_(object), parts_(names, functions, object) {
    name_ = parts_.name();
    alter_ = fmt::format("ALTER {} {}", parts_.kind(), name_ == object.own_name ? quote_name(name_) : name_);
  }

  std::string write(const TimeZone& session_zone) && {
    if (object_.has_query) {
      add_query();
    } else if (object_.kind <= ObjectKind::Table) {
      add_base_object();
    } else {
      statements_.push_back(declaration_of(names_, functions_, object_));
    }
    for (const Option& option : object_.altered_options)
      statements_.push_back(fmt::format("{} SET ({})", alter_, options_text({option})));
    add_comments();
    // Its literals, windows and casts mean what they do in the zone in which it was made.
    if (object_.kind <= ObjectKind::Sink &&
        (sets_zone_ || !object_.zone.is_utc() || !session_zone.is_utc())) {
      statements_.insert(statements_.begin(), set_zone_text(object_.zone));
      statements_.emplace_back("RESET TIME ZONE");
    }
    return join(statements_, ";\n");
  }

 private:
  void add_query() {
    const std::optional<TextEdits> restated = restate_query(names_, functions_, object_);
    TextEdits edits = restated.value_or(TextEdits(object_.definition));
    parts_.restate_name(edits, object_.create().name);
    statements_.push_back(
        (restated ? "" : "-- Its query has the names that it was created with, and some have changed.\n") +
        edits.result());
    if (!object_.is_altered || !restated) return;
    Planning planning(names_.catalog(), functions_, object_);
    OptionReader no_options({});
    const plan::Plan plan = planning.plan(object_.create(), no_options);
    std::vector<std::string> first_names;
    for (const ColumnInfo& column : result_columns(object_.create(), plan))
      first_names.push_back(column.name);
    add_renames(std::move(first_names));
    if (const auto* retime = plan.root.as<plan::Retime>(); retime && retime->delay != object_.watermark_delay)
      statements_.push_back(alter_ + " SET " + parts_.watermark(object_.columns[*object_.time_column].name));
  }

  void add_base_object() {
    statements_.push_back(parts_.base_object());
    std::vector<std::string> first_names;
    std::string zone = object_.zone.name();
    const size_t declared = parts_.declared_columns();
    const std::vector<ColumnInfo> fields = parts_.all_fields();
    std::vector<std::string> dropped;
    // As late as possible, since the last column cannot be dropped.
    const auto drop = [&](const std::string& name) {
      if (std::erase(dropped, name) > 0)
        statements_.push_back(alter_ + " DROP COLUMN " + quote_name_if_needed(name));
    };
    for (size_t c = 0; c < fields.size(); ++c) {
      const ColumnInfo& column = fields[c];
      drop(declared_name(column));
      (object_.find_column(column.number) ? first_names : dropped).push_back(declared_name(column));
      if (c < declared) continue;
      if (const ColumnExpression* stored = object_.expression_of(column);
          stored && stored->zone.name() != zone) {
        statements_.push_back(set_zone_text(stored->zone));
        zone = stored->zone.name();
        sets_zone_ = true;
      }
      statements_.push_back(alter_ + " ADD COLUMN " +
                            parts_.column(column, quote_name(declared_name(column))));
    }
    for (const std::string& name : std::vector(dropped)) drop(name);
    add_renames(std::move(first_names));
  }

  // `names` are those that the columns have so far. Two that are to swap theirs need a third.
  void add_renames(std::vector<std::string> names) {
    const auto rename = [&](std::string& name, const std::string& to) {
      statements_.push_back(fmt::format("{} RENAME COLUMN {} TO {}", alter_, quote_name_if_needed(name),
                                        quote_name_if_needed(to)));
      name = to;
    };
    for (size_t c = 0; c < names.size(); ++c) {
      const std::string& wanted = object_.columns[c].name;
      if (names[c] == wanted) continue;
      if (const auto holder = std::ranges::find(names, wanted); holder != names.end()) {
        std::string spare = wanted;
        while (std::ranges::count(names, spare) > 0) spare += '_';
        rename(*holder, spare);
      }
      rename(names[c], wanted);
    }
  }

  void add_comments() {
    if (!object_.comment.empty())
      statements_.push_back(
          fmt::format("COMMENT ON {} {} IS {}", parts_.kind(), name_, quote_literal(object_.comment)));
    for (const ColumnInfo& column : object_.columns) {
      const auto comment = object_.column_comments.find(column.number);
      if (comment == object_.column_comments.end()) continue;
      statements_.push_back(fmt::format("COMMENT ON COLUMN {}.{} IS {}", name_,
                                        quote_name_if_needed(column.name), quote_literal(comment->second)));
    }
  }

  const Names& names_;
  Functions& functions_;
  const ObjectInfo& object_;
  DeclarationWriter parts_;
  std::string name_;
  std::string alter_;  // the first words of an ALTER of it
  std::vector<std::string> statements_;
  bool sets_zone_ = false;
};

}  // namespace
}  // namespace definitions

std::string script_of(const Names& names, Functions& functions, const ObjectInfo& object,
                      const TimeZone& zone) {
  return definitions::ScriptWriter(names, functions, object).write(zone);
}

std::string declaration_of(const Names& names, const Functions& functions, const ObjectInfo& object) {
  const definitions::DeclarationWriter writer(names, functions, object);
  switch (object.kind) {
    case ObjectKind::Function: return writer.function();
    case ObjectKind::Index: return writer.index();
    case ObjectKind::Schema: return "CREATE SCHEMA " + quote_name_if_needed(object.own_name);
    default: return writer.base_object();
  }
}

std::string query_text_of(const Names& names, Functions& functions, const ObjectInfo& object) {
  const std::string& written = object.create().query_text;
  const std::optional<definitions::TextEdits> edits = definitions::restate_query(names, functions, object);
  if (!edits || written.empty()) return written;
  return std::get<ast::Create>(parse_sql(edits->result()).at(0).body).query_text;
}

std::string expression_text_of(const Names& names, const Functions& functions, const ObjectInfo& object,
                               const ColumnInfo& column) {
  return definitions::DeclarationWriter(names, functions, object).expression(column, false);
}

}  // namespace weir
