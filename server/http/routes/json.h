#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/columns/rows.h"
#include "common/error.h"
#include "common/time/time_zone.h"

// The JSON of requests and results, which /v1/query and /v1/socket share.
namespace weir::http {

// The error (22023) for JSON that does not have the shape that its route takes.
SqlError bad_request(std::string_view why);

// Checks that the bytes are a JSON object, and returns its canonical text, which the functions below take.
std::string parse_request(std::string_view bytes);
// A member of the request, or none if it is missing or null. A member of another JSON kind is an error.
std::optional<std::string> text_member(std::string_view request, std::string_view key);
std::optional<uint64_t> count_member(std::string_view request, std::string_view key);

// The request's "sql", which it must have.
std::string sql_of(std::string_view request);
Value parameter_of(std::string_view json, Type type, const TimeZone& zone);

// [{"name", "type"}, ...]
std::string columns_json(const Schema& columns);
// Appends the row as an array, after a comma unless `out` is empty.
void append_row(const Rows& rows, size_t row, const TimeZone& zone, std::string& out);

// The error for COPY FROM STDIN or TO STDOUT, which HTTP cannot carry.
SqlError copy_is_not_offered();

}  // namespace weir::http
