// POST /v1/query. The answer is gathered whole, so that its status can tell of any error.

#include <utility>

#include "common/limits.h"
#include "common/types/json_object.h"
#include "server/http/routes/request_handler.h"

namespace weir::http {
namespace {

class QueryHandler final : public RequestHandler {
 public:
  QueryHandler(Session& session, Exchange& exchange)
      : session_(session), exchange_(exchange), statements_(session) {}

  std::string_view sql() const override { return sql_; }

  Need step() override {
    if (!has_started_) {
      if (const std::optional<Need> need = exchange_.gather_body(body_, limits::kMessageBytes)) return *need;
      start();
    }
    if (statements_.is_over()) return finish();
    if (!is_in_statement_) start_result(statements_.portal().prepared().columns);
    Event event = statements_.next();
    if (std::holds_alternative<event::Pending>(event)) return Need::Engine;
    if (const auto* rows = std::get_if<Rows>(&event)) {
      add_rows(*rows);
    } else if (const auto* notice = std::get_if<Notice>(&event)) {
      notices_.push_back(error_json(*notice, sql_));
    } else if (const auto* done = std::get_if<event::Done>(&event)) {
      tag_ = done->tag;
      is_in_statement_ = false;
    } else {
      throw copy_is_not_offered();
    }
    return Need::Nothing;
  }

 private:
  void start() {
    has_started_ = true;
    const std::string request = parse_request(std::exchange(body_, {}));
    sql_ = sql_of(request);
    statements_.add(sql_, json_member(request, "params").value_or("null"));
    if (!statements_.is_endless()) return;
    throw SqlError(sqlstate::kNotSupported, "a result that never ends cannot be given as one answer")
        .with_hint("Add UNTIL NOW, or use GET /v1/subscribe/NAME.");
  }

  void start_result(const std::optional<Schema>& columns) {
    is_in_statement_ = true;
    rows_.clear();
    columns_ = columns_json(columns.value_or(Schema()));
  }

  void add_rows(const Rows& rows) {
    for (size_t row = 0; row < rows.count; ++row) {
      append_row(rows, row, session_.time_zone(), rows_);
      if (rows_.size() <= limits::kMessageBytes) continue;
      throw SqlError(sqlstate::kLimitExceeded, "the result is larger than the limit of {} MiB",
                     limits::kMessageBytes / limits::kMiB)
          .with_hint("Add a LIMIT, or use a PostgreSQL driver.");
    }
  }

  Need finish() {
    statements_.require_no_transaction();
    session_.sync();
    exchange_.respond(
        {.body = fmt::format("{{\"columns\": {}, \"rows\": [{}], \"notices\": [{}], \"tag\": {}}}\n",
                             columns_, rows_, join(notices_, ", "), json_string(tag_))});
    return Need::Nothing;
  }

  Session& session_;
  Exchange& exchange_;
  StatementRunner statements_;
  std::string body_;
  std::string sql_;
  bool has_started_ = false;
  bool is_in_statement_ = false;
  std::string columns_ = "[]";
  std::string rows_;
  std::vector<std::string> notices_;
  std::string tag_;
};

}  // namespace

std::unique_ptr<RequestHandler> query_handler(Session& session, Exchange& exchange) {
  return std::make_unique<QueryHandler>(session, exchange);
}

}  // namespace weir::http
