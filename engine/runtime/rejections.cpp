#include "engine/runtime/rejections.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"
#include "common/strings.h"
#include "common/text_form.h"

namespace weir {

ObjectInfo Rejections::stream_info() {
  ObjectInfo info{.name = std::string(kStreamName), .kind = ObjectKind::Stream, .is_system = true};
  for (const char* name : {"object", "reason", "detail", "raw"}) info.columns.push_back({name, TypeId::Text});
  info.columns.push_back({.name = "arrival_time", .type = TypeId::TimestampTz, .hidden = true});
  info.is_stream = info.follows_server_clock = true;
  info.time.origin = TimeDomain::Origin::Arrival;
  return info;
}

void Rejections::add(const std::string& object, RejectReason reason, std::string_view detail,
                     std::string_view raw) {
  constexpr const char* kReasons[] = {"late", "malformed", "future", "error"};
  rows_.push_back({Value::text(object), Value::text(kReasons[static_cast<size_t>(reason)]),
                   Value::text(printable(detail, limits::kRejectedRawBytes)),
                   Value::text(printable(raw, limits::kRejectedRawBytes))});
}

Rows Rejections::take() {
  return Rows::from_values(std::vector<Type>(4, TypeId::Text), std::exchange(rows_, {}));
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
