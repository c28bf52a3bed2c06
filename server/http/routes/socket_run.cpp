#include "server/http/routes/socket_run.h"

#include <utility>

#include "common/limits.h"
#include "common/types/json_object.h"
#include "server/base/log.h"

namespace weir::http {
namespace {

SqlError canceled_by_user() { return {sqlstate::kCanceled, "canceling statement due to user request"}; }

// Reads a post's "parameters", which are [["name", "value"], ...].
std::vector<std::pair<std::string, std::string>> posted_parameters(std::string_view json) {
  const auto is_text = [](std::optional<std::string_view> part) {
    return part && json_kind(*part) == JsonKind::String;
  };
  if (json_kind(json) != JsonKind::Array) throw bad_request(R"(its "parameters" is not an array)");
  std::vector<std::pair<std::string, std::string>> parameters;
  JsonParts pairs(json);
  while (const std::optional<std::string_view> pair = pairs.next()) {
    const auto name = json_element(*pair, 0);
    const auto value = json_element(*pair, 1);
    if (!is_text(name) || !is_text(value))
      throw bad_request(R"(each of its "parameters" must be a pair of strings)");
    parameters.emplace_back(json_unquote(*name), json_unquote(*value));
  }
  return parameters;
}

}  // namespace

SocketRun::SocketRun(uint64_t id, const Engine& engine, std::unique_ptr<Session> session, std::string request,
                     WebSocket& socket)
    : id_(id),
      engine_(engine),
      session_(std::move(session)),
      request_(std::move(request)),
      socket_(socket),
      statements_(*session_),
      credit_(count_member(request_, "credit").value_or(UINT64_MAX)) {}

SocketRun::Progress SocketRun::step() {
  try {
    return advance();
  } catch (...) {
    const SqlError error = current_error();
    if (error.code == sqlstate::kInternalError) log_warning(error.message);
    session_->fail();
    send_rows();
    send("error", fmt::format(R"(, "error": {})", error_json(error, sql_)));
    return Progress::Over;
  }
}

void SocketRun::add_credit(uint64_t messages) { credit_ += std::min(messages, UINT64_MAX - credit_); }

void SocketRun::cancel() {
  is_canceled_ = true;
  session_->cancel();
}

SocketRun::Progress SocketRun::advance() {
  if (!request_.empty()) start();
  if (post_) return advance_post();
  if (statements_.is_over()) {
    statements_.require_no_transaction();
    send("end");
    return Progress::Over;
  }
  const bool has_rows = rows_encoded_ < rows_.count;
  // A statement that is under way knows best whether it is too late to cancel it.
  if (is_canceled_ && (has_rows || !is_in_statement_)) throw canceled_by_user();
  if (has_rows) return encode_rows();
  if (!std::exchange(is_in_statement_, true)) {
    has_sent_position_ = false;
    if (const std::optional<Schema>& columns = statements_.portal().prepared().columns)
      send("columns", fmt::format(R"(, "columns": {})", columns_json(*columns)));
  }
  return take_event();
}

void SocketRun::start() {
  const std::string request = std::exchange(request_, {});
  if (text_member(request, "type") == "post") return start_post(request);
  sql_ = sql_of(request);
  statements_.add(sql_, json_member(request, "params").value_or("null"));
}

void SocketRun::start_post(std::string_view request) {
  const std::optional<std::string> name = text_member(request, "name");
  if (!name || name->empty()) throw bad_request(R"(it has no "name")");
  body_ = text_member(request, "body").value_or("");
  const Request head{.parameters = posted_parameters(json_member(request, "parameters").value_or("[]")),
                     .headers = {{"content-type", text_member(request, "content_type").value_or("")}}};
  try {
    post_.emplace(*session_, head, quote_object(engine_, *name));
  } catch (const HttpError& http_error) {
    throw SqlError(http_error.error);
  }
}

SocketRun::Progress SocketRun::advance_post() {
  constexpr size_t kBytesAtOnce = 256 * limits::kKiB;
  const Event event = post_->next();
  if (const auto* notice = std::get_if<Notice>(&event)) send_notice(*notice);
  if (const auto* done = std::get_if<event::Done>(&event)) {
    post_.reset();
    send_complete(done->tag);
  } else if (std::holds_alternative<event::CopyWantsData>(event)) {
    if (is_canceled_) throw canceled_by_user();
    std::string bytes = body_.substr(body_fed_, kBytesAtOnce);
    body_fed_ += bytes.size();
    post_->feed(std::move(bytes));
  }
  return std::holds_alternative<event::Pending>(event) ? Progress::Waits : Progress::Made;
}

SocketRun::Progress SocketRun::take_event() {
  Event event = statements_.next();
  if (const auto* done = std::get_if<event::Done>(&event)) {
    is_in_statement_ = false;
    send_rows();
    session_->sync();
    send_complete(done->tag);
    return Progress::Made;
  }
  if (const std::optional<int64_t> position = statements_.portal().resume_position();
      position && !std::exchange(has_sent_position_, true)) {
    send_rows();
    send("position", fmt::format(R"(, "position": {})", *position));
  }
  if (auto* rows = std::get_if<Rows>(&event)) {
    rows_ = std::move(*rows);
    rows_encoded_ = 0;
    return Progress::Made;
  }
  send_rows();
  if (std::holds_alternative<event::Pending>(event)) return Progress::Waits;
  const auto* notice = std::get_if<Notice>(&event);
  if (!notice) throw copy_is_not_offered();
  send_notice(*notice);
  return Progress::Made;
}

// Rows that are ready together share a message, however small the steps are that they came in.
SocketRun::Progress SocketRun::encode_rows() {
  constexpr size_t kMessageRowBytes = 256 * limits::kKiB;
  if (credit_ == 0) return Progress::Waits;
  while (rows_encoded_ < rows_.count && encoded_.size() < kMessageRowBytes)
    append_row(rows_, rows_encoded_++, session_->time_zone(), encoded_);
  if (encoded_.size() >= kMessageRowBytes) send_rows();
  return Progress::Made;
}

void SocketRun::send_rows() {
  if (encoded_.empty()) return;
  --credit_;
  send("rows", fmt::format(R"(, "rows": [{}])", std::exchange(encoded_, {})));
}

void SocketRun::send_notice(const Notice& notice) {
  send("notice", fmt::format(R"(, "notice": {})", error_json(notice, sql_)));
}

void SocketRun::send_complete(std::string_view tag) {
  send("complete", fmt::format(R"(, "tag": {}, "in_transaction": {})", json_string(tag),
                               session_->status() != TransactionStatus::Idle));
}

void SocketRun::send(std::string_view type, std::string_view members) {
  socket_.send(fmt::format(R"({{"id": {}, "type": "{}"{}}})", id_, type, members));
}

}  // namespace weir::http
