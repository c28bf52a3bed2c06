#include "planner/definitions/planning.h"

#include <algorithm>

#include "common/options/secrets.h"
#include "common/strings.h"
#include "planner/binder/expression_binder.h"
#include "planner/logical/result_key.h"
#include "planner/physical/stored_plan.h"
#include "planner/result.h"

namespace weir {
namespace definitions {
namespace {

// Folds constants in a definition's time zone, whichever session plans it.
class ZonedFunctions final : public Functions {
 public:
  ZonedFunctions(Functions& functions, TimeZone zone) : functions_(functions), zone_(std::move(zone)) {}

  Overloads scalar(const std::string& name) const override { return functions_.scalar(name); }
  Overloads aggregate(const std::string& name) const override { return functions_.aggregate(name); }
  Overloads set_returning(const std::string& name) const override { return functions_.set_returning(name); }
  std::vector<std::string> names() const override { return functions_.names(); }
  bool can_cast(TypeId from, TypeId to) const override { return functions_.can_cast(from, to); }
  bool can_merge(const Signature& aggregate) const override { return functions_.can_merge(aggregate); }
  void check_settings(const Signature& sketch, Type input, std::span<const Value> settings) const override {
    functions_.check_settings(sketch, input, settings);
  }
  Value evaluate(const plan::Expr& expr) override {
    plan::Expr zoned = expr;
    set_zone(zoned);
    return functions_.evaluate(zoned);
  }

 private:
  void set_zone(plan::Expr& expr) const {
    if (!expr.zone) expr.zone = zone_;
    for (plan::Expr& arg : expr.args) set_zone(arg);
  }

  Functions& functions_;
  TimeZone zone_;
};

constexpr const char* kSearchPath = "search_path";

std::string stored_setting(const DefiningSession& session, const std::string& name) {
  if (const auto found = session.settings.find(name); found != session.settings.end()) return found->second;
  // A view or function that it uses has been replaced by one that asks for more.
  return name == "optimiser_passes" ? "all" : "";
}

void add_dependency(std::vector<Dependency>& all, const Dependency& added) {
  auto known = std::ranges::find(all, added.object, &Dependency::object);
  if (known == all.end()) known = all.insert(known, {added.object});
  known->is_read |= added.is_read;
  std::set<ColumnNumber> columns(known->columns.begin(), known->columns.end());
  columns.insert(added.columns.begin(), added.columns.end());
  known->columns.assign(columns.begin(), columns.end());
}

}  // namespace

Planning::Planning(const Definer& definer)
    : names_(definer.context.catalog),
      session{definer.context.now, definer.context.session_id},
      context{.catalog = names_,
              .functions = definer.context.functions,
              .parameters = no_parameters_,
              .zone = definer.context.zone,
              .now = session.now,
              .session_id = session.id,
              .optimiser = definer.context.optimiser,
              .setting =
                  [this, &definer](const std::string& name) {
                    return session.settings[name] = definer.context.setting(name);
                  },
              .check_read = definer.context.check_read,
              .uses = &uses,
              .expansion_limits = definer.context.expansion_limits} {
  // For current_schema.
  std::vector<std::string> path;
  for (const std::string& schema : names_.search_path()) path.push_back(quote_name(schema));
  session.settings[kSearchPath] = join(path, ", ");
}

Planning::Planning(const Catalog& catalog, Functions& functions, const ObjectInfo& object)
    : zoned_functions_(std::make_unique<ZonedFunctions>(functions, object.zone)),
      names_(catalog, parse_search_path(stored_setting(object.session, kSearchPath), object.grants.owner),
             object.is_temporary ? object.schema_id : 0),
      uses{.bindings = object.bindings, .is_settled = true},
      session(object.session),
      context{.catalog = names_,
              .functions = *zoned_functions_,
              .parameters = no_parameters_,
              .zone = object.zone,
              .now = session.now,
              .session_id = session.id,
              .setting = [this](const std::string& name) { return stored_setting(session, name); },
              .check_read = [](const ObjectInfo&) {},
              .uses = &uses} {}

Planning::~Planning() = default;

void Planning::bind_anew(const Names& names) {
  names_ = names;
  uses = {};
}

plan::Plan Planning::plan(const ast::Create& create, OptionReader& options) {
  return create.kind == ObjectKind::View ? plan_query(context, *create.query, QueryMode::OneShot)
                                         : plan_definition(context, create, options);
}

plan::Plan Planning::plan(const ObjectInfo& object) {
  std::vector<Option> given = options_of(object);
  const Secrets revealed(given);
  OptionReader options(std::move(given));
  try {
    plan::Plan planned = plan(object.create(), options);
    if (auto* retime = planned.root.as<plan::Retime>()) retime->delay = object.watermark_delay;
    return planned;
  } catch (SqlError& error) {
    // Its position is one in the stored text.
    error.offset.reset();
    if (error.context.empty())
      error.context = fmt::format("in {} \"{}\"", kind_name(object.kind), object.name);
    throw;
  }
}

void set_dependencies(const Catalog& catalog, ObjectInfo& object, const plan::Plan* running) {
  std::vector<Dependency>& all = object.dependencies;
  all.clear();
  for (const Binding& binding : object.bindings) {
    Dependency needed{binding.object, catalog.find(binding.object)->kind != ObjectKind::Function};
    for (const BoundColumn& column : binding.columns) {
      if (column.is_used) needed.columns.push_back(column.number);
    }
    add_dependency(all, needed);
  }
  for (const auto& [number, expression] : object.expressions) {
    for (const Binding& function : expression.functions) add_dependency(all, {function.object});
  }
  if (!running) return;
  for (const InfoPtr& reached : running->dependencies) add_dependency(all, {reached->id});
  for (const plan::Input& input : running->inputs) {
    Dependency needed{input.object->id};
    for (const size_t ordinal : input.ordinals)
      needed.columns.push_back(input.object->columns[ordinal].number);
    add_dependency(all, needed);
  }
}

void check_function(PlanContext& context, const InlineFunction& function) {
  Binder binder(context, QueryMode::OneShot);
  std::vector<plan::Expr> args;
  for (const Field& parameter : function.parameters)
    args.push_back(plan::Expr::of(binder.columns.make(parameter.type, parameter.name)));
  expand_function(binder, function, std::move(args));
}

void store_plan(const Catalog& catalog, ObjectInfo& object, const plan::Plan& plan) {
  QueryInfo& query = *object.as<QueryInfo>();
  query.plan = stored_plan(plan);
  query.key = plan::result_key(plan);
  query.inputs.clear();
  for (const plan::Input& input : plan.inputs) query.inputs.push_back(input.object->id);
  set_dependencies(catalog, object, &plan);
}

}  // namespace definitions

plan::Plan plan_again(const Catalog& catalog, Functions& functions, const ObjectInfo& object) {
  return definitions::Planning(catalog, functions, object).plan(object);
}

ObjectInfo rebuilt(Definer& definer, const ObjectInfo& object) {
  const plan::Plan plan = plan_again(definer.catalog, definer.context.functions, object);
  ObjectInfo info = object;
  take_result(info, plan);
  if (info.schema() != object.schema() && !definer.catalog.dependants_of(object.id).empty()) {
    throw SqlError(sqlstate::kDependentObjects,
                   "cannot rebuild {} \"{}\": the types of its columns would change", kind_name(object.kind),
                   object.name)
        .with_hint("Drop what reads it first.");
  }
  info.as<QueryInfo>()->id = definer.new_id();
  definitions::store_plan(definer.catalog, info, plan);
  return info;
}

std::vector<Option> options_of(const ObjectInfo& object) {
  std::vector<Option> options = object.altered_options;
  for (const Option& option : object.options) {
    if (std::ranges::count(object.altered_options, option.name, &Option::name) == 0)
      options.push_back(option);
  }
  return options;
}

}  // namespace weir
