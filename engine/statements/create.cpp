#include <algorithm>

#include "common/strings.h"
#include "engine/connectors/source_pump.h"
#include "engine/intake/intake.h"
#include "engine/machine/object_options.h"
#include "engine/queries/finite_source.h"
#include "engine/runtime/builder.h"
#include "engine/statements/commit.h"
#include "engine/statements/replacement.h"

// CREATE. It takes effect at once, whatever becomes of the transaction.
namespace weir {
namespace {

void refuse_system_schema(const std::string& name, SourceOffset offset) {
  if (!name.starts_with("weir.")) return;
  throw SqlError(sqlstate::kInsufficientPrivilege, "the schema \"weir\" is the server's own")
      .at(offset)
      .with_hint("Leave the schema out.");
}

// Returns the object that it replaces, if any.
ObjectPtr check_name(const Execution& execution, const ast::Create& create) {
  const std::string name = catalog_name(create.name);
  refuse_system_schema(name, create.name.offset);
  const auto existing = execution.database.find(name);
  if (!existing) return nullptr;
  if (create.or_replace && create.query && existing->query && existing->kind == create.kind) {
    ObjectPtr replaced = execution.database.object_of(*existing);
    execution.session.privileges.require_owner(*replaced);
    require_finished(*replaced);
    return replaced;
  }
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

Job<Rows> load_table(Execution& execution, Object& table) {
  if (!table.source->is_finite() || table.source->is_live()) {
    throw SqlError(sqlstate::kNotSupported, "a table cannot follow a generator that is live")
        .with_hint("Use CREATE STREAM for a source that goes on.");
  }
  Database& database = execution.database;
  Intake intake(table, table.source_to_rows, target_ordinals(*table.info, {}), execution.function_context());
  const auto reader = table.source->open(std::vector<bool>(table.source_to_rows.input.size(), true));
  TableChanges changes(table);
  size_t rows_read = 0;
  size_t ignored = 0;
  size_t bytes = 0;
  MemoryCharge charge(database.memory().account());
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
    charge.set(bytes += screened.rows.own_bytes());
    database.memory().check_writes(bytes, true);
    const std::vector<TableEdit> edits = std::move(screened.edits);
    changes.edit(table.ignores_bad_rows ? std::move(screened).divert(table.info->name, database.rejections())
                                        : std::move(screened).all_or_nothing(),
                 edits);
    co_await execution.yield();
  }
  for (Notice& notice : reader->notices()) execution.session.notify(std::move(notice));
  if (ignored > 0) execution.session.notify(ignored_rows_notice(table.info->name, ignored));
  co_return changes.added();
}

// Connects. A table's rows are what the source holds now.
Job<Rows> prepare_feed(Execution& execution, Object& object) {
  Database& database = execution.database;
  object.feed = std::make_unique<FeedPump>(database, object);
  std::optional<TableChanges> table;
  if (!object.info->is_stream) table.emplace(object);
  MemoryCharge charge(database.memory().account());
  while (!object.feed->prepare(table ? &*table : nullptr)) {
    charge.set(table ? table->bytes() : 0);
    database.memory().check_writes(0, true);
    co_await execution.await_progress();
  }
  co_return table ? table->added() : Rows();
}

template <class Statement>
ObjectPtr build(Execution& execution, const Statement& create, const std::string& text) {
  Database& database = execution.database;
  database.check_disk_room();
  Definition definition{.text = text,
                        .id = database.new_id(),
                        .planned_at = database.take_positions(1),
                        .created_at = database.now(),
                        .lanes = database.lanes(),
                        .zone = execution.zone().name(),
                        .now = execution.planning.now,
                        .session_id = execution.session.id};
  definition.amendments.grants.owner = execution.session.privileges.owner_name();
  return build_object(database, create, std::move(definition),
                      {execution.planning.setting, execution.planning.check_read,
                       [&](Notice notice) { execution.session.notify(std::move(notice)); }, execution.meter});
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
  if (const auto old = database.find(name))
    object->definition.amendments.grants = database.object_of(*old)->grants();
  database.add(object);
}

std::string create_function(Execution& execution, const ast::CreateFunction& create,
                            const std::string& text) {
  constexpr const char* kTag = "CREATE FUNCTION";
  Database& database = execution.database;
  execution.start_definition(kTag);
  const std::string name = function_name(catalog_name(create.name));
  const auto existing = database.find(name);
  if (existing && create.if_not_exists) {
    execution.session.notify(Notice(sqlstate::kNotice, "function {} already exists, skipping", name));
    return kTag;
  }
  if (existing && (!create.or_replace || existing->kind != ObjectKind::Function)) {
    throw SqlError(sqlstate::kDuplicateFunction, "function {} already exists", name)
        .at(create.name.offset)
        .with_hint("Use CREATE OR REPLACE FUNCTION, or choose another name.");
  }
  if (existing) execution.session.privileges.require_owner(*database.object_of(*existing));
  if (existing && have_same_words(text, existing->definition)) return kTag;
  if (!existing && is_built_in(execution.functions, create.name.name)) {
    throw SqlError(sqlstate::kDuplicateFunction, "{} is a built-in function", create.name.name)
        .at(create.name.offset)
        .with_hint("Choose another name.");
  }
  refuse_system_schema(name, create.name.offset);
  const ObjectPtr function = build(execution, create, text);
  for (const std::string& needed : function->dependencies) require_finished(*database.objects().at(needed));
  add_or_replace(database, function, create.name.offset);
  return kTag;
}

// It is only listed: tools create one as a matter of course, and then look for it.
std::string create_index(Execution& execution, const ast::CreateIndex& create, const std::string& text) {
  constexpr const char* kTag = "CREATE INDEX";
  Database& database = execution.database;
  execution.start_definition(kTag);
  if (create.if_not_exists && database.find(create.name.name)) {
    execution.session.notify(Notice(sqlstate::kNotice, "\"{}\" already exists, skipping", create.name.name));
    return kTag;
  }
  check_name(execution, {.kind = ObjectKind::Index, .name = create.name});
  const ObjectPtr target = database.object_of(*database.get(create.target));
  if (!target->info->primary_key.empty() && create.name.name == target->info->name + "_pkey") {
    throw SqlError(sqlstate::kDuplicateTable, "index \"{}\" already exists", create.name.name)
        .at(create.name.offset)
        .with_hint("It is the primary key's. Choose another name.");
  }
  execution.session.privileges.require_owner(*target);
  require_finished(*target);
  database.add(build(execution, create, text));
  execution.session.notify(
      Notice(sqlstate::kNotice, "index \"{}\" is listed, but makes no query faster", create.name.name)
          .with_hint("A table is looked up by its PRIMARY KEY, and a join makes its own index."));
  return kTag;
}

Job<> add_base(Execution& execution, const ast::Create& create, ObjectPtr object) {
  Database& database = execution.database;
  const Dependencies dependencies(database, *object);
  std::optional<Rows> rows;
  if (object->has_feed() || (object->source && !object->info->is_stream)) {
    Job<Rows> loading = (object->has_feed() ? prepare_feed : load_table)(execution, *object);
    rows = co_await loading;
    if (!object->feed) object->source.reset();
    check_name(execution, create);
    dependencies.check_unchanged();
    database.check_disk_room(rows->bytes());
  }
  database.add(object);
  if (rows && rows->count > 0) database.commit_tables({{*object, rows->slice(0, 0), *rows}});
  if (object->feed) {
    object->feed->start();
  } else if (object->source && object->source->is_live()) {
    object->pump = start_pump(database, *object);
  }
}

Job<> add_view(Execution& execution, const ast::Create& create, ObjectPtr view) {
  const Dependencies dependencies(execution.database, *view);
  while (!dependencies.are_finished()) co_await execution.await_progress();
  check_name(execution, create);
  add_or_replace(execution.database, view, create.name.offset);
}

Job<std::string> run_create(Execution& execution, const ast::Create& create, const std::string& text) {
  const std::string tag = "CREATE " + ascii_upper(kind_name(create.kind));
  execution.start_definition(tag);
  const std::string name = catalog_name(create.name);
  if (create.if_not_exists && execution.database.find(name)) {
    execution.session.notify(Notice(sqlstate::kNotice, "\"{}\" already exists, skipping", name));
    co_return tag;
  }
  const ObjectPtr replaced = check_name(execution, create);
  if (names_connector(create.options)) execution.session.privileges.require_superuser("a connector");
  if (replaced && changes_nothing(execution, create, text, *replaced)) {
    execution.session.notify(Notice(sqlstate::kNotice, "\"{}\" has that definition already, skipping", name));
    co_return tag;
  }
  refuse_zero_memory_limit(revealed(create.options));
  // An earlier CREATE of that name may have failed after it had rejected rows.
  if (!replaced) execution.database.rejections().error_counts().erase(name);
  const ObjectPtr object = build(execution, create, text);
  Job<> job = object->query ? activate(execution, object, replaced)
                            : (create.query ? add_view : add_base)(execution, create, object);
  try {
    co_await job;
  } catch (SqlError& error) {
    if (error.code == sqlstate::kDependentObjects) error.offset = create.name.offset;
    throw;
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

Command plan_command(Execution& execution, const ast::CreateIndex& create, const std::string& text) {
  return at_once([&] { return create_index(execution, create, text); });
}

}  // namespace weir
