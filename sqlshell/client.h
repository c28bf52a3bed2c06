#pragma once

#include <memory>
#include <ostream>
#include <string>

#include "sqlshell/input/input.h"
#include "sqlshell/input/splitter.h"
#include "sqlshell/input/system.h"
#include "sqlshell/output/printer.h"
#include "sqlshell/output/progress_line.h"

struct pg_conn;
struct pg_result;

namespace weir::shell {

// Where a statement's data comes from and goes to.
struct StatementIo {
  Input& copy_input;
  bool copy_is_inline;  // COPY's data stands in the script, up to a line of `\.`
  std::ostream& out;
  OutputFormat format;
  size_t results_as_one = 1;  // how many results, with the same columns, to print as one table
};

// A connection to a server, through libpq. Errors, notices and command tags go to standard error.
class Client {
 public:
  // `address` is a postgres:// URL or, with `is_socket_folder`, the folder of a Unix socket.
  Client(const std::string& address, bool is_socket_folder, const Interrupts& interrupts);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // Prints the result as it comes, and returns whether the statement succeeded. Ctrl-C cancels it.
  // Throws if the connection is lost or the output cannot be written.
  bool run(const Command& statement, const StatementIo& io);
  // Runs a query for tab completion. A failure is silent, and gives no values.
  std::vector<std::string> first_column(const std::string& sql);
  // Returns once every continuous query has taken in what has been written.
  void await_queries();

 private:
  template <class T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  Owned<pg_result> next_result(std::ostream& out);
  void await_server(std::ostream& out);
  void cancel();
  void print_rows(const pg_result& result, const StatementIo& io);
  void report(const pg_result& result);
  void copy_out(std::ostream& out);
  void copy_in(const StatementIo& io);
  bool wait_to_copy(pollfd awaited);
  [[noreturn]] void throw_connection_error() const;

  Owned<pg_conn> connection_;
  const Interrupts& interrupts_;
  Command statement_;  // the one that is running
  std::unique_ptr<Printer> printer_;
  ProgressLine progress_;
  size_t results_ = 0;  // how many results of the statement have been printed
  size_t reports_ = 0;
};

}  // namespace weir::shell
