#include "libweir/script.h"

#include <algorithm>

#include "common/options/secrets.h"
#include "common/strings.h"
#include "connectors/formats/record.h"
#include "executor/state/key_table.h"
#include "libweir/flow.h"
#include "parser/parser.h"
#include "parser/plans/plans.h"
#include "planner/result.h"

namespace weir::embedded {
namespace {

class TableKeys final : public TakenKeys {
 public:
  explicit TableKeys(const Source& table)
      : key_(key_of(table.info->primary_key)), has_key_(!table.info->primary_key.empty()) {
    for (const Rows& rows : table.contents) find_duplicates(rows);
  }

  // It takes the keys of the others.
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

}  // namespace

class Script::Planning {
 public:
  Planning(const Script& script, const TimeZone& zone)
      : functions_({zone, static_cast<uint64_t>(script.now_)}),
        context{.catalog = script,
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

  plan::Plan plan(const ast::Create& create, OptionReader& options) {
    return plan_definition(context, create, options);
  }

  std::string as_json(const ast::Create& create) const {
    return write_plan(
        create, [&](const std::string& name) { return !functions_.aggregate(name).empty(); }, "");
  }

 private:
  FunctionLibrary functions_;
  Parameters no_parameters_;

 public:
  PlanContext context;
};

Script::Script(std::string_view sql, int64_t now) : now_(now) {
  for (const ast::Statement& statement : parse_sql(sql)) run(statement);
}

std::shared_ptr<const ObjectInfo> Script::find(const std::string& name) const {
  const auto found = objects_.find(name);
  return found == objects_.end() ? nullptr : found->second;
}

std::vector<std::string> Script::names() const {
  std::vector<std::string> all;
  for (const auto& [name, object] : objects_) all.push_back(name);
  return all;
}

const Source& Script::source(const std::string& name) const {
  if (const auto found = sources_.find(name); found != sources_.end()) return found->second;
  throw SqlError(sqlstate::kUndefinedTable, "no stream or table \"{}\" takes input", name)
      .with_hint(suggest(name, names()));
}

plan::Plan Script::plan(const ScriptQuery& query, OptionReader& options) const {
  return Planning(*this, query.zone).plan(query.definition, options);
}

std::string Script::essence(const ScriptQuery& query, const plan::Plan& plan) const {
  Planning planning(*this, query.zone);
  std::string text = planning.as_json(query.definition) + query.zone.name();
  for (const auto& object : plan.dependencies) text += object->definition;
  return text;
}

void Script::run(const ast::Statement& statement) {
  const auto* set = std::get_if<ast::Set>(&statement.body);
  if (const auto* definition = std::get_if<ast::Create>(&statement.body)) {
    try {
      create(*definition);
    } catch (SqlError& error) {
      definition->plan.locate(error);
      throw std::move(error).at(definition->name.offset);
    }
  } else if (const auto* function = std::get_if<ast::CreateFunction>(&statement.body)) {
    create_function(*function, statement.text);
  } else if (const auto* query = std::get_if<ast::QueryPtr>(&statement.body)) {
    queries_.push_back(
        {{.kind = ObjectKind::Sink, .name = {.name = "query", .offset = (*query)->offset}, .query = *query},
         zone_});
  } else if (const auto* rows = std::get_if<ast::Insert>(&statement.body)) {
    insert(*rows);
  } else if (set && set->name.text == "timezone") {
    zone_ = set->value ? TimeZone::named(*set->value) : TimeZone();
  } else {
    throw SqlError(sqlstate::kNotSupported, "this statement needs a server")
        .at(statement.offset)
        .with_hint(
            "Here a script holds CREATE, SET TIME ZONE, and INSERT ... VALUES into tables, which never "
            "change after that.");
  }
}

bool Script::claim_name(const std::string& name, const ast::ObjectName& written, bool if_not_exists) {
  const auto names_it = [&](const ScriptQuery& query) { return query.definition.name.name == name; };
  if (!objects_.contains(name) && std::ranges::none_of(queries_, names_it)) return true;
  if (if_not_exists) return false;
  throw SqlError(sqlstate::kDuplicateTable, "\"{}\" already exists", name)
      .at(written.offset)
      .with_hint("Choose another name.");
}

void Script::create(const ast::Create& create) {
  if (!claim_name(catalog_name(create.name), create.name, create.if_not_exists)) return;
  if (create.kind == ObjectKind::Sink) return queries_.push_back({create, zone_});
  if (create.query) return create_view(create);

  Planning planning(*this, zone_);
  ObjectInfo info = plan_base_object(planning.context, create);
  info.id = objects_.size() + 1;
  info.zone = zone_;
  info.has_connector = std::ranges::count(create.options, "connector", &Option::name) > 0;
  // Only a watermark that comes with the rows moves time here.
  info.follows_server_clock = !info.is_stream;
  for (const ColumnInfo& column : info.columns)
    info.definition += column.name + ' ' + column.type.name() + ',';
  OptionReader options(with_variables(create.options));
  const std::string name = info.name;
  Source& source = sources_.try_emplace(name, std::move(info), planning.context, options).first->second;
  source.written_options = with_variables(create.options);
  objects_[name] = source.info;
}

void Script::create_view(const ast::Create& create) {
  if (create.watermark || !create.options.empty()) {
    throw SqlError(sqlstate::kNotSupported, "{} \"{}\" cannot have {} here", kind_name(create.kind),
                   create.name.name, create.watermark ? "a WATERMARK of its own" : "options")
        .with_hint(
            "It becomes part of each query that reads it. Write its rows to a Kafka topic, and declare that "
            "as the stream of a second job.");
  }
  Planning planning(*this, zone_);
  const QueryMode mode = create.kind == ObjectKind::View ? QueryMode::OneShot : QueryMode::Continuous;
  ObjectInfo view = describe_result(create, plan_query(planning.context, *create.query, mode));
  view.kind = ObjectKind::View;
  view.zone = zone_;
  view.definition = planning.as_json(create);
  const std::string name = view.name;
  objects_[name] = std::make_shared<const ObjectInfo>(std::move(view));
}

void Script::create_function(const ast::CreateFunction& create, const std::string& text) {
  const std::string name = function_name(catalog_name(create.name));
  if (!claim_name(name, create.name, create.if_not_exists)) return;
  Planning planning(*this, zone_);
  std::vector<std::string> dependencies;
  ObjectInfo function = plan_function(planning.context, create, dependencies);
  function.definition = text;
  objects_[name] = std::make_shared<const ObjectInfo>(std::move(function));
}

void Script::insert(const ast::Insert& insert) {
  Planning planning(*this, zone_);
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
