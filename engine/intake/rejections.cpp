#include "engine/intake/rejections.h"

#include <algorithm>
#include <utility>

#include "common/encoding/text_form.h"
#include "common/limits.h"
#include "common/strings.h"

namespace weir {

ObjectInfo Rejections::stream_info() {
  ObjectInfo info{{.id = Catalog::kRejectedStream, .kind = ObjectKind::Stream, .is_system = true}};
  info.schema_id = Catalog::kWeirSchema;
  info.own_name = "rejected";
  for (const char* name : {"object", "reason", "detail", "raw"}) info.columns.push_back({name, TypeId::Text});
  info.columns.push_back({.name = "arrival_time", .type = TypeId::TimestampTz, .hidden = true});
  for (ColumnInfo& column : info.columns) column.number = ++info.last_column;
  info.is_stream = info.follows_server_clock = true;
  info.time.origin = TimeDomain::Origin::Arrival;
  return info;
}

void Rejections::add(const RelationInfo& object, RejectReason reason, std::string_view detail,
                     std::string_view raw) {
  if (reason != RejectReason::Late) ++error_counts_[object.id];
  add(object.name, reason, detail, raw, {});
}

void Rejections::add_note(const std::string& object, std::string_view detail) {
  add(object, RejectReason::Error, detail, "", {});
}

void Rejections::add(const std::string& query, RejectReason reason, std::string_view detail,
                     std::string_view raw, Origin origin) {
  constexpr const char* kReasons[] = {"late", "malformed", "future", "error"};
  if (is_logged(origin)) return;
  rows_.push_back({origin,
                   {Value::text(query), Value::text(kReasons[static_cast<size_t>(reason)]),
                    Value::text(printable(detail, limits::kRejectedRawBytes)),
                    Value::text(printable(raw, limits::kRejectedRawBytes))}});
}

std::pair<Rows, Rejections::Counts> Rejections::take() {
  std::vector<std::vector<Value>> rows;
  Counts counts;
  for (auto& [origin, values] : std::exchange(rows_, {})) {
    rows.push_back(std::move(values));
    if (origin.query != 0) counts[origin.query] = origin.number;
  }
  return {Rows::from_values(std::vector<Type>(4, TypeId::Text), rows), std::move(counts)};
}

void Rejections::note_logged(const Counts& counts) {
  for (const auto& [query, count] : counts) logged_[query] = count;
  std::erase_if(rows_, [&](const auto& row) { return is_logged(row.first); });
}

bool Rejections::is_logged(Origin origin) const {
  const auto found = logged_.find(origin.query);
  return found != logged_.end() && origin.number <= found->second;
}

std::string lateness_text(const LateRow& late, Type time, const TimeZone& zone) {
  return fmt::format("its time is {}, and the watermark was at {}", format_value({time, late.time}, zone),
                     format_value({time, late.watermark}, zone));
}

std::string row_text(const Rows& rows, size_t row, const TimeZone& zone, size_t columns) {
  std::string line;
  for (size_t c = 0; c < std::min(columns, rows.columns.size()); ++c) {
    if (c > 0) line += ',';
    if (rows.columns[c]->is_null(row)) continue;
    std::string field;
    format_into(*rows.columns[c], row, zone, field);
    line += field.empty() || field.find_first_of(",\"\r\n") != std::string::npos ? quote_name(field) : field;
  }
  return line;
}

}  // namespace weir
