#include "upgrade/folder/old_catalog.h"

#include <algorithm>

#include "common/options/secrets.h"
#include "common/strings.h"
#include "engine/intake/connector_info.h"
#include "executor/expressions/function_library.h"
#include "parser/parser.h"
#include "planner/definitions.h"
#include "upgrade/folder/old_connectors.h"
#include "upgrade/plans/definition_text.h"
#include "upgrade/plans/released_plan.h"

namespace weir::format1 {
namespace {

constexpr std::string_view kSystemPrefix = "weir.";
constexpr ObjectId kNoTemporarySchema = UINT64_MAX;

void apply_amendments(ObjectInfo& object, size_t known_columns, const Amendments& amendments) {
  object.grants = {amendments.grants.owner, amendments.grants.by_role};
  for (size_t c = known_columns; c < amendments.columns.size(); ++c) {
    const AddedColumn& column = amendments.columns[c];
    object.columns.insert(std::ranges::find(object.columns, true, &ColumnInfo::hidden),
                          {.name = column.name, .type = column.type, .number = ++object.last_column});
    object.is_altered = true;
  }
  object.altered_options.clear();
  for (const auto& [name, value] : amendments.options) {
    object.altered_options.push_back(
        value.starts_with('\0') ? Option{.name = name, .variable = value.substr(1)} : Option{name, value});
  }
  if (auto* query = object.as<QueryInfo>()) query->paused_at = amendments.paused_at;
}

SqlError cannot_plan(const Definition& definition, const SqlError& cause) {
  constexpr size_t kShownBytes = 200;
  return SqlError(cause.code, "cannot plan \"{}\": {}",
                  printable(hide_literal_secrets(definition.text), kShownBytes), cause.message)
      .with_detail(cause.detail)
      .with_hint(cause.message.starts_with("environment")
                     ? cause.hint
                     : "Provide what is missing, such as a time zone's file, and start again. Or open the "
                       "folder with "
                       "Weir 0.1, drop or replace that object, and stop the server cleanly.");
}

}  // namespace

// Plans one definition in the session that it was made in, and in a scratch catalog as of that time.
class OldCatalog::Planning {
 public:
  Planning(OldCatalog& owner, const Definition& definition)
      : owner_(owner),
        definition_(definition),
        zone_(TimeZone::named(definition.zone)),
        catalog_(owner.as_of(definition.planned_at)),
        names_(catalog_, {std::string(kPublicSchemaName)}, kNoTemporarySchema),
        functions_({zone_, definition.planned_at}),
        context_{.catalog = names_,
                 .functions = functions_,
                 .parameters = no_parameters_,
                 .zone = zone_,
                 .now = definition.now,
                 .session_id = definition.session_id,
                 .setting = std::bind_front(&Planning::setting, this),
                 .check_read = [](const ObjectInfo&) {}},
        definer_(definer_in(catalog_)) {
    lift_expansion_limits(context_);
  }

  ObjectInfo run() {
    ast::Statement statement = parse_sql(restated()).at(0);
    if (auto* function = std::get_if<ast::CreateFunction>(&statement.body)) {
      function->name.schema = kPublicSchemaName;  // its name may have become that of a built-in one
      weir::define(definer_, *function, statement.text);
      return *catalog_.find(Catalog::kPublicSchema, function_name(function->name.name));
    }
    if (const auto* index = std::get_if<ast::CreateIndex>(&statement.body)) {
      weir::define(definer_, *index, statement.text);
      return *catalog_.find(Catalog::kPublicSchema, index->name.name);
    }
    return plan(std::get<ast::Create>(statement.body), statement.text);
  }

  Definer definer_in(Catalog& catalog) {
    return {.context = context_,
            .catalog = catalog,
            .owner = definition_.amendments.grants.owner,
            .now = definition_.created_at,
            .new_id = [this] { return owner_.next_id_++; },
            .notify = [](const Notice&) {},
            .check_owner = [](const ObjectInfo&) {},
            .check_create = [](const ObjectInfo&) {}};
  }

  std::optional<OldQuery> query;

 private:
  std::string setting(const std::string& name) const {
    if (const auto found = definition_.settings.find(name); found != definition_.settings.end())
      return found->second;
    if (name != "is_superuser")
      throw SqlError(sqlstate::kUndefinedObject, "the setting \"{}\" was not stored with it", name);
    // An owner that is no role was a superuser's name.
    const InfoPtr role = catalog_.find(Catalog::kRoles, definition_.amendments.grants.owner);
    return !role || role->as<RoleInfo>()->is_superuser ? "on" : "off";
  }

  // An object with a query may have been replaced since, and so have a later position.
  bool existed(const std::string& name) const {
    const InfoPtr object = catalog_.find(Catalog::kPublicSchema, name);
    return object && (object->as<QueryInfo>() ||
                      owner_.objects_.at(object->id).definition.planned_at < definition_.planned_at);
  }

  std::string restated() {
    try {
      return restate_definition(definition_.text, std::bind_front(&Planning::existed, this), functions_);
    } catch (const SqlError& error) {
      if (error.code != sqlstate::kNotInPrerequisiteState) throw;
      failure_ = error;
      return definition_.text;
    }
  }

  ObjectInfo plan(const ast::Create& create, const std::string& text) {
    OptionReader options(revealed(create.options));
    std::optional<NewObject> made = weir::define(definer_, create, text, options);
    if (!made) throw SqlError(sqlstate::kDataCorrupted, "its name is taken");
    ObjectInfo& object = made->info;
    if (!create.query) describe_old_source(context_, object);
    if (auto* running = object.as<QueryInfo>()) {
      running->id = owner_.query_id(definition_.planned_at);
      running->defined_at = definition_.planned_at;
      if (object.kind == ObjectKind::Sink) describe_old_sink(object, *made->plan);
      OptionReader again(revealed(create.options));
      query = {released_plan(context_, create, again), std::move(*made->plan), failure_};
    }
    return std::move(object);
  }

  OldCatalog& owner_;
  const Definition& definition_;
  TimeZone zone_;
  Catalog catalog_;
  Names names_;
  FunctionLibrary functions_;
  Parameters no_parameters_;
  PlanContext context_;
  Definer definer_;
  std::optional<SqlError> failure_;
};

entry::Define OldCatalog::define(const Definition& definition) {
  try {
    return plan_and_put(definition);
  } catch (...) {
    throw cannot_plan(definition, current_error());
  }
}

entry::Define OldCatalog::plan_and_put(const Definition& definition) {
  Planning planning(*this, definition);
  ObjectInfo object = planning.run();
  const ObjectId id = object.id;
  const InfoPtr replaced = catalog_.find(id);
  apply_amendments(object, 0, definition.amendments);
  if (replaced) object.grants = replaced->grants;

  Catalog changed = Catalog::over(catalog_);
  changed.put(std::move(object));
  if (replaced) {
    Definer definer = planning.definer_in(changed);
    follow_replacement(definer, *replaced);
  }
  entry::Define define = commit(changed);
  std::ranges::stable_partition(define.put, [&](const ObjectInfo& put) { return put.id == id; });
  objects_.insert_or_assign(id, OldObject{definition, std::move(planning.query)});
  return define;
}

Catalog OldCatalog::as_of(Position position) const {
  Catalog::Changes narrower;
  for (const auto& [id, old] : objects_) {
    const std::vector<AddedColumn>& added = old.definition.amendments.columns;
    const auto later =
        std::ranges::count_if(added, [&](const AddedColumn& column) { return column.added_at > position; });
    if (later == 0) continue;
    ObjectInfo object = *catalog_.find(id);
    const auto end = std::ranges::find(object.columns, true, &ColumnInfo::hidden);
    object.columns.erase(end - later, end);
    narrower[id] = std::make_shared<const ObjectInfo>(std::move(object));
  }
  Catalog catalog = Catalog::over(catalog_);
  catalog.apply(narrower);
  return catalog;
}

entry::Define OldCatalog::amend(const std::string& name, const Amendments& amendments) {
  ObjectInfo object = *get(name);
  size_t known_columns = 0;
  if (const auto old = objects_.find(object.id); old != objects_.end())
    known_columns = std::exchange(old->second.definition.amendments, amendments).columns.size();
  apply_amendments(object, known_columns, amendments);
  Catalog changed = Catalog::over(catalog_);
  changed.put(std::move(object));
  return commit(changed);
}

entry::Define OldCatalog::drop(const std::string& name) {
  Catalog changed = Catalog::over(catalog_);
  drop_with_dependants(changed, get(name)->id);
  return commit(changed);
}

entry::Define OldCatalog::change_role(const RoleChange& change) {
  Catalog changed = Catalog::over(catalog_);
  const InfoPtr known = catalog_.find(Catalog::kRoles, change.name);
  if (change.role) {
    ObjectInfo role = known ? *known : ObjectInfo{{.id = next_id_++, .kind = ObjectKind::Role}};
    role.schema_id = Catalog::kRoles;
    role.own_name = change.name;
    role.details = RoleInfo{change.role->is_superuser, change.role->can_log_in, change.role->verifier};
    changed.put(std::move(role));
    return commit(changed);
  }
  if (known) changed.erase(known->id);
  for (const InfoPtr& object : catalog_.objects()) {
    if (!object->grants.by_role.contains(change.name)) continue;
    ObjectInfo revoked = *object;
    revoked.grants.by_role.erase(change.name);
    changed.put(std::move(revoked));
  }
  return commit(changed);
}

entry::Define OldCatalog::commit(const Catalog& changed) {
  entry::Define define;
  for (const auto& [id, object] : changed.changes()) {
    if (object) {
      define.put.push_back(*object);
    } else {
      define.dropped.push_back(id);
      objects_.erase(id);
    }
  }
  catalog_.apply(changed.changes());
  return define;
}

InfoPtr OldCatalog::find(const std::string& name) const {
  return name.starts_with(kSystemPrefix)
             ? catalog_.find(Catalog::kWeirSchema, name.substr(kSystemPrefix.size()))
             : catalog_.find(Catalog::kPublicSchema, name);
}

InfoPtr OldCatalog::get(const std::string& name) const {
  if (InfoPtr object = find(name)) return object;
  throw SqlError(sqlstate::kDataCorrupted, "\"{}\" is named before it is defined", name);
}

const OldObject* OldCatalog::old_object(ObjectId id) const {
  const auto found = objects_.find(id);
  return found == objects_.end() ? nullptr : &found->second;
}

QueryId OldCatalog::query_id(Position planned_at) {
  const auto [entry, is_new] = query_ids_.try_emplace(planned_at, next_id_);
  if (is_new) ++next_id_;
  return entry->second;
}

}  // namespace weir::format1
