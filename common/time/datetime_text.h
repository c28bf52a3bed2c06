#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/time/time_zone.h"
#include "common/types/scalars.h"

// The text forms of dates, timestamps and intervals. Parsers throw 22007 or 22008; formatters append.
namespace weir {

// `parse_date` and `parse_timestamp` accept a zone in the text, and ignore it.
int64_t parse_date(std::string_view text);
int64_t parse_timestamp(std::string_view text);
// A TIMESTAMP, which is moved to UTC if the text names a zone.
int64_t parse_timestamp_to_utc(std::string_view text);
// `zone` applies if the text names none.
int64_t parse_timestamptz(std::string_view text, const TimeZone& zone);
// PostgreSQL's style ("1 day 02:00:00", "10 min"), SQL's ("1-2", "3 04:05:06") or ISO 8601 ("PT15M").
Interval parse_interval(std::string_view text);

void format_date(int64_t date, std::string& out);
void format_timestamp(int64_t timestamp, std::string& out);
void format_timestamptz(int64_t timestamp, const TimeZone& zone, std::string& out);
void format_interval(const Interval& interval, std::string& out);

}  // namespace weir
