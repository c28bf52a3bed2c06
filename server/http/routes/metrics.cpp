// GET /metrics, in Prometheus's text format. It reads the system tables, and so shows what the user may see.

#include "common/encoding/text_form.h"
#include "server/http/routes/request_handler.h"

namespace weir::http {
namespace {

struct Metric {
  std::string_view name;  // a counter's ends in _total
  std::string_view help;
  std::string_view sql;  // follows SELECT; gives the labels, and then the value
};

constexpr Metric kMetrics[] = {
    {"stream_rows_total", "Rows that a stream has taken.", "name AS stream, rows FROM weir.streams"},
    {"stream_late_rows_total", "Rows that came after their stream's watermark.",
     "name AS stream, late_rows FROM weir.streams"},
    {"stream_error_rows_total", "Bad rows that a stream has left out.",
     "name AS stream, error_rows FROM weir.streams"},
    {"stream_history_bytes", "The size of a stream's history.",
     "name AS stream, history_bytes FROM weir.streams"},
    {"query_status", "One for the status that a query has.", "name AS query, status, 1 FROM weir.queries"},
    {"query_rows_in_total", "Rows that have reached a query.", "name AS query, rows_in FROM weir.queries"},
    {"query_rows_out_total", "Rows and changes that a query has given.",
     "name AS query, rows_out FROM weir.queries"},
    {"query_late_rows_total", "Rows that a query has left out for being late.",
     "name AS query, late_rows FROM weir.queries"},
    {"query_error_rows_total", "Rows that have failed in a query, or that a sink's destination has refused.",
     "name AS query, error_rows FROM weir.queries"},
    {"query_shed_rows_total", "Rows that a query has dropped under overload.",
     "name AS query, shed_rows FROM weir.queries"},
    {"query_state_bytes", "The memory of a query's state.", "name AS query, state_bytes FROM weir.queries"},
    {"query_queued_bytes", "Input that waits in a query's queues.",
     "query, sum(bytes) FROM weir.queues GROUP BY query"},
    {"query_busy_seconds_total", "Time that a query's operators have run.",
     "query, sum(busy_ms) / 1000 FROM weir.operators GROUP BY query"},
    {"connector_status", "One for the status that a connector has.",
     "name, connector, status, 1 FROM weir.connectors"},
    {"connector_lag", "Unread messages or bytes of a source, or undelivered steps of a sink.",
     "name, connector, lag FROM weir.connectors"},
    {"connector_error_rows_total",
     "Rows that were malformed in a source, or refused by a sink's destination.",
     "name, connector, error_rows FROM weir.connectors"},
    {"connector_losses", "Notes of lost data that nobody has cleared.",
     "name, connector, losses FROM weir.connectors"},
    {"sessions", "Open sessions, by their state.", "state, count(*) FROM weir.sessions GROUP BY state"},
};

std::string label_value(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || c == '"' || c == '\n') escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  return escaped;
}

class MetricsHandler final : public RequestHandler {
 public:
  MetricsHandler(Session& session, Exchange& exchange)
      : session_(session), exchange_(exchange), statements_(session) {}

  Need step() override {
    if (statements_.is_over() && !start_next()) return Need::Nothing;
    const Event event = statements_.next();
    if (const auto* rows = std::get_if<Rows>(&event)) add(*rows);
    return std::holds_alternative<event::Pending>(event) ? Need::Engine : Need::Nothing;
  }

 private:
  bool start_next() {
    if (started_ == std::size(kMetrics)) {
      session_.sync();
      exchange_.respond({.type = "text/plain; version=0.0.4; charset=utf-8", .body = std::move(text_)});
      return false;
    }
    const Metric& metric = kMetrics[started_++];
    text_ += fmt::format("# HELP weir_{0} {1}\n# TYPE weir_{0} {2}\n", metric.name, metric.help,
                         metric.name.ends_with("_total") ? "counter" : "gauge");
    statements_.add(fmt::format("SELECT {}", metric.sql));
    return true;
  }

  void add(const Rows& rows) {
    const Schema& columns = *statements_.portal().prepared().columns;
    for (size_t row = 0; row < rows.count; ++row) {
      if (rows.columns.back()->is_null(row)) continue;
      text_ += fmt::format("weir_{}", kMetrics[started_ - 1].name);
      for (size_t c = 0; c + 1 < columns.size(); ++c)
        text_ += fmt::format(R"({}{}="{}")", c == 0 ? '{' : ',', columns[c].name,
                             label_value(rows.columns[c]->values<Text>()[row].view()));
      format_into(*rows.columns.back(), row, TimeZone(), text_ += "} ");
      text_ += '\n';
    }
  }

  Session& session_;
  Exchange& exchange_;
  StatementRunner statements_;
  size_t started_ = 0;
  std::string text_;
};

}  // namespace

std::unique_ptr<RequestHandler> metrics_handler(Session& session, Exchange& exchange) {
  return std::make_unique<MetricsHandler>(session, exchange);
}

}  // namespace weir::http
