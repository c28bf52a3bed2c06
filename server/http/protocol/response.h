#pragma once

#include <string>
#include <string_view>

#include "common/error.h"

namespace weir::http {

inline constexpr std::string_view kJson = "application/json";

struct Response {
  int status = 200;
  std::string_view type = kJson;
  std::string body;
  std::string headers;  // more lines, each with its CRLF
};

// An error whose status does not follow from its SQLSTATE.
struct HttpError {
  int status;
  SqlError error;
  std::string headers;
};

// The status line and headers. With `is_endless` the body goes on until the connection closes.
std::string head_of(const Response& response, bool keeps_alive, bool is_endless = false);

// The error as {"code", "message", "detail", "hint", "position"}. The position counts into `sql`, which is
// given only if the client wrote it.
std::string error_json(const SqlError& error, std::string_view sql = {});
Response error_response(const SqlError& error, std::string_view sql = {});

}  // namespace weir::http
