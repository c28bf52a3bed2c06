#pragma once

#include <libpq-fe.h>

#include <memory>
#include <vector>

#include "connectors/link.h"

namespace weir::postgres {

// Each call throws SqlError if it fails.
class Connection {
 public:
  Connection(const std::string& url, Link& link);

  // Returns the first row of the result, as text; no values if it has none.
  std::vector<std::string> run(const std::string& sql, const std::vector<std::string>& parameters = {});
  void copy(const std::string& sql, std::string_view data);

 private:
  using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  void require(int is_done) const;
  Result next_result();
  std::vector<std::string> finish();

  Link& link_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_;
};

}  // namespace weir::postgres
