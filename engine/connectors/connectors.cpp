#include "engine/connectors/connectors.h"

#include "connectors/alterable_options.h"
#include "engine/connectors/output_sink.h"
#include "engine/queries/query.h"
#include "planner/definitions.h"

namespace weir {
namespace {

// Its options that pass the test, as they were written.
std::map<std::string, std::string> spelling_of(const ObjectInfo& object, const auto& test) {
  std::map<std::string, std::string> options;
  for (const Option& option : options_of(object)) {
    if (test(option.name)) options[option.name] = value_as_written(option);
  }
  return options;
}

bool has_other_connector_options(const ObjectInfo& before, const ObjectInfo& after) {
  const auto counts = [&](std::string_view name) { return is_connector_option(after, name); };
  return spelling_of(before, counts) != spelling_of(after, counts);
}

}  // namespace

const Connectors::Running* Connectors::find(const Object& object) const {
  const auto found = running_.find(&object);
  return found == running_.end() ? nullptr : &found->second;
}

SourcePump* Connectors::source_of(const Object& object) const {
  return find(object) ? find(object)->source.get() : nullptr;
}

Delivery* Connectors::delivery_of(const Object& object) const {
  return find(object) ? find(object)->delivery.get() : nullptr;
}

const SqlError* Connectors::failure_of(const Object& object) const {
  const Running* running = find(object);
  return running && running->failure ? &*running->failure : nullptr;
}

SourcePump& Connectors::add_source(const ObjectPtr& draft) {
  Running& running = running_[draft.get()] = {draft, draft->info};
  return *(running.source = std::make_unique<SourcePump>(writer_, threads_, *draft));
}

Delivery& Connectors::add_delivery(const ObjectPtr& draft, Destination destination) {
  Running& running = running_[draft.get()] = {draft, draft->info};
  return *(running.delivery = std::make_unique<Delivery>(writer_, threads_, *draft, std::move(destination)));
}

void Connectors::follow(const ObjectPtr& object) {
  if (object->life == Object::Life::Dropped) running_.erase(object.get());
  const bool is_sink = object->info->kind == ObjectKind::Sink;
  if (object->life != Object::Life::Committed || !(is_sink || object->info->as<SourceInfo>())) return;
  Running& running = running_.try_emplace(object.get(), Running{object, object->info}).first->second;
  try {
    is_sink ? follow_sink(running) : follow_source(running);
    running.failure.reset();
  } catch (const SqlError& error) {
    running.failure = error;
    running.failure->offset.reset();
  }
  running.known = object->info;
}

void Connectors::follow_source(Running& running) {
  Object& object = *running.object;
  const ObjectInfo& before = *running.known;
  const bool is_reset = before.as<SourceInfo>()->resets != object.info->as<SourceInfo>()->resets;
  // A draft's pump has a position to log, and perhaps rows, before it gives way.
  if (running.source) running.source->start();
  if (is_reset || !have_same_layout(before, *object.info) ||
      has_other_connector_options(before, *object.info)) {
    running.source.reset();
    object.source.reset();
  }
  if (!weir::source_of(writer_.runtime, object).source->is_live() || running.source) return;
  (running.source = std::make_unique<SourcePump>(writer_, threads_, object, is_reset))->start();
}

void Connectors::follow_sink(Running& running) {
  Object& sink = *running.object;
  const Runtime& runtime = writer_.runtime;
  if (!sink.channel) {
    if (connector_of(*sink.info) != "stdout" || sink.output->needs_durable_input()) return;
    OptionReader options(revealed(options_of(*sink.info)));
    std::unique_ptr<Outlet> output = make_output_sink(*sink.info, options, runtime);
    sink.query->redirect(*output);
    sink.output = std::move(output);
    return;
  }
  if (!running.delivery) {
    running.delivery =
        std::make_unique<Delivery>(writer_, threads_, sink, destination_for(runtime, *sink.info, true));
  } else if (has_other_connector_options(*running.known, *sink.info)) {
    running.delivery->redirect(destination_for(runtime, *sink.info, true));
  }
  if (!sink.query->is_paused()) running.delivery->start();
}

void Connectors::stop_sources(bool are_finite_ones_spared) {
  for (auto& [object, running] : running_) {
    if (running.source && !(are_finite_ones_spared && running.source->is_finite())) running.source.reset();
  }
}

Destination destination_for(const Runtime& runtime, const ObjectInfo& sink, OptionReader& options,
                            const Secrets& secrets, bool is_restored) {
  if (!is_restored) secrets.require_set();
  const std::string connector = connector_of(sink);
  const bool is_of_host = runtime.is_host_connector(connector);
  SinkContext context{sink.schema(),
                      is_of_host ? read_key_option(options, sink.schema())
                                 : read_sink_key(connector, options, sink.schema(), secrets),
                      runtime.files, sink.zone, is_restored};
  const SinkShape shape{context.key, !sink.is_stream && context.key.empty()};
  context.is_relation = !sink.is_stream;
  if (shape.has_diffs) context.schema.insert(context.schema.begin(), {"weir_diff", TypeId::Integer});
  return {is_of_host ? runtime.connector_host->make_sink(options, context)
                     : make_sink(connector, options, context, secrets),
          shape};
}

Destination destination_for(const Runtime& runtime, const ObjectInfo& sink, bool is_restored) {
  std::vector<Option> given = options_of(sink);
  const Secrets secrets(given);
  if (std::ranges::count(sink_connectors(), connector_of(sink)) == 0) secrets.require_set();
  OptionReader options(std::move(given));
  return destination_for(runtime, sink, options, secrets, is_restored);
}

bool is_connector_option(const ObjectInfo& object, std::string_view name) {
  const std::string connector = connector_of(object);
  if (object.kind == ObjectKind::Sink) return is_alterable_sink_option(connector, name);
  const auto* source = object.as<SourceInfo>();
  return source && source->is_live && is_alterable_source_option(connector, name);
}

bool have_same_destination(const ObjectInfo& a, const ObjectInfo& b) {
  const auto is_of_connector = [](std::string_view name) {
    constexpr std::string_view kOfQuery[] = {"memory_limit", "on_error", "overload",
                                             "priority",     "start",    "state_ttl"};
    return std::ranges::count(kOfQuery, name) == 0;
  };
  return a.as<QueryInfo>()->has_steps && spelling_of(a, is_of_connector) == spelling_of(b, is_of_connector) &&
         a.zone.name() == b.zone.name();
}

Notice still_trying(const Object& object, const SqlError& trouble) {
  return Notice(sqlstate::kWarning, "\"{}\" will try again: {}", object.info->name, trouble.message)
      .with_hint("weir.connectors shows how it goes.");
}

}  // namespace weir
