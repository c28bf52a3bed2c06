#pragma once

#include <libpq-fe.h>

#include <memory>
#include <vector>

#include "connectors/supervisor.h"

namespace weir::postgres {

// Each call throws SqlError if it fails. An exclusion constraint's error counts as a unique violation.
class Connection {
 public:
  Connection(const std::string& url, Supervisor& supervisor);

  // Returns the rows of the result, as text. A NULL is empty.
  std::vector<std::vector<std::string>> query(const std::string& sql,
                                              const std::vector<std::string>& parameters);
  // Returns the first of them; no values if there is none.
  std::vector<std::string> run(const std::string& sql, const std::vector<std::string>& parameters = {});
  void copy(const std::string& sql, std::string_view data);

 private:
  using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  void require(int is_done) const;
  Result next_result();
  std::vector<std::vector<std::string>> finish();

  Supervisor& supervisor_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_;
};

}  // namespace weir::postgres
