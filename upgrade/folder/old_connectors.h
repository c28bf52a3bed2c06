#pragma once

#include "engine/entries/entry.h"
#include "planner/planner.h"

// What format 1 knew of connectors. None of this opens a connector, so its file or broker need not be there.
namespace weir::format1 {

// These record in an object what CREATE learns from its connector, if it has one. They throw if that depends
// on an environment variable that is not set.
void describe_old_source(PlanContext& context, ObjectInfo& object);
void describe_old_sink(ObjectInfo& sink, const plan::Plan& plan);

entry::ConnectorState convert_connector_state(const ObjectInfo& object, std::string_view state);
entry::ConnectorState generator_state(const ObjectInfo& stream, int64_t offset);

}  // namespace weir::format1
