#include "planner/definitions/replacement.h"

#include <algorithm>
#include <array>

#include "common/strings.h"
#include "common/text/sql_tokens.h"
#include "planner/binder/expression_binder.h"
#include "planner/definitions/base_objects.h"
#include "planner/definitions/lookup.h"
#include "planner/definitions/planning.h"
#include "planner/result.h"

// CREATE OR REPLACE.
namespace weir {
namespace definitions {
namespace {

constexpr const char* kDropReadersHint = "Drop what reads it first, or choose another name.";

// Less OR REPLACE, IF NOT EXISTS and the list of options, and in lower case unless they are quoted.
std::vector<std::string> defining_words(std::string_view statement) {
  std::vector<std::string> words;
  for (const std::string_view token : sql_tokens(statement))
    words.push_back(token.find_first_of("'\"$") == std::string_view::npos ? ascii_lower(token)
                                                                          : std::string(token));
  const auto find_before_query = [&](const std::vector<std::string>& phrase) {
    const auto query = std::ranges::find_first_of(words, std::array{"select", "values", "return"});
    const auto found = std::search(words.begin(), query, phrase.begin(), phrase.end());
    return found == query ? words.end() : found;
  };
  for (const std::vector<std::string>& phrase :
       {std::vector<std::string>{"or", "replace"}, {"if", "not", "exists"}}) {
    if (const auto found = find_before_query(phrase); found - words.begin() <= 3 && found != words.end())
      words.erase(found, found + std::ssize(phrase));
  }
  const auto options = find_before_query({"with", "("});
  auto end = options;
  for (int depth = 0; end != words.end();) {
    const std::string& word = *end++;
    if (word == "(") ++depth;
    if (word == ")" && --depth == 0) break;
  }
  words.erase(options, end);
  return words;
}

std::map<std::string, std::string> values_by_name(const std::vector<Option>& options) {
  std::map<std::string, std::string> values;
  for (const Option& option : options) values[option.name] = value_as_written(option);
  return values;
}

bool mean_the_same(Binding a, Binding b) {
  for (Binding* binding : {&a, &b})
    std::erase_if(binding->columns, [](const BoundColumn& c) { return !c.is_used; });
  return a.object == b.object && a.columns == b.columns;
}

bool is_inlined(const ObjectInfo& object) {
  return object.kind == ObjectKind::View || object.kind == ObjectKind::Function;
}

// Whether it holds a compiled form of the views and functions that it uses, or values that they have given.
bool has_compiled(const ObjectInfo& object) {
  return object.as<QueryInfo>() || object.has_connector ||
         std::ranges::any_of(object.columns, &ColumnInfo::computed);
}

// Those that bind the text of a view or function whenever they are bound, each after all of these that it
// needs.
std::vector<InfoPtr> users_of_text(const Catalog& catalog, ObjectId id) {
  std::set<ObjectId> inlined = {id};
  std::vector<InfoPtr> users;
  for (InfoPtr& dependant : catalog.all_dependants_of(id)) {
    const auto is_reached = [&](const Dependency& dependency) { return inlined.contains(dependency.object); };
    if (std::ranges::none_of(dependant->dependencies, is_reached)) continue;
    if (is_inlined(*dependant)) inlined.insert(dependant->id);
    users.push_back(std::move(dependant));
  }
  return users;
}

SqlError is_read_by(const ObjectInfo& old, const ObjectInfo& reader) {
  return SqlError(sqlstate::kDependentObjects, "cannot replace {}, because \"{}\" reads it", describe(old),
                  reader.name)
      .with_hint(kDropReadersHint);
}

void check_not_circular(const Catalog& catalog, const ObjectInfo& fresh, const ObjectInfo& old) {
  std::set<ObjectId> above = {old.id};
  for (const InfoPtr& dependant : catalog.all_dependants_of(old.id)) above.insert(dependant->id);
  for (const Dependency& dependency : fresh.dependencies) {
    if (!above.contains(dependency.object)) continue;
    if (is_inlined(old))
      throw is_read_by(old, *catalog.find(dependency.object)).with_detail("It would read itself.");
    throw SqlError(sqlstate::kDependentObjects, "cannot replace {}: its new query reads it", describe(old))
        .with_hint("Choose another name.");
  }
}

// Why a dependant could not go on, or nothing if it could.
std::optional<std::string> lack_of(const ObjectInfo& fresh, const ObjectInfo& old, const Dependency& need) {
  if (fresh.is_stream != old.is_stream)
    return fmt::format("It would become a {}.", fresh.is_stream ? "stream" : "relation");
  if (fresh.time.type != old.time.type)
    return fmt::format("Its times would be of type {}.", fresh.time.type.name());
  for (const ColumnNumber number : need.columns) {
    if (fresh.find_column(number)) continue;
    const ColumnInfo& column = old.columns[*old.find_column(number)];
    return fmt::format("It needs the column \"{}\" of type {}.", column.name, column.type.name());
  }
  return std::nullopt;
}

bool have_same_times(const ObjectInfo& a, const ObjectInfo& b) {
  const auto time_column = [](const ObjectInfo& info) {
    return info.time_column ? info.columns[*info.time_column].number : 0;
  };
  const auto keeps_offset = [&](const ColumnInfo& column) {
    const std::optional<size_t> ordinal = b.find_column(column.number);
    return !ordinal || b.columns[*ordinal].time_offset == column.time_offset;
  };
  return a.time == b.time && time_column(a) == time_column(b) && a.watermark_delay == b.watermark_delay &&
         std::ranges::all_of(a.columns, keeps_offset);
}

// The operators of a plan, with what they have taken from the times of their inputs.
std::string outline(const plan::Node& node, const plan::Plan& plan) {
  // A scan lists its columns in the order of its object's, which no operator above it depends on.
  std::string text = node.as<plan::Scan>() ? "scan" : plan::describe(node, plan);
  if (const auto* retime = node.as<plan::Retime>()) {
    const plan::TimeOffsets& offsets = node.input().properties.time_offsets;
    if (const auto found = offsets.find(retime->column); found != offsets.end())
      text += fmt::format(" {}", found->second.least);
  }
  if (const auto* join = node.as<plan::Join>(); join && join->interval)
    text += fmt::format(" {} {}", join->interval->least, join->interval->most);
  for (const plan::Node& input : node.inputs) text += fmt::format(" ({})", outline(input, plan));
  return text;
}

// The dependant as it is in `after`. Throws, with the reason as its message, if it cannot be what it was in
// `before`.
ObjectInfo bound_again(const Catalog& before, const Catalog& after, Functions& functions,
                       const ObjectInfo& dependant) {
  ObjectInfo info = dependant;
  if (!dependant.has_query) {
    Planning planning(after, functions, dependant);
    if (dependant.kind == ObjectKind::Function)
      check_function(planning.context, InlineFunction::of(dependant));
    check_expressions(planning.context, dependant);
    return info;
  }
  // The stored plan is no measure, since another optimiser may have made it.
  const plan::Plan was = plan_again(before, functions, dependant);
  const plan::Plan is = plan_again(after, functions, dependant);
  take_result(info, is);
  if (was.schema().size() != is.schema().size() || types_of(was.schema()) != types_of(is.schema()) ||
      info.is_stream != dependant.is_stream || info.time.type != dependant.time.type)
    throw SqlError(sqlstate::kDependentObjects, "Its columns would change.");
  if (dependant.as<QueryInfo>() && outline(was.root, was) != outline(is.root, is))
    throw SqlError(sqlstate::kDependentObjects,
                   "Their plans depend on how its columns relate to its rows' times.");
  for (size_t c = 0; c < info.columns.size(); ++c) info.columns[c].type = dependant.columns[c].type;
  return info;
}

}  // namespace

void check_replacement(const Catalog& catalog, const ObjectInfo& fresh, const ObjectInfo& old,
                       SourceOffset offset) {
  try {
    check_not_circular(catalog, fresh, old);
    if (is_inlined(old) && !have_same_text(fresh, old)) {
      for (const InfoPtr& user : users_of_text(catalog, old.id)) {
        if (has_compiled(*user))
          throw is_read_by(old, *user).with_detail("What it holds was made with the present definition.");
      }
    }
    for (const InfoPtr& reader : catalog.dependants_of(old.id)) {
      const auto lack =
          lack_of(fresh, old, *std::ranges::find(reader->dependencies, old.id, &Dependency::object));
      if (!lack) continue;
      throw SqlError(sqlstate::kDependentObjects,
                     "cannot replace {}: \"{}\" reads it, and its columns would change", describe(old),
                     reader->name)
          .with_detail(*lack)
          .with_hint(kDropReadersHint);
    }
  } catch (SqlError& error) {
    throw std::move(error).at(offset);
  }
}

bool have_same_text(const ObjectInfo& a, const ObjectInfo& b) {
  return defining_words(a.definition) == defining_words(b.definition) &&
         std::ranges::equal(a.bindings, b.bindings, mean_the_same);
}

}  // namespace definitions

bool changes_nothing(const NewObject& object) {
  using namespace definitions;
  if (!object.replaced) return false;
  const ObjectInfo& fresh = object.info;
  const ObjectInfo& old = *object.replaced;
  return have_same_text(fresh, old) && fresh.zone.name() == old.zone.name() &&
         values_by_name(fresh.options) == values_by_name(options_of(old)) && fresh.schema() == old.schema() &&
         fresh.watermark_delay == old.watermark_delay;
}

void follow_replacement(Definer& definer, const ObjectInfo& old) {
  using namespace definitions;
  Catalog& catalog = definer.catalog;
  if (!is_inlined(old) && have_same_times(old, *catalog.current(old))) return;
  Catalog before = Catalog::over(catalog);
  before.apply({{old.id, std::make_shared<const ObjectInfo>(old)}});
  std::set<ObjectId> changed = {old.id};
  for (const InfoPtr& dependant : catalog.all_dependants_of(old.id)) {
    const auto has_changed = [&](const Dependency& dependency) {
      return changed.contains(dependency.object);
    };
    if (dependant->kind == ObjectKind::Index || std::ranges::none_of(dependant->dependencies, has_changed))
      continue;
    ObjectInfo info;
    try {
      info = bound_again(before, catalog, definer.context.functions, *dependant);
    } catch (const SqlError& error) {
      throw SqlError(sqlstate::kDependentObjects,
                     R"(cannot replace "{}" in a way that changes what "{}" does)", old.name, dependant->name)
          .with_detail(error.message)
          .with_hint(kDropReadersHint);
    }
    if (is_inlined(info)) changed.insert(info.id);
    if (have_same_times(*dependant, info)) continue;
    changed.insert(info.id);
    before.apply({{dependant->id, dependant}});
    catalog.put(std::move(info));
  }
}

}  // namespace weir
