#pragma once

#include <string>
#include <string_view>

#include "common/columns/column.h"
#include "common/time/time_zone.h"
#include "common/types/value.h"

// Values to and from PostgreSQL's text form, for literals, casts, files and the wire alike.
// `zone` is the one in which a TIMESTAMPTZ is shown, and read if it names none.
namespace weir {

// Sets a row of `column` from valid UTF-8, holding it to the type's range, length and scale.
// Throws PostgreSQL's error for text that is not such a value. The text is copied.
void parse_into(std::string_view text, const TimeZone& zone, Column& column, size_t row);
Value parse_value(std::string_view text, Type type, const TimeZone& zone);

// Appends a value, which is not NULL, to `out`.
void format_into(const Column& column, size_t row, const TimeZone& zone, std::string& out);
// Appends a value as JSONB to `out`. A NULL becomes null.
void format_as_jsonb(const Column& column, size_t row, const TimeZone& zone, std::string& out);
// The text form of one value, or "NULL".
std::string format_value(const Value& value, const TimeZone& zone);

}  // namespace weir
