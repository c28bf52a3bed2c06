#include "server/http/protocol/response.h"

#include <algorithm>
#include <ctime>

#include "common/types/json_object.h"
#include "server/base/protocol_handler.h"

namespace weir::http {
namespace {

std::string_view reason_of(int status) {
  constexpr std::pair<int, std::string_view> kReasons[] = {{101, "Switching Protocols"},
                                                           {200, "OK"},
                                                           {204, "No Content"},
                                                           {400, "Bad Request"},
                                                           {401, "Unauthorized"},
                                                           {403, "Forbidden"},
                                                           {404, "Not Found"},
                                                           {405, "Method Not Allowed"},
                                                           {409, "Conflict"},
                                                           {413, "Content Too Large"},
                                                           {415, "Unsupported Media Type"},
                                                           {426, "Upgrade Required"},
                                                           {500, "Internal Server Error"},
                                                           {501, "Not Implemented"},
                                                           {502, "Bad Gateway"},
                                                           {503, "Service Unavailable"},
                                                           {504, "Gateway Timeout"},
                                                           {507, "Insufficient Storage"}};
  return std::ranges::find(kReasons, status, &std::pair<int, std::string_view>::first)->second;
}

int status_of(std::string_view state) {
  // By SQLSTATE prefix. The first match wins.
  constexpr std::pair<std::string_view, int> kStatuses[] = {
      {"28P01", 401}, {"28", 403},    {"42501", 403}, {"42P01", 404}, {"42P07", 409}, {"23505", 409},
      {"40", 409},    {"55006", 409}, {"54000", 413}, {"08006", 502}, {"53100", 507}, {"53", 503},
      {"57014", 504}, {"57", 503},    {"58030", 500}, {"XX", 500}};
  for (const auto& [start, status] : kStatuses) {
    if (state.starts_with(start)) return status;
  }
  return 400;
}

std::string text_or_null(const std::string& text) {
  return text.empty() ? "null" : json_string(printable(text, text.size()));
}

// strftime would name the day and the month in the process's locale.
std::string date_of_now() {
  constexpr std::string_view kDays = "SunMonTueWedThuFriSat";
  constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  gmtime_r(&now, &utc);
  return fmt::format("{}, {:02} {} {} {:02}:{:02}:{:02} GMT", kDays.substr(size_t{3} * utc.tm_wday, 3),
                     utc.tm_mday, kMonths.substr(size_t{3} * utc.tm_mon, 3), utc.tm_year + 1900, utc.tm_hour,
                     utc.tm_min, utc.tm_sec);
}

}  // namespace

std::string head_of(const Response& response, bool keeps_alive, bool is_endless) {
  std::string head = fmt::format("HTTP/1.1 {} {}\r\nDate: {}\r\n{}", response.status,
                                 reason_of(response.status), date_of_now(), response.headers);
  if (response.status == 101) return head + "\r\n";
  if (response.status != 204) {
    head += fmt::format("Content-Type: {}\r\n", response.type);
    if (!is_endless) head += fmt::format("Content-Length: {}\r\n", response.body.size());
  }
  return head +
         fmt::format("Connection: {}\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n\r\n",
                     keeps_alive ? "keep-alive" : "close");
}

std::string error_json(const SqlError& error, std::string_view sql) {
  const std::optional<size_t> position = position_of(error, sql);
  return JsonObject()
      .text("code", error.code)
      .add("message", text_or_null(error.message))
      .add("detail", text_or_null(error.detail))
      .add("hint", text_or_null(error.hint))
      .add("position", position ? std::to_string(*position) : "null")
      .finish();
}

Response error_response(const SqlError& error, std::string_view sql) {
  return {.status = status_of(error.code),
          .body = JsonObject().add("error", error_json(error, sql)).finish() + '\n'};
}

}  // namespace weir::http
