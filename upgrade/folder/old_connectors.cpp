#include "upgrade/folder/old_connectors.h"

#include "common/encoding/tagged.h"
#include "common/options/secrets.h"
#include "connectors/sink.h"
#include "engine/entries/connector_state.h"
#include "engine/intake/connector_info.h"
#include "upgrade/connectors/positions.h"
#include "upgrade/folder/records.h"

namespace weir::format1 {
namespace {

// The connector's name and one more option, with the values of their variables.
OptionReader needed_options(const ObjectInfo& object, std::string_view name = "") {
  std::vector<Option> options = object.options;
  std::erase_if(options,
                [&](const Option& option) { return option.name != "connector" && option.name != name; });
  Secrets(options).require_set();
  return OptionReader(std::move(options));
}

std::string needed_connector(const ObjectInfo& object) {
  needed_options(object);
  return connector_of(object);
}

bool has_live_source(const ObjectInfo& object) {
  const std::string connector = needed_connector(object);
  const auto has = [&](const char* name) {
    return std::ranges::count(object.options, name, &Option::name) > 0;
  };
  if (connector == "file") return needed_options(object, "follow").boolean("follow").value_or(false);
  if (connector == "datagen" || connector == "nexmark") return !has("rows") || has("rows_per_second");
  return connector == "kafka";
}

}  // namespace

void describe_old_source(PlanContext& context, ObjectInfo& object) {
  if (!names_connector(object.options)) return;
  // A table that was loaded from a file has its rows already.
  if (const bool is_live = has_live_source(object); is_live || object.is_stream)
    describe_source(context, object, is_live);
}

void describe_old_sink(ObjectInfo& sink, const plan::Plan& plan) {
  const std::string connector = needed_connector(sink);
  OptionReader options = needed_options(sink, "key");
  const bool takes_key = connector == "kafka" || connector == "postgres";
  describe_sink(sink, plan, takes_key ? read_key_option(options, sink.schema()) : std::vector<size_t>());
}

entry::ConnectorState convert_connector_state(const ObjectInfo& object, std::string_view state) {
  const std::string connector = connector_of(object);
  if (object.kind == ObjectKind::Sink) {
    const auto [identity, step, mark] = from_bytes<DeliveryState>(state);
    return {object.id, encoded(saved::SinkState{identity, step, upgrade::sink_mark(connector, mark, step)}),
            step};
  }
  const auto [position, newest, is_reset] = from_bytes<FeedState>(state);
  return {object.id, encoded(saved::SourceState{.position = upgrade::source_position(connector, position),
                                                .newest = newest,
                                                .is_reset = is_reset})};
}

entry::ConnectorState generator_state(const ObjectInfo& stream, int64_t offset) {
  return {stream.id, encoded(saved::SourceState{.offset = offset})};
}

}  // namespace weir::format1
