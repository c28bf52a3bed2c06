#include "engine/intake/connector_info.h"

#include <algorithm>

#include "common/options/secrets.h"
#include "common/strings.h"
#include "engine/output/sink_steps.h"
#include "planner/physical/stored_plan.h"

namespace weir {

bool names_connector(const std::vector<Option>& options) {
  return std::ranges::count(options, "connector", &Option::name) > 0;
}

std::vector<Option> revealed(std::vector<Option> options) {
  if (names_connector(options)) Secrets{options};
  return options;
}

std::string connector_of(const ObjectInfo& object) {
  return ascii_lower(OptionReader(revealed(object.options)).text("connector").value_or(""));
}

void describe_source(PlanContext& context, ObjectInfo& object, bool is_live) {
  object.has_connector = true;
  object.follows_server_clock &= is_live;
  object.details = SourceInfo{is_live, stored_expressions(plan_completion(context, object))};
}

void describe_sink(ObjectInfo& sink, const plan::Plan& plan, std::vector<size_t> key) {
  const std::string connector = connector_of(sink);
  QueryInfo& query = *sink.as<QueryInfo>();
  query.has_steps = connector != "stdout" && connector != "blackhole";
  query.sink_key = std::move(key);
  query.fixes_order = query.has_steps && !orders_its_steps(plan);
}

}  // namespace weir
