#include "server/http/protocol/request.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <charconv>
#include <ranges>
#include <utility>

#include "common/error.h"
#include "common/limits.h"
#include "common/strings.h"
#include "server/http/protocol/response.h"

namespace weir::http {
namespace {

namespace beast = boost::beast;

constexpr uint32_t kHeadBytes = 32 * limits::kKiB;

SqlError malformed(std::string_view why) {
  return {sqlstate::kProtocolViolation, "malformed HTTP request: {}", why};
}

std::string percent_decoded(std::string_view text, bool plus_is_space) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = plus_is_space && text[i] == '+' ? ' ' : text[i];
    if (text[i] == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      if (digits.size() != 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end())
        throw malformed("a % in its address is not followed by two hexadecimal digits");
      i += 2;
    }
    plain += static_cast<char>(byte);
  }
  if (!is_valid_utf8(plain) || plain.find('\0') != std::string::npos)
    throw malformed("its address is not UTF-8 text");
  return plain;
}

std::vector<std::string> list_items(std::string_view list) {
  std::vector<std::string> items;
  for (const auto part : std::views::split(list, ',')) {
    if (const std::string_view item = trim_space({part.begin(), part.end()}); !item.empty())
      items.push_back(ascii_lower(item));
  }
  return items;
}

// Returns the target without the scheme and host that it may begin with (RFC 9112, 3.2).
std::string read_host(std::string_view target, size_t host_headers, Request& request) {
  const auto check = [](std::string_view host) {
    if (host.find_first_of(" \t,@/\\?#") != std::string_view::npos) throw malformed("its host is not valid");
  };
  if (host_headers > 1) throw malformed("it has more than one Host header");
  if (host_headers == 0 && !request.is_http_1_0) throw malformed("it has no Host header");
  check(request.host = request.header("host"));
  if (target.starts_with('/') || (target == "*" && request.method == "OPTIONS")) return std::string(target);
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (!equals_ignoring_case(target.substr(0, scheme.size()), scheme)) continue;
    target.remove_prefix(scheme.size());
    check(request.host = target.substr(0, target.find_first_of("/?")));
    if (request.host.empty()) break;
    target.remove_prefix(request.host.size());
    return (target.starts_with('/') ? "" : "/") + std::string(target);
  }
  throw malformed("its target is neither a path nor an http or https URL");
}

// Beast takes a request whose last coding is not chunked to have no body (RFC 9112, 6.1 and 6.3).
void check_transfer_encoding(const Request& request) {
  if (!request.headers.contains("transfer-encoding")) return;
  const std::vector<std::string> codings = list_items(request.header("transfer-encoding"));
  if (request.is_http_1_0) throw malformed("HTTP/1.0 has no Transfer-Encoding");
  if (codings.empty() || codings.back() != "chunked")
    throw malformed("its Transfer-Encoding does not end in chunked");
  if (codings.size() == 1) return;
  throw HttpError{501,
                  SqlError(sqlstate::kNotSupported, "the only Transfer-Encoding that is taken is chunked")
                      .with_hint("Send a packed body with Content-Encoding: gzip.")};
}

bool is_packed_with_gzip(const Request& request) {
  std::vector<std::string> codings = list_items(request.header("content-encoding"));
  std::erase(codings, "identity");
  if (codings.empty()) return false;
  if (codings.size() == 1 && (codings[0] == "gzip" || codings[0] == "x-gzip")) return true;
  throw HttpError{415,
                  SqlError(sqlstate::kNotSupported, "a body cannot be unpacked from Content-Encoding \"{}\"",
                           printable(request.header("content-encoding"), 100))
                      .with_hint("Pack it with gzip, or send it as it is."),
                  "Accept-Encoding: gzip\r\n"};
}

void read_target(std::string_view target, Request& request) {
  const size_t mark = std::min(target.find('?'), target.size());
  request.path = percent_decoded(target.substr(0, mark), false);
  for (const auto part : std::views::split(target.substr(std::min(mark + 1, target.size())), '&')) {
    const std::string_view pair(part.begin(), part.end());
    const size_t equals = std::min(pair.find('='), pair.size());
    if (pair.empty()) continue;
    request.parameters.emplace_back(percent_decoded(pair.substr(0, equals), true),
                                    percent_decoded(pair.substr(std::min(equals + 1, pair.size())), true));
  }
}

}  // namespace

std::string_view Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

bool Request::lists(const std::string& name, std::string_view token) const {
  return std::ranges::count(list_items(header(name)), token) > 0;
}

SqlError body_too_large(size_t limit_bytes) {
  if (limit_bytes < limits::kMiB)
    return {sqlstate::kLimitExceeded, "the request's body is larger than the limit of {} KiB",
            limit_bytes / limits::kKiB};
  return SqlError(sqlstate::kLimitExceeded, "the request's body is larger than the limit of {} MiB",
                  limit_bytes / limits::kMiB)
      .with_hint("Send its rows in several requests.");
}

class RequestReader::Parser final : public beast::http::basic_parser<true> {
 public:
  Request request;
  std::string target;
  std::string body;
  size_t host_headers = 0;

 private:
  using Error = beast::error_code;
  using View = beast::string_view;

  void on_request_impl(beast::http::verb /*verb*/, View method, View path, int version,
                       Error& /*error*/) override {
    request.method = method;
    request.is_http_1_0 = version == 10;
    target = path;
  }

  void on_field_impl(beast::http::field field, View name, View value, Error& /*error*/) override {
    // Trailer fields are ignored, since they come too late to be checked.
    if (is_header_done()) return;
    if (field == beast::http::field::host) ++host_headers;
    std::string& values = request.headers[ascii_lower(name)];
    (values += values.empty() ? "" : ", ") += value;
  }

  size_t on_body_impl(View bytes, Error& /*error*/) override {
    body += bytes;
    return bytes.size();
  }

  size_t on_chunk_body_impl(uint64_t /*left*/, View bytes, Error& error) override {
    return on_body_impl(bytes, error);
  }

  void on_response_impl(int /*code*/, View /*reason*/, int /*version*/, Error& /*error*/) override {}
  void on_header_impl(Error& /*error*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/, Error& /*error*/) override {}
  void on_chunk_header_impl(uint64_t /*size*/, View /*extensions*/, Error& /*error*/) override {}
  void on_finish_impl(Error& /*error*/) override {}
};

RequestReader::RequestReader() : parser_(std::make_unique<Parser>()) {
  parser_->header_limit(kHeadBytes);
  parser_->body_limit(limits::kMessageBytes);
}

RequestReader::~RequestReader() = default;

size_t RequestReader::read(std::string_view bytes) {
  using beast::http::error;
  if (bytes.empty() || is_done()) return 0;
  // Some clients send a line break after a body (RFC 9112, 2.2).
  if (!parser_->got_some() && (bytes.front() == '\r' || bytes.front() == '\n'))
    return std::min(bytes.find_first_not_of("\r\n"), bytes.size());
  const bool had_head = parser_->is_header_done();
  beast::error_code code;
  const size_t taken = parser_->put(boost::asio::const_buffer(bytes.data(), bytes.size()), code);
  if (code == error::body_limit) throw body_too_large(limits::kMessageBytes);
  // Beast sets no limit on the line that starts a chunk.
  if (code == error::header_limit || (code == error::need_more && bytes.size() - taken > kHeadBytes))
    throw SqlError(sqlstate::kLimitExceeded, "the request's head is larger than the limit of {} KiB",
                   kHeadBytes / limits::kKiB);
  if (code && code != error::need_more) throw malformed(code.message());
  if (!had_head && parser_->is_header_done()) {
    Request& request = parser_->request;
    read_target(read_host(parser_->target, parser_->host_headers, request), request);
    check_transfer_encoding(request);
    if (is_packed_with_gzip(request)) gzip_.emplace();
    request.keeps_alive = parser_->keep_alive();
  }
  return taken;
}

const Request* RequestReader::request() const {
  return parser_->is_header_done() ? &parser_->request : nullptr;
}

bool RequestReader::is_head_request() const { return parser_->request.method == "HEAD"; }

std::string RequestReader::take_body() {
  if (!gzip_) return std::exchange(parser_->body, {});
  std::string bytes = gzip_->unpack();
  if (bytes.empty()) {
    gzip_->add(std::exchange(parser_->body, {}));
    bytes = gzip_->unpack();
  }
  if (is_done() && !has_unread_body()) gzip_->finish();
  return bytes;
}

bool RequestReader::has_unread_body() const {
  return !parser_->body.empty() || (gzip_ && !gzip_->is_drained());
}

bool RequestReader::is_done() const { return parser_->is_done(); }

}  // namespace weir::http
