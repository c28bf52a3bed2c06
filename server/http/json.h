#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/columns/rows.h"
#include "common/error.h"
#include "common/time/time_zone.h"

// The JSON of requests and results, which /v1/query and /v1/socket share.
namespace weir::http {

// 22023, for JSON that is not what its route takes.
SqlError bad_request(std::string_view why);

// As parse_jsonb, for bytes that may not be text. The next two take what it gives.
std::string parse_request(std::string_view bytes);
// None if it is missing or null. They throw if it is of another kind.
std::optional<std::string> text_member(std::string_view request, std::string_view key);
std::optional<uint64_t> count_member(std::string_view request, std::string_view key);

// The request's "sql", which it must have.
std::string sql_of(std::string_view request);
Value parameter_of(std::string_view json, Type type, const TimeZone& zone);

// [{"name", "type"}, ...]
std::string columns_json(const Schema& columns);
// Appends the row as an array, after a comma unless `out` is empty.
void append_row(const Rows& rows, size_t row, const TimeZone& zone, std::string& out);

// For a COPY that would use the client's connection.
SqlError copy_is_not_offered();

}  // namespace weir::http
