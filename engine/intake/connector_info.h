#pragma once

#include "planner/planner.h"

// What the catalog records of an object's connector, so that the object can be restored without it.
namespace weir {

bool names_connector(const std::vector<Option>& options);
// With the values of env(), if they are a connector's.
std::vector<Option> revealed(std::vector<Option> options);
// In lower case; empty if it has none.
std::string connector_of(const ObjectInfo& object);

// For a stream that has a connector, or a table that has a live one.
void describe_source(PlanContext& context, ObjectInfo& object, bool is_live);
// For a sink that has its QueryInfo. `key` is what its connector makes of the option of that name.
void describe_sink(ObjectInfo& sink, const plan::Plan& plan, std::vector<size_t> key);

// A finite file is its stream's history, and each query reads it for itself.
inline bool is_read_on_demand(const ObjectInfo& object) {
  return object.as<SourceInfo>() && !object.as<SourceInfo>()->is_live;
}

}  // namespace weir
