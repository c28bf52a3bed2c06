#include "planner/result.h"

#include <algorithm>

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

std::vector<ColumnInfo> result_columns(const ast::Create& create, const plan::Plan& plan) {
  const Schema schema = plan.schema();
  const std::vector<ast::Name>& aliases = create.column_aliases;
  if (aliases.size() > schema.size()) {
    throw SqlError(sqlstate::kInvalidColumnReference, "{} column names are given for {} columns",
                   aliases.size(), schema.size())
        .at(aliases[schema.size()].offset)
        .with_hint("Leave out the extra names.");
  }
  std::vector<ColumnInfo> columns;
  for (const Field& field : schema) {
    const std::string& name = columns.size() < aliases.size() ? aliases[columns.size()].text : field.name;
    if (create.kind != ObjectKind::Sink && std::ranges::count(columns, name, &ColumnInfo::name) > 0) {
      throw SqlError(sqlstate::kDuplicateColumn, "column \"{}\" specified more than once", name)
          .at(create.query->offset)
          .with_hint("Give each column a name of its own with AS.");
    }
    columns.push_back({name, field.type});
  }
  return columns;
}

void take_result(RelationInfo& info, const plan::Plan& plan) {
  info.is_stream = plan.root.properties.is_stream;
  info.time = plan.time;
  const Schema schema = plan.schema();
  const plan::TimeOffsets& offsets = plan.root.properties.time_offsets;
  for (size_t c = 0; c < schema.size(); ++c) {
    const auto offset = offsets.find(plan.root.columns[c].id);
    info.columns[c].type = schema[c].type;
    info.columns[c].time_offset = offset == offsets.end() ? std::nullopt : std::optional(offset->second);
  }
  if (const auto* retime = plan.root.as<plan::Retime>()) {
    info.time_column = plan::index_of(plan.root.columns, retime->column);
    info.time = {TimeDomain::Origin::Event, info.columns[*info.time_column].type};
    info.watermark_delay = retime->delay;
  }
}

ObjectInfo describe_result(const ast::Create& create, const plan::Plan& plan) {
  ObjectInfo info{{.name = create.name.name,
                   .kind = create.kind,
                   .has_query = true,
                   .columns = result_columns(create, plan)}};
  take_result(info, plan);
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
