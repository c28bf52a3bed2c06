#include "sqlshell/client.h"

#include <libpq-fe.h>

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "common/strings.h"
#include "common/types/pg_types.h"
#include "server/server.h"
#include "sqlshell/output/display.h"
#include "sqlshell/output/live_table.h"

namespace weir::shell {
namespace {

PGconn* connect(const std::string& address, bool is_socket_folder) {
  const std::string port = std::to_string(kDefaultPort);
  // A later entry overrides an earlier one, and the parts of a URL count as entries.
  std::vector<std::pair<const char*, const char*>> entries = {
      {"host", "127.0.0.1"},
      {"port", port.c_str()},
      {"user", "weir"},
      {"connect_timeout", "10"},
      {"fallback_application_name", "weir"},
      {is_socket_folder ? "host" : "dbname", address.c_str()},
      {"client_encoding", "UTF8"},
      {nullptr, nullptr},
  };
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : entries) {
    keys.push_back(key);
    values.push_back(value);
  }
  // PGHOSTADDR would send the embedded shell to another server, whatever `host` says.
  if (is_socket_folder) unsetenv("PGHOSTADDR");
  return PQconnectdbParams(keys.data(), values.data(), 1);
}

Heading::Kind kind_of(Type type) {
  if (type.is_number() || type.is_oid()) return Heading::Kind::Number;
  if (type.id == TypeId::Boolean) return Heading::Kind::Boolean;
  return type.id == TypeId::Jsonb ? Heading::Kind::Json : Heading::Kind::Text;
}

// A subscription starts with rows that have no time, so its heading would soon have to be printed again.
size_t least_width_of(std::string_view name, Type type) {
  if (name != "weir_time" || !type.is_timestamp()) return 0;
  return std::string_view(type.id == TypeId::Timestamp ? "2025-01-01 00:00:00"
                                                       : "2025-01-01 00:00:00.000001+00")
      .size();
}

std::vector<Heading> headings_of(const PGresult& result) {
  std::vector<Heading> headings;
  headings.reserve(PQnfields(&result));
  for (int i = 0; i < PQnfields(&result); ++i) {
    const Type type = type_with_oid(PQftype(&result, i)).value_or(TypeId::Text);
    headings.push_back({PQfname(&result, i), kind_of(type), least_width_of(PQfname(&result, i), type), type});
  }
  return headings;
}

Diagnostic diagnostic_of(const PGresult& result) {
  const auto field = [&](int name) {
    const char* value = PQresultErrorField(&result, name);
    return std::string(value != nullptr ? value : "");
  };
  // An error that libpq raises itself has no fields.
  if (field(PG_DIAG_MESSAGE_PRIMARY).empty()) {
    const std::string message = PQresultErrorMessage(&result);
    return {.severity = "error", .message = message.substr(0, message.find('\n'))};
  }
  Diagnostic diagnostic{field(PG_DIAG_SEVERITY),        field(PG_DIAG_SQLSTATE),
                        field(PG_DIAG_MESSAGE_PRIMARY), field(PG_DIAG_MESSAGE_DETAIL),
                        field(PG_DIAG_MESSAGE_HINT),    field(PG_DIAG_CONTEXT)};
  if (const std::string position = field(PG_DIAG_STATEMENT_POSITION); !position.empty()) {
    diagnostic.position = std::strtoul(position.c_str(), nullptr, 10);
  }
  return diagnostic;
}

void flush(std::ostream& out) {
  if (!out.flush()) throw std::runtime_error(with_system_reason("cannot write the result"));
}

}  // namespace

Client::Client(const std::string& address, bool is_socket_folder, const Interrupts& interrupts)
    : connection_(connect(address, is_socket_folder), PQfinish), interrupts_(interrupts) {
  if (PQstatus(connection_.get()) != CONNECTION_OK) throw_connection_error();
  const auto on_notice = [](void* client, const PGresult* notice) {
    static_cast<Client*>(client)->report(*notice);
  };
  PQsetNoticeReceiver(connection_.get(), on_notice, this);
  if (ProgressLine::is_visible()) PQclear(PQexec(connection_.get(), "SET progress_interval = '500 ms'"));
}

bool Client::run(const Command& statement, const StatementIo& io) {
  // libpq would send only the text before a zero byte, and that may be a valid statement too.
  if (statement.text.find('\0') != std::string::npos) throw CommandError("the statement holds a zero byte");
  statement_ = statement;
  results_ = 0;
  progress_ = {};
  if (PQsendQuery(connection_.get(), statement.text.c_str()) == 0) throw_connection_error();
  PQsetSingleRowMode(connection_.get());

  bool succeeded = true;
  while (const Owned<PGresult> result = next_result(io.out)) {
    if (PQresultStatus(result.get()) != PGRES_SINGLE_TUPLE) progress_.erase();
    switch (PQresultStatus(result.get())) {
      case PGRES_SINGLE_TUPLE:
      case PGRES_TUPLES_OK: print_rows(*result, io); break;
      case PGRES_COPY_IN: copy_in(io); break;
      case PGRES_COPY_OUT: copy_out(io.out); break;
      case PGRES_COMMAND_OK: std::cerr << escape_controls(PQcmdStatus(result.get())) + "\n"; break;
      case PGRES_EMPTY_QUERY: break;
      default:
        if (const std::unique_ptr<Printer> printer = std::move(printer_)) printer->release();
        report(*result);
        succeeded = false;
    }
  }
  flush(io.out);
  if (PQstatus(connection_.get()) != CONNECTION_OK) throw std::runtime_error("the connection was lost");
  return succeeded;
}

std::vector<std::string> Client::first_column(const std::string& sql) {
  // An error would spoil the user's transaction.
  const bool is_in_block = PQtransactionStatus(connection_.get()) == PQTRANS_INTRANS;
  if (is_in_block) PQclear(PQexec(connection_.get(), "SAVEPOINT weir_completion"));
  const Owned<PGresult> result(PQexec(connection_.get(), sql.c_str()), PQclear);
  if (is_in_block) PQclear(PQexec(connection_.get(), "ROLLBACK TO weir_completion; RELEASE weir_completion"));
  std::vector<std::string> values;
  for (int row = 0; row < PQntuples(result.get()); ++row)
    values.emplace_back(PQgetvalue(result.get(), row, 0));
  return values;
}

void Client::await_queries() {
  PQclear(PQexec(connection_.get(), "SET wait_for_queries = on; SELECT count(*) FROM weir.queries"));
}

Client::Owned<PGresult> Client::next_result(std::ostream& out) {
  while (PQstatus(connection_.get()) == CONNECTION_OK && PQisBusy(connection_.get()) != 0) await_server(out);
  return {PQgetResult(connection_.get()), PQclear};
}

// What has been printed is flushed before any wait, which is what makes a subscription live.
void Client::await_server(std::ostream& out) {
  flush(out);
  try {
    const Interrupts::Deadline deadline = printer_ ? printer_->holds_until() : std::nullopt;
    if (interrupts_.wait({{PQsocket(connection_.get()), POLLIN, 0}}, deadline))
      PQconsumeInput(connection_.get());
    if (deadline && *deadline <= Printer::Clock::now()) printer_->release();
  } catch (const Interrupted&) {
    cancel();
  }
}

void Client::cancel() {
  const Owned<PGcancel> request(PQgetCancel(connection_.get()), PQfreeCancel);
  std::array<char, 256> reason{};
  if (PQcancel(request.get(), reason.data(), reason.size()) == 0) {
    throw std::runtime_error(std::string("cannot cancel the statement: ") + reason.data());
  }
}

void Client::print_rows(const PGresult& result, const StatementIo& io) {
  progress_.make_way_for_rows();
  if (!printer_) {
    std::vector<Heading> headings = headings_of(result);
    const bool redraws = io.format == OutputFormat::Table && &io.out == &std::cout &&
                         is_screen(STDOUT_FILENO) && is_subscription(headings);
    printer_ = redraws ? make_live_table(std::move(headings), io.out)
                       : make_printer(io.format, std::move(headings), io.out);
  }
  std::vector<Cell> cells(PQnfields(&result));
  for (int row = 0; row < PQntuples(&result); ++row) {
    for (int i = 0; i < PQnfields(&result); ++i) {
      const std::string_view value(PQgetvalue(&result, row, i), PQgetlength(&result, row, i));
      cells[i] = PQgetisnull(&result, row, i) != 0 ? std::nullopt : Cell(value);
    }
    printer_->row(cells);
  }
  if (PQresultStatus(&result) == PGRES_TUPLES_OK && ++results_ >= io.results_as_one) {
    std::exchange(printer_, nullptr)->finish();
  }
}

void Client::report(const PGresult& result) {
  ++reports_;
  const Diagnostic diagnostic = diagnostic_of(result);
  if (diagnostic.code == kProgressNotice) return progress_.show(diagnostic.message);
  progress_.erase();
  std::cerr << render(diagnostic, statement_);
}

void Client::copy_out(std::ostream& out) {
  while (true) {
    char* bytes = nullptr;
    const int count = PQgetCopyData(connection_.get(), &bytes, 1);
    const Owned<void> owner(bytes, PQfreemem);
    if (count > 0) {
      if (&out == &std::cout) progress_.make_way_for_rows();
      out.write(bytes, count);
    } else if (count == -1) {
      return;
    } else if (count == 0 && PQstatus(connection_.get()) == CONNECTION_OK) {
      await_server(out);
    } else {
      throw_connection_error();
    }
  }
}

void Client::copy_in(const StatementIo& io) {
  Input& input = io.copy_input;
  std::optional<std::string> failure = "the server has stopped taking data";
  try {
    while (true) {
      if (const auto file = input.awaited_descriptor(); file && !wait_to_copy({*file, POLLIN, 0})) break;
      const std::string data = io.copy_is_inline ? input.read_inline_data() : input.read_bytes();
      if (data.empty()) failure.reset();
      if (data.empty() || !wait_to_copy({PQsocket(connection_.get()), POLLOUT, 0})) break;
      if (PQputCopyData(connection_.get(), data.data(), static_cast<int>(data.size())) < 0) break;
      PQflush(connection_.get());
    }
  } catch (const CommandError& error) {
    failure = error.what();
  }
  if (PQputCopyEnd(connection_.get(), failure ? failure->c_str() : nullptr) < 0) throw_connection_error();
}

// Waits until `awaited` is ready. Returns false if the server first sends anything but a notice: libpq holds
// back an error until the COPY ends, so endless input would be thrown away without a word.
bool Client::wait_to_copy(pollfd awaited) {
  while (interrupts_.wait({{PQsocket(connection_.get()), POLLIN, 0}, awaited}) == 0) {
    const size_t reports_before = reports_;
    PQconsumeInput(connection_.get());
    PQisBusy(connection_.get());  // delivers notices
    if (reports_ == reports_before) return false;
  }
  return true;
}

void Client::throw_connection_error() const {
  throw std::runtime_error(std::string(trim_space(PQerrorMessage(connection_.get()))));
}

}  // namespace weir::shell
