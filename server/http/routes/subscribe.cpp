// GET /v1/subscribe/NAME: a server-sent event for each step.

#include <algorithm>
#include <charconv>

#include "common/limits.h"
#include "common/strings.h"
#include "connectors/formats/json_encoder.h"
#include "server/http/routes/request_handler.h"

namespace weir::http {
namespace {

// A subscription's rows start with weir_position, weir_time and weir_diff.
constexpr size_t kFirstSentColumn = 2;
constexpr size_t kRowsAtOnce = 1024;

std::string range_of(const Request& request) {
  std::string_view after = request.header("last-event-id");
  bool from_start = false;
  for (const auto& [name, value] : request.parameters) {
    if (name == "after") {
      after = after.empty() ? value : after;
    } else if (name == "from" && value == "start") {
      from_start = true;
    } else {
      throw SqlError(sqlstate::kInvalidParameter, "unknown parameter \"{}={}\"", name, value)
          .with_hint("There are from=start and after=POSITION.");
    }
  }
  if (after.empty()) return from_start ? "FROM START" : "";
  uint64_t position = 0;
  const auto [end, error] = std::from_chars(after.begin(), after.end(), position);
  if (error != std::errc() || end != after.end())
    throw SqlError(sqlstate::kInvalidParameter, "\"{}\" is not the id of an event", printable(after, 100));
  return fmt::format("AFTER {}", position);
}

class SubscribeHandler final : public RequestHandler {
 public:
  // Once DECLARE is done no step can be missed, so only then does the answer start.
  SubscribeHandler(Session& session, Exchange& exchange, const Request& request, std::string_view name)
      : session_(session), exchange_(exchange), statements_(session) {
    const std::string range = range_of(request);
    is_resumed_ = range.starts_with("AFTER");
    statements_.add(fmt::format("BEGIN; DECLARE events CURSOR FOR SUBSCRIBE {} {}", name, range));
  }

  Need step() override {
    if (!statements_.is_over())
      return std::holds_alternative<event::Pending>(statements_.next()) ? Need::Engine : Need::Nothing;
    if (!events_) events_ = session_.portal("events");
    // The first event is fetched before the response starts. A browser gives up at an error status, but would
    // keep reconnecting to a stream that fails or ends at once.
    const Event event = events_->next(kRowsAtOnce);
    if (std::holds_alternative<Notice>(event)) return Need::Nothing;
    const auto* rows = std::get_if<Rows>(&event);
    const bool is_done = std::holds_alternative<event::Done>(event);
    if (!out_ && is_done && is_resumed_) {
      exchange_.respond({.status = 204});
      return Need::Nothing;
    }
    if (!out_) start(rows != nullptr);
    if (rows) send(*rows);
    if (!is_done) return rows ? Need::Nothing : Need::Engine;
    *out_ += "event: end\ndata: {}\n\n";
    return Need::Close;
  }

  void report(const SqlError& error) override {
    // An event that has been begun is left without its end, and so is not dispatched.
    if (!has_sent_part_) *out_ += fmt::format("event: error\ndata: {{\"error\": {}}}\n\n", error_json(error));
  }

  void keep_alive() override {
    if (!has_sent_part_) *out_ += ":\n\n";
  }

 private:
  void start(bool has_rows) {
    const Schema& columns = *events_->prepared().columns;
    if (std::ranges::count(columns, "weir_diff", &Field::name) > 1) {
      throw SqlError(sqlstate::kDuplicateColumn,
                     "a column named weir_diff would hide that of each event's rows")
          .with_hint("Subscribe to a view that gives it another name.");
    }
    encoder_ = json_encoder({columns.begin() + kFirstSentColumn, columns.end()}, session_.time_zone());
    out_ = &exchange_.start_endless_response("text/event-stream");
    // With no id, a client that is cut off would subscribe afresh, and miss rows. A plain view cannot be
    // resumed, so it gets the id 0: the client then asks to resume, and is told that it cannot.
    const std::optional<int64_t> position = events_->resume_position();
    if (position || !has_rows) *out_ += fmt::format("id: {}\n\n", position.value_or(0));
  }

  void send(const Rows& rows) {
    const Rows sent{{rows.columns.begin() + kFirstSentColumn, rows.columns.end()}, rows.count};
    const Column& positions = *rows.columns[0];
    for (size_t row = 0; row < rows.count; ++row) {
      data_ += data_.empty() && !has_sent_part_ ? "data: [" : ",";
      encoder_->row(sent, row, data_);
      data_.pop_back();
      if (positions.is_null(row)) continue;
      const std::string id = fmt::format("id: {}\n", positions.values<int64_t>()[row]);
      *out_ += has_sent_part_ ? fmt::format("{}]\n{}\n", data_, id) : fmt::format("{}{}]\n\n", id, data_);
      data_.clear();
      has_sent_part_ = false;
    }
    // A large step, such as a table's contents, leaves before its id is known.
    if (data_.size() < limits::kMiB) return;
    *out_ += data_;
    data_.clear();
    has_sent_part_ = true;
  }

  Session& session_;
  Exchange& exchange_;
  StatementRunner statements_;
  std::shared_ptr<Portal> events_;
  std::unique_ptr<Encoder> encoder_;
  std::string* out_ = nullptr;
  std::string data_;
  bool has_sent_part_ = false;
  bool is_resumed_ = false;
};

}  // namespace

std::unique_ptr<RequestHandler> subscribe_handler(Session& session, Exchange& exchange,
                                                  const Request& request, std::string_view name) {
  return std::make_unique<SubscribeHandler>(session, exchange, request, name);
}

}  // namespace weir::http
