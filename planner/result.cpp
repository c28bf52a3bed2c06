#include "planner/result.h"

#include <algorithm>

#include "planner/planner.h"

namespace weir {
namespace {

std::string way_to_a_stream(const plan::Plan& plan) {
  if (plan.root.any(
          [](const plan::Node& node) { return node.as<plan::ClosingWindow>() && node.properties.retracts; }))
    return " A window's EMIT makes a stream if it is DISCARDING or ACCUMULATING.";
  if (plan.root.any([](const plan::Node& node) { return node.as<plan::Over>() && node.properties.retracts; }))
    return " OVER makes a stream if it is ordered by the time column alone, and reads no later row.";
  return "";
}

}  // namespace

ObjectInfo describe_result(const ast::Create& create, const plan::Plan& plan) {
  ObjectInfo info{{.name = catalog_name(create.name), .kind = create.kind, .has_query = true}};
  info.is_stream = plan.root.properties.is_stream;
  info.time = plan.time;
  info.query = create.query;
  info.query_text = create.query_text;
  for (const Field& field : renamed(plan.schema(), create.column_aliases)) {
    if (create.kind != ObjectKind::Sink &&
        std::ranges::count(info.columns, field.name, &ColumnInfo::name) > 0) {
      throw SqlError(sqlstate::kDuplicateColumn, "column \"{}\" specified more than once", field.name)
          .at(create.query->offset)
          .with_hint("Give each column a name of its own with AS.");
    }
    const plan::TimeOffsets& offsets = plan.root.properties.time_offsets;
    const auto offset = offsets.find(plan.root.columns[info.columns.size()].id);
    info.columns.push_back({field.name, field.type});
    if (offset != offsets.end()) info.columns.back().time_offset = offset->second;
  }
  if (const auto* retime = plan.root.as<plan::Retime>()) {
    info.time_column = plan::index_of(plan.root.columns, retime->column);
    info.time = {TimeDomain::Origin::Event, info.columns[*info.time_column].type};
    info.watermark_delay = retime->delay;
  }
  if (create.kind == ObjectKind::Stream && !info.is_stream) {
    throw SqlError(sqlstate::kWrongObjectType,
                   "this query's result is a relation, whose rows can be taken back, and not a stream")
        .at(create.query->offset)
        .with_hint("Use CREATE MATERIALIZED VIEW, or ISTREAM(...) for a stream of the rows that it adds." +
                   way_to_a_stream(plan));
  }
  return info;
}

}  // namespace weir
