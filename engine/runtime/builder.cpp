#include "engine/runtime/builder.h"

#include <algorithm>

#include "common/strings.h"
#include "engine/connectors/connectors.h"
#include "engine/runtime/amendments.h"
#include "engine/runtime/database.h"
#include "engine/runtime/output_sink.h"
#include "engine/runtime/query.h"
#include "executor/expressions/function_library.h"
#include "parser/parser.h"
#include "planner/physical/stored_plan.h"
#include "planner/result.h"
#include "storage/data_folder.h"
#include "upgrade/plans/definition_text.h"
#include "upgrade/plans/released_plan.h"

namespace weir {
namespace {

// The setting of a definition that names the format in which it was made. Format 1 had none.
const std::string kFormatSetting = "format";

bool is_of_format_1(const Definition& definition) { return !definition.settings.contains(kFormatSetting); }

std::vector<std::string> dependencies_of(const plan::Plan& plan) {
  std::vector<std::string> names;
  for (const auto& object : plan.dependencies) names.push_back(object->name);
  return names;
}

// Plans a definition as it was first planned, and notes in it what it reads from a creator's session.
class Planning {
 public:
  Planning(const Catalog& catalog, Definition& definition, const Creator* creator)
      : functions_({TimeZone::named(definition.zone), definition.planned_at}),
        context{.catalog = catalog,
                .functions = functions_,
                .parameters = no_parameters_,
                .zone = TimeZone::named(definition.zone),
                .now = definition.now,
                .session_id = definition.session_id,
                .setting =
                    [&definition, creator](const std::string& name) {
                      if (creator) definition.settings[name] = creator->setting(name);
                      if (name == "optimiser_passes" && !definition.settings.contains(name))
                        return std::string("all");
                      return definition.settings.at(name);
                    },
                .check_read =
                    [this, creator](const ObjectInfo& object) {
                      if (creator) creator->check_read(object);
                      reads.push_back(object.name);
                    },
                .as_of = definition.planned_at} {
    if (creator) definition.settings[kFormatSetting] = std::to_string(kFormatVersion);
    if (is_of_format_1(definition)) format1::lift_expansion_limits(context);
  }

  plan::Plan plan(const ast::Create& create, OptionReader& options) {
    plan::Plan plan = plan_definition(context, create, options);
    plan::Plan loaded = load_plan(stored_plan(plan), functions_);
    loaded.dependencies = std::move(plan.dependencies);
    return loaded;
  }

 private:
  FunctionLibrary functions_;
  Parameters no_parameters_;

 public:
  PlanContext context;
  std::vector<std::string> reads;
};

class Builder {
 public:
  // With no creator it is for recovery.
  Builder(Database& database, Definition definition, const Creator* creator)
      : database_(database),
        definition_(std::move(definition)),
        creator_(creator),
        planning_(database, definition_, creator) {}

  ObjectPtr build(const ast::CreateFunction& create) {
    std::vector<std::string> dependencies;
    const ObjectPtr function = make(plan_function(planning_.context, create, dependencies), false);
    function->dependencies = std::move(dependencies);
    return function;
  }

  ObjectPtr build(const ast::CreateIndex& create) {
    const ObjectPtr index = make(plan_index(planning_.context, create), false);
    index->dependencies = {catalog_name(create.target)};
    return index;
  }

  ObjectPtr build(const ast::Create& create) {
    std::vector<Option> given = create.options;
    if (names_connector(given)) secrets_ = Secrets(given);
    if (creator_) secrets_.require_set();
    OptionReader options(std::move(given));
    try {
      const ObjectPtr object = !create.query                     ? build_base(create, options)
                               : create.kind == ObjectKind::View ? build_view(create, options)
                                                                 : build_query(create, options);
      object->options = create.options;
      apply_options(database_, *object);
      return object;
    } catch (const SqlError&) {
      secrets_.require_set();
      throw;
    }
  }

 private:
  ObjectPtr make(ObjectInfo info, bool has_steps) {
    ObjectPtr object = database_.make_object(std::move(info), definition_, has_steps);
    object->reads = planning_.reads;
    object->secrets = secrets_;
    object->zone = planning_.context.zone;
    return object;
  }

  ObjectPtr build_base(const ast::Create& create, OptionReader& options) {
    PlanContext& context = planning_.context;
    ObjectInfo info = plan_base_object(context, create);
    info.zone = context.zone;
    RowExpressions completion = plan_defaults(context, info, given_ordinals(info, {}));
    std::vector<std::string> functions = plan_defaults(context, info, {}).functions;
    std::shared_ptr<const Source> source =
        source_for(database_, info, completion, definition_.created_at, options, secrets_, !creator_);
    // A table that has been loaded from a file has its rows already.
    if (source && !creator_ && !info.is_stream && !source->is_live()) source.reset();
    info.has_connector = source && (info.is_stream || source->is_live());
    info.follows_server_clock &= !info.has_connector || source->is_live();

    const ObjectPtr object = make(std::move(info), true);
    object->source = std::move(source);
    object->dependencies = std::move(functions);
    object->source_to_rows = std::move(completion);
    check_options(database_, *object, options);
    if (creator_) options.refuse_unknown();
    return object;
  }

  ObjectPtr build_view(const ast::Create& create, const OptionReader& options) {
    options.refuse_unknown();
    const plan::Plan plan = plan_query(planning_.context, *create.query, QueryMode::OneShot);
    const ObjectPtr view = make(describe_result(create, plan), false);
    view->dependencies = dependencies_of(plan);
    return view;
  }

  ObjectPtr build_query(const ast::Create& create, OptionReader& options) {
    plan::Plan plan = planning_.plan(create, options);
    const std::string connector = create.kind == ObjectKind::Sink ? sink_connector(options) : "";
    const ObjectPtr object =
        make(describe_result(create, plan), connector != "stdout" && connector != "blackhole");
    object->dependencies = dependencies_of(plan);
    Query::Options how{.name = object->info->name, .zone = object->zone, .definition = &object->definition};
    if (create.kind == ObjectKind::Sink) add_sink(*object, connector, options);
    if (object->delivery && !orders_its_steps(plan)) object->channel->fix_order_within_steps();
    check_options(database_, *object, options);
    const std::optional<std::string> start = options.choice("start", {"beginning", "now", "retained"});
    how.reads_history = start != "now";
    how.accepts_cut_history = start == "retained";
    options.refuse_unknown();
    how.is_restored = !creator_;
    if (is_of_format_1(definition_)) {
      OptionReader again(revealed(create.options));
      PlanContext context = planning_.context;
      context.check_read = [](const ObjectInfo&) {};
      how.released_plan = std::make_shared<const plan::Plan>(format1::released_plan(context, create, again));
    }
    if (creator_) {
      for (Notice& notice : plan::unbounded_state_notices(plan)) creator_->notify(std::move(notice));
      // A line of progress would be mixed up with the rows on the same terminal.
      if (!object->outlet().needs_durable_input()) how.meter = creator_->meter;
    }
    object->query = std::make_unique<Query>(database_, std::move(plan), how, object->outlet());
    return object;
  }

  static std::string sink_connector(OptionReader& options) {
    std::vector<std::string> names = sink_connectors();
    names.insert(names.end(), {"stdout", "blackhole"});
    if (std::optional<std::string> name = options.choice("connector", names)) return *name;
    throw options.invalid("connector",
                          fmt::format("Say where the rows go. It is one of: {}.", join(names, ", ")));
  }

  void add_sink(Object& sink, const std::string& connector, OptionReader& options) {
    if (sink.channel) {
      Destination destination = destination_for(database_, sink, connector, options, secrets_, !creator_);
      if (creator_) require_distinct_names(sink.info->schema(), destination.shape.has_diffs);
      sink.delivery = std::make_unique<Delivery>(database_, sink, std::move(destination));
    } else if (connector == "stdout") {
      if (creator_) require_distinct_names(sink.info->schema(), !sink.info->is_stream);
      sink.sink = make_output_sink(*sink.info, options, sink.zone, database_);
    } else {
      sink.sink = std::make_unique<Blackhole>();
    }
  }

  Database& database_;
  Definition definition_;
  const Creator* creator_;
  Planning planning_;
  Secrets secrets_;
};

}  // namespace

ObjectPtr build_object(Database& database, const ast::Create& create, Definition definition,
                       const Creator& creator) {
  try {
    return Builder(database, std::move(definition), &creator).build(create);
  } catch (SqlError& error) {
    create.plan.locate(error);
    throw;
  }
}

ObjectPtr build_object(Database& database, const ast::CreateFunction& create, Definition definition,
                       const Creator& creator) {
  return Builder(database, std::move(definition), &creator).build(create);
}

ObjectPtr build_object(Database& database, const ast::CreateIndex& create, Definition definition,
                       const Creator& creator) {
  return Builder(database, std::move(definition), &creator).build(create);
}

ObjectPtr rebuild_object(Database& database, Definition definition) {
  const Amendments amendments = std::exchange(definition.amendments, {});
  // Format 1 did not note whether its creator could see every row.
  const auto owner = database.roles().find(amendments.grants.owner);
  definition.settings.emplace("is_superuser",
                              owner != database.roles().end() && !owner->second.is_superuser ? "off" : "on");
  if (is_of_format_1(definition)) {
    const auto existed = [&](const std::string& name) {
      const auto object = static_cast<const Catalog&>(database).find(name);
      return object && object->defined_at <= definition.planned_at;
    };
    definition.text = format1::restate_definition(definition.text, existed, FunctionLibrary({}));
  }
  const ast::Statement statement = parse_sql(definition.text).at(0);
  Builder builder(database, std::move(definition), nullptr);
  const auto* function = std::get_if<ast::CreateFunction>(&statement.body);
  const auto* index = std::get_if<ast::CreateIndex>(&statement.body);
  ObjectPtr object = function ? builder.build(*function)
                     : index  ? builder.build(*index)
                              : builder.build(std::get<ast::Create>(statement.body));
  apply_amendments(database, *object, amendments);
  return object;
}

std::pair<ObjectInfo, plan::Plan> replan(const Catalog& catalog, const Object& object) {
  Definition definition = object.definition;
  const auto create = std::get<ast::Create>(parse_sql(definition.text).at(0).body);
  Planning planning(catalog, definition, nullptr);
  OptionReader options(revealed(create.options));
  plan::Plan plan = planning.plan(create, options);
  ObjectInfo info = describe_result(create, plan);
  info.id = definition.id;
  info.definition = definition.text;
  info.defined_at = definition.planned_at;
  return {std::move(info), std::move(plan)};
}

}  // namespace weir
