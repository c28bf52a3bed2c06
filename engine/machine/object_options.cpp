#include "engine/machine/object_options.h"

#include "common/limits.h"
#include "common/strings.h"
#include "engine/queries/query.h"
#include "planner/definitions.h"

namespace weir {
namespace {

constexpr int kTopPriority = 100;

struct Tunables {
  Retention retention;
  StreamTime::Options time;
  bool ignores_bad_rows = false;
  Query::Tuning query;
};

// A view of a stream holds all its rows. A relation holds its contents, and no steps.
Retention read_retention(OptionReader& options, const ObjectInfo& info, Retention of_stream) {
  Retention retention = !info.is_stream                   ? Retention{.micros = 0}
                        : info.kind == ObjectKind::Stream ? of_stream
                                                          : Retention();
  if (const auto micros = options.duration_micros("retention")) {
    retention = of_stream;
    retention.micros = *micros;
    retention.has_default_age = false;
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

Tunables read_tunables(const Runtime& runtime, const ObjectInfo& info, OptionReader& options) {
  Tunables tunables;
  if (!holds_rows(info)) return tunables;
  if (info.kind != ObjectKind::Sink)
    tunables.retention = read_retention(options, info, runtime.default_retention());
  if (info.is_stream && info.is_base()) tunables.time = read_time_options(options, info);
  if (!info.is_base() || names_connector(info.options))
    tunables.ignores_bad_rows = options.choice("on_error", {"stop", "ignore"}) == "ignore";
  if (info.is_base()) return tunables;
  tunables.query = {
      read_memory_limit(options), static_cast<int>(options.integer("priority", 0, kTopPriority).value_or(0)),
      options.choice("overload", {"backpressure", "shed"}) == "shed", tunables.ignores_bad_rows};
  return tunables;
}

// A value may come from a variable that is no longer set. Its connector says so, and meanwhile nothing is
// dropped.
Tunables stored_tunables(const Runtime& runtime, const ObjectInfo& info) {
  if (info.id == Catalog::kRejectedStream) return {.retention = {.rows = limits::kRejectedRows}};
  try {
    OptionReader options(revealed(options_of(info)));
    return read_tunables(runtime, info, options);
  } catch (const SqlError&) {
    return {};
  }
}

}  // namespace

void check_options(const Runtime& runtime, const ObjectInfo& object, OptionReader& options) {
  read_tunables(runtime, object, options);
}

void refuse_zero_memory_limit(const std::vector<Option>& given) {
  OptionReader options(given);
  if (read_memory_limit(options) == 0)
    throw options.invalid("memory_limit", "It must be a size, such as '256 MiB', or 'none' for no limit.");
}

void apply_options(const Runtime& runtime, Object& object) {
  const Tunables tunables = stored_tunables(runtime, *object.info);
  if (object.channel) object.channel->set_retention(tunables.retention);
  if (object.time) object.time->set_options(tunables.time);
  object.ignores_bad_rows = tunables.ignores_bad_rows;
  if (object.query) object.query->tune(tunables.query);
}

}  // namespace weir
