#include "engine/machine/object_options.h"

#include <algorithm>

#include "common/strings.h"
#include "engine/connectors/connectors.h"
#include "engine/queries/query.h"
#include "engine/runtime/builder.h"
#include "engine/sessions/database.h"

namespace weir {
namespace {

constexpr int kTopPriority = 100;
constexpr char kVariableMark = '\0';  // no text has one

struct Tunables {
  Retention retention;
  StreamTime::Options time;
  bool ignores_bad_rows = false;
  size_t memory_limit = SIZE_MAX;
  int priority = 0;
  bool sheds = false;
};

// A view of a stream holds all its rows. A relation holds its contents, and no steps.
Retention read_retention(OptionReader& options, const ObjectInfo& info, Retention of_stream) {
  Retention retention = !info.is_stream                   ? Retention{.micros = 0}
                        : info.kind == ObjectKind::Stream ? of_stream
                                                          : Retention();
  if (const auto micros = options.duration_micros("retention")) {
    retention = of_stream;
    retention.micros = *micros;
  }
  if (const auto bytes = options.byte_size("retention_bytes")) {
    retention.bytes = *bytes;
    retention.has_default_bytes = false;
  }
  return retention;
}

size_t read_memory_limit(OptionReader& options) {
  if (equals_ignoring_case(options.text("memory_limit").value_or("none"), "none")) return SIZE_MAX;
  return *options.byte_size("memory_limit");
}

Tunables read_tunables(const Database& database, const Object& object, OptionReader& options) {
  Tunables tunables;
  if (object.channel && object.info->kind != ObjectKind::Sink)
    tunables.retention = read_retention(options, *object.info, database.default_retention());
  if (object.time) tunables.time = read_time_options(options, *object.info);
  const bool runs_query = object.info->query && object.info->kind != ObjectKind::View;
  if (object.source || runs_query)
    tunables.ignores_bad_rows = options.choice("on_error", {"stop", "ignore"}) == "ignore";
  if (runs_query) {
    tunables.memory_limit = read_memory_limit(options);
    tunables.priority = static_cast<int>(options.integer("priority", 0, kTopPriority).value_or(0));
    tunables.sheds = options.choice("overload", {"backpressure", "shed"}) == "shed";
  }
  return tunables;
}

// The catalog, with other definitions for some names.
class Overlay final : public Catalog {
 public:
  explicit Overlay(const Catalog& base) : base_(base) {}

  std::shared_ptr<const ObjectInfo> find(const std::string& name) const override {
    const auto found = changed.find(name);
    return found == changed.end() ? base_.find(name) : found->second;
  }
  std::vector<std::string> names() const override { return base_.names(); }

  std::map<std::string, std::shared_ptr<const ObjectInfo>> changed;

 private:
  const Catalog& base_;
};

}  // namespace

std::string outline(const plan::Node& node, const plan::Plan& plan) {
  std::string text = plan::describe(node, plan);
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

void check_options(const Database& database, const Object& object, OptionReader& options) {
  read_tunables(database, object, options);
}

void refuse_zero_memory_limit(const std::vector<Option>& given) {
  OptionReader options(given);
  if (read_memory_limit(options) == 0)
    throw options.invalid("memory_limit", "It must be a size, such as '256 MiB', or 'none' for no limit.");
}

bool names_connector(const std::vector<Option>& options) {
  return std::ranges::count(options, "connector", &Option::name) > 0;
}

std::vector<Option> revealed(std::vector<Option> options) {
  if (names_connector(options)) Secrets{options};
  return options;
}

std::string connector_of(const Object& object) {
  return ascii_lower(OptionReader(revealed(object.options)).text("connector").value_or(""));
}

void amend_option(Amendments& amendments, const Option& option) {
  amendments.options[option.name] = option.variable.empty() ? option.value : kVariableMark + option.variable;
}

std::vector<Option> amended_options(const Amendments& amendments) {
  std::vector<Option> options;
  for (const auto& [name, value] : amendments.options)
    options.push_back(value.starts_with(kVariableMark) ? Option{.name = name, .variable = value.substr(1)}
                                                       : Option{name, value});
  return options;
}

std::vector<Option> options_of(const Object& object, const Amendments& amendments) {
  std::vector<Option> options = amended_options(amendments);
  for (Option option : object.options) {
    option.offset = 0;  // it was in another statement
    if (!amendments.options.contains(option.name)) options.push_back(std::move(option));
  }
  return options;
}

void apply_options(const Database& database, Object& object) {
  OptionReader options(revealed(options_of(object, object.definition.amendments)));
  const Tunables tunables = read_tunables(database, object, options);
  if (object.channel) object.channel->set_retention(tunables.retention);
  if (object.time) object.time->set_options(tunables.time);
  object.ignores_bad_rows = tunables.ignores_bad_rows;
  if (!object.query) return;
  object.query->shedder().set_enabled(tunables.sheds);
  object.query->memory().set_limit(tunables.memory_limit);
  object.query->set_priority(tunables.priority);
  object.query->set_ignores_failing_rows(tunables.ignores_bad_rows);
}

void apply_amendments(Database& database, Object& object, const Amendments& amendments) {
  const Amendments before = std::exchange(object.definition.amendments, amendments);
  if (object.info->is_system) return;
  if (amendments.columns.size() > before.columns.size()) {
    ObjectInfo info = *object.info;
    for (const auto& [name, type, added_at] : std::span(amendments.columns).subspan(before.columns.size())) {
      info.columns.insert(std::ranges::find(info.columns, true, &ColumnInfo::hidden),
                          {.name = name, .type = type, .added_at = added_at});
    }
    object.info = std::make_shared<const ObjectInfo>(std::move(info));
    object.channel->redefine(object.info);
  }
  apply_options(database, object);
  const auto changes_link = [&](const auto& option) {
    const auto old = before.options.find(option.first);
    return (old == before.options.end() || old->second != option.second) &&
           is_link_option(object, option.first);
  };
  if (std::ranges::any_of(amendments.options, changes_link)) remake_link(database, object);
  if (object.query) {
    object.query->set_pause(amendments.paused_at);
  } else if (object.channel) {
    object.channel->on_change();
  }
}

bool has_same_columns(const ObjectInfo& a, const ObjectInfo& b) {
  return a.schema() == b.schema() && a.is_stream == b.is_stream && a.time.type == b.time.type;
}

bool has_same_times(const ObjectInfo& a, const ObjectInfo& b) {
  return a.time == b.time && a.time_column == b.time_column && a.watermark_delay == b.watermark_delay &&
         std::ranges::equal(a.columns, b.columns, {}, &ColumnInfo::time_offset, &ColumnInfo::time_offset);
}

std::vector<std::pair<ObjectPtr, ObjectInfo>> replan_dependants(Database& database,
                                                                const ObjectInfo& replacement) {
  std::vector<std::pair<ObjectPtr, ObjectInfo>> changed;
  if (has_same_times(*database.find(replacement.name), replacement)) return changed;
  Overlay catalog(database);
  catalog.changed[replacement.name] = std::make_shared<const ObjectInfo>(replacement);
  for (const ObjectPtr& object : database.objects_in_order()) {
    const auto has_changed = [&](const std::string& name) { return catalog.changed.contains(name); };
    if (!object->query || std::ranges::none_of(object->dependencies, has_changed)) continue;
    const plan::Plan& running = object->query->plan();
    std::string detail = "Their plans depend on how its columns relate to its rows' times.";
    try {
      const auto [info, plan] = replan(catalog, *object);
      if (has_same_columns(info, *object->info) &&
          outline(plan.root, plan) == outline(running.root, running)) {
        catalog.changed[info.name] = std::make_shared<const ObjectInfo>(info);
        changed.emplace_back(object, info);
        continue;
      }
    } catch (const SqlError& error) {
      detail = error.message;
    }
    throw SqlError(sqlstate::kDependentObjects, R"(cannot replace "{}" in a way that changes what "{}" does)",
                   replacement.name, object->info->name)
        .with_detail(detail)
        .with_hint("Drop what reads it first, or choose another name.");
  }
  return changed;
}

}  // namespace weir
