#include "server/http/routes/request_handler.h"

#include <algorithm>

#include "common/strings.h"
#include "common/types/jsonb.h"
#include "parser/statement.h"

namespace weir::http {

std::optional<Need> Exchange::gather_body(std::string& body, size_t most_bytes) {
  const std::string more = take_body();
  body += more;
  if (body.size() > most_bytes) throw body_too_large(most_bytes);
  if (has_whole_body()) return std::nullopt;
  return more.empty() ? Need::Input : Need::Nothing;
}

void StatementRunner::add(std::string_view sql) {
  std::ranges::move(session_.parse(sql), std::back_inserter(waiting_));
}

void StatementRunner::add(const std::string& sql, std::string_view parameters) {
  if (parameters == "null" || parameters == "[]") return add(sql);
  if (json_kind(parameters) != JsonKind::Array) throw bad_request(R"(its "params" is not an array)");
  session_.prepare("", sql, {});
  const std::shared_ptr<const Prepared> prepared = session_.statement("");
  if (json_array_length(parameters) != prepared->parameters.size()) {
    throw bad_request(fmt::format("it has {} parameters, and its statement takes {}",
                                  json_array_length(parameters), prepared->parameters.size()));
  }
  std::vector<Value> values;
  JsonParts parts(parameters);
  for (const Type type : prepared->parameters)
    values.push_back(parameter_of(*parts.next(), type, session_.time_zone()));
  portal_ = session_.bind("", prepared, std::move(values));
}

bool StatementRunner::is_endless() const {
  const auto never_ends = [](const std::shared_ptr<const ast::Statement>& statement) {
    const auto* subscribe = statement ? std::get_if<ast::Subscribe>(&statement->body) : nullptr;
    return subscribe && !subscribe->until_now;
  };
  return (portal_ && never_ends(portal_->prepared().statement)) || std::ranges::any_of(waiting_, never_ends);
}

Portal& StatementRunner::portal() {
  if (!portal_) {
    portal_ = session_.open(waiting_.front());
    waiting_.pop_front();
  }
  return *portal_;
}

Event StatementRunner::next() {
  constexpr size_t kRowsAtOnce = 1024;
  Event event = portal().next(kRowsAtOnce);
  if (std::holds_alternative<event::Done>(event)) portal_.reset();
  return event;
}

void StatementRunner::require_no_transaction() const {
  if (session_.status() == TransactionStatus::Idle) return;
  throw SqlError(sqlstate::kActiveTransaction,
                 "the request has ended inside a transaction, which has been rolled back")
      .with_hint("Each request has a session of its own, so put COMMIT in the same one.");
}

std::string quote_object(const Engine& engine, std::string_view name) {
  const size_t dot = name.find('.');
  const bool has_schema = dot != std::string_view::npos && dot > 0 && dot + 1 < name.size();
  if (!has_schema || engine.has_user_object(std::string(name))) return quote_name(name);
  return quote_name(name.substr(0, dot)) + "." + quote_name(name.substr(dot + 1));
}

}  // namespace weir::http
