#pragma once

#include "server/http/routes/json_lines.h"
#include "server/http/routes/request_handler.h"

namespace weir::http {

// Writes posted rows, all or none: a COPY in a transaction, which takes the body as it comes.
class Ingest {
 public:
  // `name` is quoted already. The request gives the Content-Type and the format's options.
  Ingest(Session& session, const Request& request, std::string_view name);

  // The next event. CopyWantsData asks for `feed`. Done comes once, after the commit, with the tag "COPY n".
  Event next();
  // Supplies the next part of the body. An empty string ends it.
  void feed(std::string bytes);

 private:
  Session& session_;
  StatementRunner statements_;
  std::optional<JsonLines> lines_;
  std::string tag_;
};

}  // namespace weir::http
