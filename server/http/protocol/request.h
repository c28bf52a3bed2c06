#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "server/http/protocol/gzip_body.h"

namespace weir::http {

struct Request {
  // The value of a header, or "" if there is none. `name` must be in lower case.
  std::string_view header(const std::string& name) const;
  // Whether a header's comma-separated list holds `token`. Both arguments must be in lower case.
  bool lists(const std::string& name, std::string_view token) const;

  std::string method;
  std::string host;  // with any port; from the target if that is a whole URL
  std::string path;  // decoded
  std::vector<std::pair<std::string, std::string>> parameters;  // in order, and a name may be repeated
  std::map<std::string, std::string> headers;
  bool keeps_alive = false;
  bool is_http_1_0 = false;
};

SqlError body_too_large(size_t limit_bytes);

// Parses one request as its bytes come. Throws SqlError or HttpError if it is malformed or too large.
class RequestReader {
 public:
  RequestReader();
  ~RequestReader();

  // Returns how many bytes it has consumed, or 0 if it needs more. One call never reads past the headers'
  // end.
  size_t read(std::string_view bytes);
  // Null until all the headers have been read.
  const Request* request() const;
  // Whether the method is HEAD. This is known even for a request that was refused after its first line.
  bool is_head_request() const;
  // The next part of the body, decompressed. Empty only if `has_unread_body` is false.
  std::string take_body();
  bool has_unread_body() const;
  // Whether the whole request has been read.
  bool is_done() const;

 private:
  class Parser;

  std::unique_ptr<Parser> parser_;
  std::optional<GzipBody> gzip_;
};

}  // namespace weir::http
