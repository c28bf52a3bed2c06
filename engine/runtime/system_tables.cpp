#include "engine/runtime/system_tables.h"

#include <algorithm>

#include "common/text_form.h"
#include "engine/runtime/database.h"
#include "engine/runtime/query.h"

namespace weir {
namespace {

using Row = std::vector<Value>;

Value text_or_null(std::optional<std::string> text) {
  return text ? Value::text(std::move(*text)) : Value::null(TypeId::Text);
}

// The clock is logged only when something is due, so it may be ahead of the stream's last step.
Time watermark_now(Database& database, const Object& stream) {
  const bool is_open = stream.time && !stream.is_read_on_demand() && !stream.channel->is_finished();
  return std::max(stream.channel->watermark(),
                  is_open ? stream.time->watermark_by_clock(database.now()) : kNoTime);
}

std::optional<Row> stream_row(Database& database, Object& object) {
  const ObjectInfo& info = *object.info;
  if (info.kind != ObjectKind::Stream || info.is_system) return std::nullopt;
  Channel& channel = *object.channel;
  // Each query reads a finite file for itself, so the stream has no counts of its own.
  const auto count = [&](int64_t value) {
    return object.is_read_on_demand() ? Value::null(TypeId::BigInt) : Value::bigint(value);
  };
  std::optional<std::string> watermark;
  if (const Time time = watermark_now(database, object); time != kNoTime)
    watermark = format_value({info.time.type, time}, TimeZone());
  return Row{Value::text(info.name), count(channel.rows()), count(channel.late_rows()),
             text_or_null(watermark), Value::bigint(static_cast<int64_t>(channel.history().bytes()))};
}

const char* status_of(const Query& query) {
  if (query.failure()) return "failed";
  if (query.is_finished()) return "finished";
  return query.has_caught_up() ? "running" : "backfilling";
}

std::optional<Row> query_row(Database& /*database*/, Object& object) {
  if (!object.query) return std::nullopt;
  const Query& query = *object.query;
  const size_t contents_bytes =
      object.channel && !object.info->is_stream ? object.channel->contents().bytes() : 0;
  return Row{Value::text(object.info->name),
             Value::text(status_of(query)),
             Value::bigint(query.counters().rows_in),
             Value::bigint(query.counters().rows_out),
             Value::bigint(query.counters().late_rows),
             Value::bigint(0),  // every query is exact: none sheds rows
             Value::bigint(static_cast<int64_t>(query.state_bytes() + contents_bytes)),
             text_or_null(query.waiting_for()),
             text_or_null(query.failure() ? std::optional(query.failure()->message) : std::nullopt)};
}

struct SystemTable {
  std::string name;
  Schema schema;
  std::optional<Row> (*row_of)(Database& database, Object& object);
};

const std::vector<SystemTable>& all_tables() {
  constexpr TypeId kText = TypeId::Text;
  constexpr TypeId kCount = TypeId::BigInt;
  static const std::vector<SystemTable> tables = {
      {"weir.streams",
       {{"name", kText},
        {"rows", kCount},
        {"late_rows", kCount},
        {"watermark", kText},
        {"history_bytes", kCount}},
       stream_row},
      {"weir.queries",
       {{"name", kText},
        {"status", kText},
        {"rows_in", kCount},
        {"rows_out", kCount},
        {"late_rows", kCount},
        {"shed_rows", kCount},
        {"state_bytes", kCount},
        {"waiting_for", kText},
        {"error", kText}},
       query_row},
  };
  return tables;
}

}  // namespace

std::vector<ObjectInfo> system_tables() {
  std::vector<ObjectInfo> infos;
  for (const SystemTable& table : all_tables()) {
    ObjectInfo& info =
        infos.emplace_back(ObjectInfo{.name = table.name, .kind = ObjectKind::Table, .is_system = true});
    for (const Field& field : table.schema) info.columns.push_back({field.name, field.type});
  }
  return infos;
}

Rows read_system_table(Database& database, const std::string& name) {
  const SystemTable& table = *std::ranges::find(all_tables(), name, &SystemTable::name);
  std::vector<Row> rows;
  for (const auto& [_, object] : database.objects()) {
    if (std::optional<Row> row = table.row_of(database, *object)) rows.push_back(std::move(*row));
  }
  return Rows::from_values(types_of(table.schema), rows);
}

}  // namespace weir
