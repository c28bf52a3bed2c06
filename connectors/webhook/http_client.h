#pragma once

#include <memory>
#include <vector>

#include "connectors/supervisor.h"

namespace weir {

// Posts to one URL, over a connection that it keeps. It follows no redirect.
class HttpClient {
 public:
  struct Response {
    long status = 0;    // 0 if there was none
    std::string words;  // the start of its body, or what went wrong
    std::chrono::seconds retry_after{0};
    std::string location;  // where a redirect leads
  };

  // With no `proxy` it connects directly, whatever the environment says. Throws for a malformed URL.
  HttpClient(const std::string& url, const std::string& proxy, std::chrono::milliseconds timeout,
             Supervisor& supervisor);

  // Each header is "Name: value".
  Response post(const std::vector<std::string>& headers, std::string_view body);

 private:
  Supervisor& supervisor_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace weir
