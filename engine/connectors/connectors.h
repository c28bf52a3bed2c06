#pragma once

#include "engine/connectors/delivery.h"
#include "engine/connectors/source_pump.h"

namespace weir {

// The connectors that run for sources and sinks. They are no part of the state machine: they follow its
// catalog, and reach it only through the writer.
class Connectors {
 public:
  explicit Connectors(Writer& writer) : writer_(writer), threads_(writer.runtime.connector_host.get()) {}
  Connectors(const Connectors&) = delete;
  Connectors& operator=(const Connectors&) = delete;

  // For drafts. Neither writes anything until it is started, which its commit does.
  SourcePump& add_source(const ObjectPtr& draft);
  Delivery& add_delivery(const ObjectPtr& draft, Destination destination);
  // Starts, remakes or ends the object's connector, as the object now is. One that cannot be made has failed.
  void follow(const ObjectPtr& object);

  // Each is null if the object has none.
  SourcePump* source_of(const Object& object) const;
  Delivery* delivery_of(const Object& object) const;
  const SqlError* failure_of(const Object& object) const;

  void stop_sources(bool are_finite_ones_spared);
  void stop_threads() { threads_.close_all(); }

 private:
  struct Running {
    ObjectPtr object;
    InfoPtr known;  // for which it was made
    std::unique_ptr<SourcePump> source;
    std::unique_ptr<Delivery> delivery;
    std::optional<SqlError> failure;
  };

  const Running* find(const Object& object) const;
  void follow_source(Running& running);
  void follow_sink(Running& running);

  Writer& writer_;
  ConnectorThreads threads_;
  std::map<const Object*, Running> running_;
};

// Takes the options of a sink's connector, which lies outside the process. `is_restored` is as in
// SinkContext.
Destination destination_for(const Runtime& runtime, const ObjectInfo& sink, OptionReader& options,
                            const Secrets& secrets, bool is_restored);
// The same, with the options that the catalog has.
Destination destination_for(const Runtime& runtime, const ObjectInfo& sink, bool is_restored);

// Whether ALTER can set that option of the object's connector.
bool is_connector_option(const ObjectInfo& object, std::string_view name);
// Whether two sinks write alike to one place, so that the one can go on where the other stops.
bool have_same_destination(const ObjectInfo& a, const ObjectInfo& b);
// For a statement that has done its work, although its object's connector is in trouble.
Notice still_trying(const Object& object, const SqlError& trouble);

}  // namespace weir
