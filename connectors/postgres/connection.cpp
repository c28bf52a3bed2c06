#include "connectors/postgres/connection.h"

#include <poll.h>

#include <algorithm>

#include "common/strings.h"

namespace weir::postgres {
namespace {

using namespace std::chrono_literals;

constexpr int kPollMillis = 100;
constexpr auto kPatience = 10s;

std::string one_line(std::string_view message) {
  std::string line(trim_space(message));
  std::erase(line, '\t');
  std::ranges::replace(line, '\n', ' ');
  return line;
}

PGconn* open(const std::string& url) {
  // Its own message may quote a part of the password.
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!parsed) {
    throw SqlError(sqlstate::kInvalidParameter, "option \"url\" is not a PostgreSQL URL")
        .with_hint("Write 'postgres://user:password@host:5432/database', with %XX for special characters.");
  }
  // The URL overrides what comes before it.
  const char* names[] = {"fallback_application_name",
                         "connect_timeout",
                         "keepalives_idle",
                         "tcp_user_timeout",
                         "dbname",
                         "client_encoding",
                         nullptr};
  const char* values[] = {"weir", "4", "10", "30000", url.c_str(), "UTF8", nullptr};
  return PQconnectdbParams(names, values, 1);
}

SqlError error_of(const PGresult* result) {
  const auto field = [&](int code) {
    const char* text = PQresultErrorField(result, code);
    return std::string(text ? text : "");
  };
  const std::string state = field(PG_DIAG_SQLSTATE);
  const std::string message = field(PG_DIAG_MESSAGE_PRIMARY);
  constexpr std::string_view kExclusionViolation = "23P01";
  sqlstate::Code code =
      state == kExclusionViolation ? sqlstate::kUniqueViolation : sqlstate::kConnectionFailure;
  for (const sqlstate::Code known :
       {sqlstate::kUndefinedTable, sqlstate::kUndefinedColumn, sqlstate::kUndefinedSchema,
        sqlstate::kInsufficientPrivilege, sqlstate::kUniqueViolation}) {
    if (state == known) code = known;
  }
  return SqlError(code, "PostgreSQL says: {}",
                  message.empty() ? one_line(PQresultErrorMessage(result)) : message)
      .with_detail(field(PG_DIAG_MESSAGE_DETAIL));
}

}  // namespace

Connection::Connection(const std::string& url, Supervisor& supervisor)
    : supervisor_(supervisor), handle_(open(url), PQfinish) {
  require(
      static_cast<int>(PQstatus(handle_.get()) == CONNECTION_OK && PQsetnonblocking(handle_.get(), 1) == 0));
  PQsetNoticeProcessor(handle_.get(), [](void*, const char*) {}, nullptr);
}

void Connection::require(int is_done) const {
  if (is_done == 1) return;
  throw SqlError(sqlstate::kConnectionFailure, "could not reach PostgreSQL: {}",
                 one_line(PQerrorMessage(handle_.get())));
}

Connection::Result Connection::next_result() {
  const auto started = std::chrono::steady_clock::now();
  for (bool has_reported = false;;) {
    const int unsent = PQflush(handle_.get());
    require(static_cast<int>(unsent >= 0));
    if (unsent == 0 && PQisBusy(handle_.get()) == 0) return {PQgetResult(handle_.get()), PQclear};
    supervisor_.check_open();
    if (!has_reported && std::chrono::steady_clock::now() - started > kPatience) {
      supervisor_.report(SqlError(sqlstate::kConnectionFailure,
                                  "PostgreSQL has not answered for {} s; it may be waiting for a lock",
                                  kPatience.count()));
      has_reported = true;
    }
    pollfd socket{PQsocket(handle_.get()), static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN), 0};
    if (poll(&socket, 1, kPollMillis) > 0) require(PQconsumeInput(handle_.get()));
  }
}

std::vector<std::vector<std::string>> Connection::finish() {
  std::vector<std::vector<std::string>> rows;
  std::optional<SqlError> error;
  while (const Result result = next_result()) {
    const ExecStatusType status = PQresultStatus(result.get());
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
      error = error_of(result.get());
      // The sink goes on after this error, and libpq takes no statement until every result has been read.
      if (error->code != sqlstate::kUniqueViolation) break;
    }
    for (int row = 0; row < PQntuples(result.get()); ++row) {
      std::vector<std::string>& values = rows.emplace_back();
      for (int field = 0; field < PQnfields(result.get()); ++field)
        values.emplace_back(PQgetvalue(result.get(), row, field));
    }
  }
  if (error) throw std::move(*error);
  return rows;
}

std::vector<std::string> Connection::run(const std::string& sql, const std::vector<std::string>& parameters) {
  std::vector<std::vector<std::string>> rows = query(sql, parameters);
  return rows.empty() ? std::vector<std::string>() : std::move(rows[0]);
}

std::vector<std::vector<std::string>> Connection::query(const std::string& sql,
                                                        const std::vector<std::string>& parameters) {
  std::vector<const char*> values;
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  require(PQsendQueryParams(handle_.get(), sql.c_str(), static_cast<int>(values.size()), nullptr,
                            values.data(), nullptr, nullptr, 0));
  return finish();
}

void Connection::copy(const std::string& sql, std::string_view data) {
  require(PQsendQuery(handle_.get(), sql.c_str()));
  if (const Result result = next_result(); PQresultStatus(result.get()) != PGRES_COPY_IN)
    throw error_of(result.get());
  constexpr size_t kMessageBytes = size_t{1} << 20;
  for (size_t sent = 0; sent < data.size(); sent += kMessageBytes) {
    const std::string_view part = data.substr(sent, kMessageBytes);
    require(PQputCopyData(handle_.get(), part.data(), static_cast<int>(part.size())));
  }
  require(PQputCopyEnd(handle_.get(), nullptr));
  finish();
}

}  // namespace weir::postgres
