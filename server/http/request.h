#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "server/http/gzip_body.h"

namespace weir::http {

struct Request {
  // Empty if it has none. The name is in lower case.
  std::string_view header(const std::string& name) const;
  // Whether that header is a list that has the token, which is in lower case too.
  bool lists(const std::string& name, std::string_view token) const;

  std::string method;
  std::string host;  // with any port; from the target if that is a whole URL
  std::string path;  // decoded
  std::vector<std::pair<std::string, std::string>> parameters;  // in order, and a name may be repeated
  std::map<std::string, std::string> headers;
  bool keeps_alive = false;
  bool is_http_1_0 = false;
};

// 54000.
SqlError body_too_large(size_t limit_bytes);

// Reads one request as its bytes come. It throws SqlError or a Refusal for one that is malformed or too
// large.
class RequestReader {
 public:
  RequestReader();
  ~RequestReader();

  // Returns how many it has taken, which is none if it needs more. It stops at the end of the head.
  size_t read(std::string_view bytes);
  // Once the head is whole.
  const Request* request() const;
  // Also of a request that has been refused, as far as it has been read.
  bool is_head_request() const;
  // More of the body that has been read, unpacked. It is empty only if `has_unread_body` is false.
  std::string take_body();
  bool has_unread_body() const;
  // Whether all its bytes have come.
  bool is_done() const;

 private:
  class Parser;

  std::unique_ptr<Parser> parser_;
  std::optional<GzipBody> gzip_;
};

}  // namespace weir::http
