#pragma once

#include "server/http/exchange.h"
#include "server/http/json_lines.h"

namespace weir::http {

// Writes posted rows, all or none: a COPY in a transaction, which takes the body as it comes.
class Ingest {
 public:
  // `name` is SQL. The request gives the Content-Type and the parameters.
  Ingest(Session& session, const Request& request, std::string_view name);

  // Done, whose tag is "COPY n", comes once, after the commit. CopyWantsData asks for `feed`.
  Event next();
  // No bytes say that the body has ended.
  void feed(std::string bytes);

 private:
  Session& session_;
  Script script_;
  std::optional<JsonLines> lines_;
  std::string tag_;
};

}  // namespace weir::http
