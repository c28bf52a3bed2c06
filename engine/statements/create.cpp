#include <algorithm>

#include "common/strings.h"
#include "engine/runtime/intake.h"
#include "engine/runtime/output_sink.h"
#include "engine/runtime/query.h"
#include "engine/runtime/source_readers.h"
#include "engine/statements/execution.h"

// CREATE. It takes effect at once, whatever becomes of the transaction.
namespace weir {
namespace {

constexpr Retention kKeepNothing{.micros = 0};

Retention read_retention(OptionReader& options, Retention retention, const Database& database) {
  if (const auto micros = options.duration_micros("retention"))
    retention = {*micros, database.default_retention().bytes};
  retention.bytes = options.byte_size("retention_bytes").value_or(retention.bytes);
  return retention;
}

StreamTime::Options read_time_options(OptionReader& options, const ObjectInfo& stream) {
  StreamTime::Options time{.idle_timeout_micros = options.duration_micros("idle_timeout")};
  const std::optional<int64_t> max_future = options.duration_micros("max_future");
  if (stream.time_column && stream.time.type.is_timestamp()) {
    // A TIMESTAMP's zone is unknown, so it may be ahead by most of a day and still be right.
    time.max_future_micros = max_future.value_or(
        stream.time.type.id == TypeId::Timestamp ? kMicrosPerDay : 600 * kMicrosPerSecond);
  } else if (max_future || time.idle_timeout_micros) {
    throw options.invalid(
        max_future ? "max_future" : "idle_timeout",
        "It compares event time with the clock, so it needs a WATERMARK on a timestamp column.");
  }
  return time;
}

void start_definition(Execution& execution, const std::string& tag) {
  execution.session.check_writable(tag);
  execution.session.commit_implicit_writes();
  // A definition must stand by itself, so it takes no parameters.
  execution.parameters = {};
}

void refuse_system_schema(const std::string& name, SourceOffset offset) {
  if (!name.starts_with("weir.")) return;
  throw SqlError(sqlstate::kInsufficientPrivilege, "the schema \"weir\" is the server's own")
      .at(offset)
      .with_hint("Leave the schema out.");
}

void check_name_is_free(const Database& database, const ast::Create& create, const std::string& name) {
  refuse_system_schema(name, create.name.offset);
  const auto existing = database.find(name);
  if (!existing ||
      (create.or_replace && create.kind == ObjectKind::View && existing->kind == ObjectKind::View))
    return;
  std::string hint =
      fmt::format("DROP {} {} first, or choose another name.", ascii_upper(kind_name(existing->kind)), name);
  if (const auto* select = create.query ? std::get_if<ast::Select>(&create.query->body) : nullptr;
      select && select->is_siddhi)
    hint =
        "`insert into` creates its stream, so do not define it first. To merge several queries' streams, use "
        "UNION ALL.";
  if (create.or_replace && existing->kind == create.kind) {
    throw SqlError(sqlstate::kNotSupported, "OR REPLACE cannot replace {} \"{}\"", kind_name(create.kind),
                   name)
        .at(create.name.offset)
        .with_hint(hint);
  }
  throw SqlError(sqlstate::kDuplicateTable, "{} \"{}\" already exists", kind_name(existing->kind), name)
      .at(create.name.offset)
      .with_hint(hint);
}

Job<> load_table(Execution& execution, Object& table) {
  if (!table.source->is_finite() || table.source->is_live()) {
    throw SqlError(sqlstate::kNotSupported, "a table's connector must be one whose rows are all there now")
        .with_hint("Use CREATE STREAM for a source that goes on.");
  }
  Database& database = execution.database;
  Intake intake(table, table.source_to_rows, target_ordinals(*table.info, {}), execution.function_context());
  const auto reader = table.source->open(std::vector<bool>(table.source_to_rows.input.size(), true));
  TableChanges changes(table);
  size_t rows_read = 0;
  size_t ignored = 0;
  Alarm retry(database.alarms(), *execution.session.waker);
  while (std::optional<Decoded> decoded = reader->read(database.batch_rows(), database.now())) {
    if (decoded->is_empty()) {
      retry.set(reader->next_due());
      co_await execution.pause();
      continue;
    }
    rows_read += decoded->rows.count;
    execution.meter->update(table.info->name, rows_read, reader.get(), database.now());
    Screened screened = intake.screen(std::move(*decoded), database.now(), &changes);
    ignored += screened.refusals.size();
    changes.add(table.ignores_bad_rows ? std::move(screened).divert(table.info->name, database.rejections())
                                       : std::move(screened).all_or_nothing());
    co_await execution.yield();
  }
  for (Notice& notice : reader->notices()) execution.session.notify(std::move(notice));
  if (ignored > 0) execution.session.notify(ignored_rows_notice(table.info->name, ignored));
  if (!changes.added().count) co_return;
  database.commit_tables({{table, changes.removed(), changes.added()}});
}

// The place of the time among the columns that a source gives. For a computed time, that of the one number or
// timestamp that it is computed from, which is taken to rise with it.
std::optional<size_t> time_in_source(const ObjectInfo& stream, const RowExpressions& completion) {
  plan::ColumnSet read;
  if (stream.time_column) completion.exprs[*stream.time_column].collect_columns(read);
  if (read.size() != 1) return std::nullopt;
  const size_t place = plan::index_of(completion.input, *read.begin());
  const Type type = completion.input[place].type;
  return type.is_integer() || type.is_timestamp() ? std::optional(place) : std::nullopt;
}

Job<> create_base(Execution& execution, const ast::Create& create, const std::string& text) {
  Database& database = execution.database;
  OptionReader options(create.options);
  ObjectInfo info = plan_base_object(execution.planning, create);
  info.definition = text;
  RowExpressions completion = plan_defaults(execution.planning, info, given_ordinals(info, {}));
  std::unique_ptr<Source> source =
      make_source(options, {input_columns(completion), time_in_source(info, completion), database.files(),
                            execution.zone(), database.now(), &database.standard_input()});
  info.has_connector = source && info.is_stream;
  info.follows_server_clock &= !info.has_connector || source->is_live();

  const Retention retention =
      info.is_stream ? read_retention(options, database.default_retention(), database) : kKeepNothing;
  const ObjectPtr object = database.make_object(std::move(info), retention);
  if (object->info->is_stream) object->time.emplace(*object->info, read_time_options(options, *object->info));
  object->ignores_bad_rows = source && options.choice("on_error", {"stop", "ignore"}) == "ignore";
  options.refuse_unknown();
  object->source = std::move(source);
  object->dependencies = plan_defaults(execution.planning, *object->info, {}).functions;
  object->source_to_rows = std::move(completion);
  object->zone = execution.zone();

  if (object->source && !object->info->is_stream) {
    co_await load_table(execution, *object);
    object->source.reset();
    check_name_is_free(database, create, object->info->name);
  }
  if (object->source && object->source->is_live()) object->pump = start_pump(database, *object);
  database.add(object);
}

std::string way_to_a_stream(const plan::Plan& plan) {
  if (plan.root.any(
          [](const plan::Node& node) { return node.as<plan::ClosingWindow>() && node.properties.retracts; }))
    return " A window's EMIT makes a stream if it is DISCARDING or ACCUMULATING.";
  if (plan.root.any([](const plan::Node& node) { return node.as<plan::Over>() && node.properties.retracts; }))
    return " OVER makes a stream if it is ordered by the time column alone, and reads no later row.";
  return "";
}

ObjectInfo describe_result(const ast::Create& create, const plan::Plan& plan, const std::string& text) {
  ObjectInfo info{.name = catalog_name(create.name), .kind = create.kind};
  info.is_stream = plan.root.properties.is_stream;
  info.time = plan.time;
  info.query = create.query;
  info.definition = text;
  for (const Field& field : renamed(plan.schema(), create.column_aliases)) {
    if (create.kind != ObjectKind::Sink &&
        std::ranges::count(info.columns, field.name, &ColumnInfo::name) > 0) {
      throw SqlError(sqlstate::kDuplicateColumn, "column \"{}\" specified more than once", field.name)
          .at(create.query->offset)
          .with_hint("Give each column a name of its own with AS.");
    }
    const plan::TimeOffsets& offsets = plan.root.properties.time_offsets;
    const auto offset = offsets.find(plan.root.columns[info.columns.size()].id);
    info.columns.push_back({field.name, field.type});
    if (offset != offsets.end()) info.columns.back().time_offset = offset->second;
  }
  if (const auto* retime = plan.root.as<plan::Retime>()) {
    info.time_column = plan::index_of(plan.root.columns, retime->column);
    info.time = {TimeDomain::Origin::Event, info.columns[*info.time_column].type};
    info.watermark_delay = retime->delay;
  }
  if (create.kind == ObjectKind::Stream && !info.is_stream) {
    throw SqlError(sqlstate::kWrongObjectType,
                   "this query's result is a relation, whose rows can be taken back, and not a stream")
        .at(create.query->offset)
        .with_hint("Use CREATE MATERIALIZED VIEW, or ISTREAM(...) for a stream of the rows that it adds." +
                   way_to_a_stream(plan));
  }
  return info;
}

std::vector<std::string> dependencies_of(const plan::Plan& plan) {
  std::vector<std::string> names;
  for (const auto& object : plan.dependencies) names.push_back(object->name);
  return names;
}

// Adds a view or function, in place of any of its name.
void add_or_replace(Database& database, const ObjectPtr& object, SourceOffset offset) {
  const std::string& name = object->info->name;
  const std::vector<ObjectPtr> dependants = database.dependants_of(name);
  if (!dependants.empty() || std::ranges::count(object->dependencies, name) > 0) {
    throw SqlError(sqlstate::kDependentObjects, "cannot replace {} \"{}\", because \"{}\" reads it",
                   kind_name(object->info->kind), name, dependants.empty() ? name : dependants[0]->info->name)
        .at(offset)
        .with_hint("Drop what reads it first, or choose another name.");
  }
  database.add(object);
}

std::string create_function(Execution& execution, const ast::CreateFunction& create,
                            const std::string& text) {
  constexpr const char* kTag = "CREATE FUNCTION";
  Database& database = execution.database;
  start_definition(execution, kTag);
  const std::string name = function_name(catalog_name(create.name));
  if (create.if_not_exists && database.find(name)) {
    execution.session.notify(Notice(sqlstate::kNotice, "function {} already exists, skipping", name));
    return kTag;
  }
  const auto existing = database.find(name);
  if (existing && (!create.or_replace || existing->kind != ObjectKind::Function)) {
    throw SqlError(sqlstate::kDuplicateFunction, "function {} already exists", name)
        .at(create.name.offset)
        .with_hint("Use CREATE OR REPLACE FUNCTION, or choose another name.");
  }
  refuse_system_schema(name, create.name.offset);
  std::vector<std::string> dependencies;
  ObjectInfo info = plan_function(execution.planning, create, dependencies);
  info.definition = text;
  const ObjectPtr function = database.make_object(std::move(info), std::nullopt);
  function->dependencies = std::move(dependencies);
  add_or_replace(database, function, create.name.offset);
  return kTag;
}

void create_view(Execution& execution, const ast::Create& create, const std::string& text) {
  OptionReader(create.options).refuse_unknown();
  Database& database = execution.database;
  const plan::Plan plan = plan_query(execution.planning, *create.query, QueryMode::OneShot);
  const ObjectPtr view = database.make_object(describe_result(create, plan, text), std::nullopt);
  view->dependencies = dependencies_of(plan);
  add_or_replace(database, view, create.name.offset);
}

ObjectPtr make_query_object(Execution& execution, ObjectInfo info, OptionReader& options) {
  Database& database = execution.database;
  if (info.kind == ObjectKind::Sink) {
    const std::optional<std::string> connector = options.choice("connector", {"blackhole", "stdout"});
    if (!connector)
      throw options.invalid("connector", "Say where the rows go: connector = 'stdout' or 'blackhole'.");
    ObjectPtr sink = database.make_object(std::move(info), std::nullopt);
    sink->sink = connector == "stdout"
                     ? make_output_sink(*sink->info, options, execution.zone(), database.standard_output())
                     : std::make_unique<Blackhole>();
    return sink;
  }
  // A materialized view of a stream holds all its rows; one of a relation holds its contents and no steps.
  const Retention of_view = info.is_stream ? Retention() : kKeepNothing;
  const Retention retention = read_retention(
      options, info.kind == ObjectKind::Stream ? database.default_retention() : of_view, database);
  return database.make_object(std::move(info), retention);
}

// Drops an object whose CREATE fails or is canceled before it has caught up.
class Provisional {
 public:
  Provisional(Database& database, ObjectPtr object) : database_(database), object_(std::move(object)) {
    database_.add(object_);
  }
  Provisional(const Provisional&) = delete;
  Provisional& operator=(const Provisional&) = delete;
  ~Provisional() {
    if (object_) database_.drop(object_);
  }

  void confirm() { object_.reset(); }

 private:
  Database& database_;
  ObjectPtr object_;
};

Job<> create_query(Execution& execution, const ast::Create& create, const std::string& text) {
  Database& database = execution.database;
  OptionReader options(create.options);
  plan::Plan plan = plan_definition(execution.planning, create, options);
  const ObjectPtr object = make_query_object(execution, describe_result(create, plan, text), options);
  const bool reads_history = options.choice("start", {"beginning", "now"}) != "now";
  options.refuse_unknown();
  for (Notice& notice : plan::unbounded_state_notices(plan)) execution.session.notify(std::move(notice));
  object->dependencies = dependencies_of(plan);
  Outlet& outlet = object->sink ? *object->sink : *object->channel;
  Query::Options how{object->info->name, execution.zone(), reads_history};
  // A line of progress would be mixed up with the rows on the same terminal.
  if (!object->sink || options.choice("connector", {"blackhole", "stdout"}) != "stdout")
    how.meter = execution.meter;
  object->query = std::make_unique<Query>(database, std::move(plan), how, outlet);

  Provisional provisional(database, object);
  while (true) {
    database.object_of(*object->info);
    for (Notice& notice : object->query->take_notices()) execution.session.notify(std::move(notice));
    if (object->query->failure()) throw SqlError(*object->query->failure());
    if (object->query->has_caught_up()) break;
    co_await execution.await_progress();
  }
  provisional.confirm();
}

Job<std::string> run_create(Execution& execution, const ast::Create& create, const std::string& text) {
  const std::string tag = "CREATE " + ascii_upper(kind_name(create.kind));
  start_definition(execution, tag);
  const std::string name = catalog_name(create.name);
  if (create.if_not_exists && execution.database.find(name)) {
    execution.session.notify(Notice(sqlstate::kNotice, "\"{}\" already exists, skipping", name));
    co_return tag;
  }
  check_name_is_free(execution.database, create, name);
  if (create.kind == ObjectKind::View) {
    create_view(execution, create, text);
  } else {
    Job<> job = create.query ? create_query(execution, create, text) : create_base(execution, create, text);
    co_await job;
  }
  co_return tag;
}

}  // namespace

Command plan_command(Execution& execution, const ast::Create& create, const std::string& text) {
  return {std::nullopt, run_create(execution, create, text)};
}

Command plan_command(Execution& execution, const ast::CreateFunction& create, const std::string& text) {
  return at_once([&] { return create_function(execution, create, text); });
}

}  // namespace weir
