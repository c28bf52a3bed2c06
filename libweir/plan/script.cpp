#include "libweir/plan/script.h"

#include <algorithm>

#include "common/options/secrets.h"
#include "common/strings.h"
#include "connectors/formats/record.h"
#include "executor/state/key_table.h"
#include "libweir/runtime/push_dataflow.h"
#include "parser/parser.h"
#include "parser/plans/plans.h"

namespace weir::embedded {
namespace {

// No object is put there, since a script's own all last as long as the script.
constexpr ObjectId kTemporarySchema = Catalog::kFirstUserId;

class TableKeys final : public TakenKeys {
 public:
  explicit TableKeys(const Source& table)
      : key_(key_of(table.info->primary_key)), has_key_(!table.info->primary_key.empty()) {
    for (const Rows& rows : table.contents) find_duplicates(rows);
  }

  // Also records the keys of the rows that are not duplicates.
  Selection find_duplicates(const Rows& rows) const override {
    if (!has_key_) return {};
    Selection added;
    keys_.find_or_add(Keys(rows, key_), &added);
    Selection duplicates;
    std::ranges::set_difference(row_range(0, rows.count), added, std::back_inserter(duplicates));
    return duplicates;
  }

 private:
  KeyLayout key_;
  bool has_key_;
  mutable KeyTable keys_;
};

void check_runs_nothing(const ast::Create& create) {
  if (!create.query) return;
  if (create.kind == ObjectKind::Table) {
    throw SqlError(sqlstate::kNotSupported, "CREATE TABLE AS needs a server")
        .with_hint("Use CREATE VIEW, or declare the table and INSERT its rows as VALUES.");
  }
  if (!create.watermark && create.options.empty()) return;
  throw SqlError(sqlstate::kNotSupported, "{} \"{}\" cannot have {} here", kind_name(create.kind),
                 create.name.name, create.watermark ? "a WATERMARK of its own" : "options")
      .with_hint(
          "It becomes part of each query that reads it. Write its rows to a Kafka topic, and declare that "
          "as the stream of a second job.");
}

}  // namespace

class Script::Planning {
 public:
  Planning(const Script& script, const TimeZone& zone, std::vector<std::string> search_path)
      : functions_({zone, static_cast<uint64_t>(script.now_)}),
        names_(script.catalog_, std::move(search_path), kTemporarySchema),
        context{.catalog = names_,
                .functions = functions_,
                .parameters = no_parameters_,
                .zone = zone,
                .now = script.now_,
                .setting = [](const std::string& name) -> std::string {
                  if (name == "is_superuser") return "on";
                  throw SqlError(sqlstate::kNotSupported,
                                 "there is no session here, and so no setting \"{}\"", name);
                },
                .check_read = [](const ObjectInfo&) {}} {}
  explicit Planning(const Script& script) : Planning(script, script.zone_, script.search_path_) {}

  std::string as_json(const ast::Create& create) const {
    return write_plan(
        create, [&](const std::string& name) { return !functions_.aggregate(name).empty(); }, "");
  }

 private:
  FunctionLibrary functions_;
  Names names_;
  Parameters no_parameters_;

 public:
  PlanContext context;
};

Script::Script(std::string_view sql, int64_t now) : now_(now) {
  for (const ast::Statement& statement : parse_sql(sql)) run(statement);
}

const Source& Script::source(const std::string& name) const {
  if (const auto found = sources_.find(name); found != sources_.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [known, source] : sources_) names.push_back(known);
  throw SqlError(sqlstate::kUndefinedTable, "no stream or table \"{}\" takes input", name)
      .with_hint(suggest(name, names));
}

plan::Plan Script::plan(const ScriptQuery& query, OptionReader& options, const Planner& planner) const {
  Planning planning(*this, query.zone, query.search_path);
  return planner(planning.context, query.definition, options);
}

std::string Script::essence(const ScriptQuery& query, const plan::Plan& plan) const {
  const Planning planning(*this, query.zone, query.search_path);
  std::string text = planning.as_json(query.definition) + query.zone.name();
  for (const InfoPtr& object : plan.dependencies) {
    if (object->kind == ObjectKind::Function) {
      text += object->definition;
    } else if (object->has_query) {
      text += planning.as_json(object->create());
    } else {
      for (const ColumnInfo& column : object->columns) text += column.name + ' ' + column.type.name() + ',';
    }
  }
  return text;
}

Definer Script::definer_for(Planning& planning) {
  return {.context = planning.context,
          .catalog = catalog_,
          .owner = std::string(kFirstRole),
          .now = now_,
          .new_id = [this] { return ++last_id_; },
          .notify = [](const Notice&) {},
          .check_owner = [](const ObjectInfo&) {},
          .check_create = [](const ObjectInfo&) {}};
}

void Script::run(const ast::Statement& statement) {
  const auto* set = std::get_if<ast::Set>(&statement.body);
  if (const auto* definition = std::get_if<ast::Create>(&statement.body)) {
    try {
      create(*definition, statement.text);
    } catch (SqlError& error) {
      throw std::move(error).at(definition->name.offset);
    }
  } else if (const auto* query = std::get_if<ast::QueryPtr>(&statement.body)) {
    queries_.push_back(
        {{.kind = ObjectKind::Sink, .name = {.name = "query", .offset = (*query)->offset}, .query = *query},
         zone_,
         search_path_});
  } else if (const auto* rows = std::get_if<ast::Insert>(&statement.body)) {
    insert(*rows);
  } else if (!(set ? apply_setting(*set) : define_other(statement))) {
    throw SqlError(sqlstate::kNotSupported, "this statement needs a server")
        .at(statement.offset)
        .with_hint(
            "Here a script holds CREATE, COMMENT, SET TIME ZONE, SET search_path, and INSERT ... VALUES into "
            "tables, which never change after that.");
  }
}

bool Script::apply_setting(const ast::Set& set) {
  if (set.name.text == "timezone") {
    zone_ = set.value ? TimeZone::named(*set.value) : TimeZone();
  } else if (set.name.text == "search_path") {
    search_path_ = parse_search_path(set.value.value_or(std::string(kPublicSchemaName)), kFirstRole);
  } else {
    return false;
  }
  return true;
}

bool Script::define_other(const ast::Statement& statement) {
  Planning planning(*this);
  Definer definer = definer_for(planning);
  if (const auto* function = std::get_if<ast::CreateFunction>(&statement.body)) {
    const ast::ObjectName& name = function->name;
    if (claim_name({name.schema, function_name(name.name), name.offset}, function->if_not_exists))
      define(definer, *function, statement.text);
  } else if (const auto* schema = std::get_if<ast::CreateSchema>(&statement.body)) {
    define(definer, *schema);
  } else if (const auto* remark = std::get_if<ast::Comment>(&statement.body)) {
    comment(definer, *remark);
  } else {
    return false;
  }
  return true;
}

// Nothing is replaced, since the queries are planned only when the whole script has been read.
bool Script::claim_name(const ast::ObjectName& name, bool if_not_exists) const {
  const ObjectId schema = Names(catalog_, search_path_, kTemporarySchema).schema_for(name, false);
  const auto names_it = [&](const ScriptQuery& query) { return query.definition.name.name == name.name; };
  if (!catalog_.find(schema, name.name) && std::ranges::none_of(queries_, names_it)) return true;
  if (if_not_exists) return false;
  throw SqlError(sqlstate::kDuplicateTable, "\"{}\" already exists", catalog_.shown_name(schema, name.name))
      .at(name.offset)
      .with_hint("Choose another name.");
}

void Script::create(ast::Create create, const std::string& text) {
  if (!claim_name(create.name, create.if_not_exists)) return;
  if (create.kind == ObjectKind::Sink) return queries_.push_back({std::move(create), zone_, search_path_});
  check_runs_nothing(create);
  create.is_temporary = false;
  Planning planning(*this);
  Definer definer = definer_for(planning);
  OptionReader options(with_variables(create.options));
  ObjectInfo info = define(definer, create, text, options).value().info;
  if (info.has_query) {
    info.kind = ObjectKind::View;
    info.details = {};
    catalog_.put(std::move(info));
    return;
  }
  info.has_connector = std::ranges::count(create.options, "connector", &Option::name) > 0;
  // Only a watermark that comes with the rows moves time here.
  info.follows_server_clock = !info.is_stream;
  const InfoPtr object = catalog_.put(std::move(info));
  const auto [source, is_new] = sources_.try_emplace(object->name, object, planning.context, options);
  if (!is_new) throw SqlError(sqlstate::kDuplicateTable, "\"{}\" already exists", object->name);
  source->second.written_options = with_variables(create.options);
}

void Script::insert(const ast::Insert& insert) {
  Planning planning(*this);
  const WritePlan write = plan_write(planning.context, insert);
  if (write.target->is_stream || !write.rows.inputs.empty() || insert.on_conflict || !queries_.empty()) {
    throw SqlError(sqlstate::kNotSupported, "this INSERT would change \"{}\" while a query runs",
                   write.target->name)
        .at(insert.target.offset)
        .with_hint("Here INSERT only gives a table its first rows: as plain VALUES, before any query.");
  }
  Source& table = sources_.at(write.target->name);
  const Rows rows = evaluate(write.rows, {}, {zone_, static_cast<uint64_t>(now_)});
  Intake::check(table, rows, now_);
  if (const Selection duplicates = TableKeys(table).find_duplicates(rows); !duplicates.empty())
    throw duplicate_key(*table.info, rows, duplicates[0]).at(insert.target.offset);
  table.contents.push_back(rows);
}

size_t Script::load_table(const std::string& name, std::string_view data) {
  if (source(name).info->is_stream)
    throw SqlError(sqlstate::kWrongObjectType, "\"{}\" is a stream", name)
        .with_hint("Push its rows into a task.");
  Source& table = sources_.at(name);
  Intake intake(table, table.completion, target_ordinals(*table.info, {}), {table.info->zone});
  const TableKeys keys(table);
  std::vector<Rows> contents = table.contents;
  size_t rejected = 0;
  try {
    for (Decoded& decoded : table.decode({.data = data}, {})) {
      Screened screened = intake.screen(std::move(decoded), now_, &keys);
      rejected += screened.refusals.size();
      contents.push_back(table.good_rows_of(screened));
    }
  } catch (SqlError& error) {
    name_origin(error, fmt::format("table \"{}\"", name));
    throw;
  }
  table.contents = std::move(contents);
  return rejected;
}

std::vector<Option> with_variables(std::vector<Option> options) {
  const bool has_format = std::ranges::count(options, "format", &Option::name) > 0;
  for (const Option& option : options) {
    const bool is_address = option.name == "brokers" || option.name == "topic" ||
                            option.name.starts_with("kafka.") || (option.name == "path" && has_format);
    if (option.variable.empty() || is_address) continue;
    throw SqlError(sqlstate::kNotSupported, "option \"{}\" cannot come from env() here", option.name)
        .at(option.offset)
        .with_hint("Only brokers, topic and kafka.* can; and path, if format is given too.");
  }
  const Secrets revealed(options);
  return options;
}

}  // namespace weir::embedded
