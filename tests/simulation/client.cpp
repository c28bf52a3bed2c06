#include "tests/simulation/client.h"

#include <cstdlib>

#include "common/encoding/text_form.h"

namespace weir::simulation {

void trace(std::string_view line) {
  static const bool kIsOn = std::getenv("WEIR_TRACE") != nullptr;
  if (kIsOn) fmt::print(stderr, "{}\n", line);
}

std::string line_of(const Rows& rows, size_t row) {
  Lines values;
  for (const ColumnPtr& column : rows.columns)
    values.push_back(column->is_null(row) ? "" : format_value(column->get(row), TimeZone()));
  return join(values, ",");
}

Client::Client(Engine& engine, int32_t id) : engine_(engine), id_(id), session_(engine.connect(id, "weir")) {
  session_->on_wake([this] { is_awake_ = true; });
}

void Client::send(const std::string& sql, std::function<void()> on_acknowledged) {
  trace(fmt::format("{}> {}", id_, sql));
  for (auto& statement : session_->parse(sql)) script_.push_back(std::move(statement));
  on_acknowledged_ = std::move(on_acknowledged);
  error.reset();
  is_awake_ = true;
}

bool Client::take_turn() {
  const size_t unseen = unseen_.size();
  for (; !unseen_.empty() && engine_.is_durable(unseen_.front().dependence); unseen_.pop_front())
    unseen_.front().see();
  if (!is_busy() || !is_awake_) return unseen != unseen_.size();
  try {
    advance();
  } catch (const SqlError& failure) {
    trace(fmt::format("{}! {}", id_, failure.message));
    error = failure;
    portal_.reset();
    script_.clear();
    session_->fail();
  }
  return true;
}

void Client::advance() {
  if (!portal_) portal_ = session_->open(script_.front());
  is_awake_ = false;
  const Event event = portal_->next(1000);
  if (std::holds_alternative<event::Pending>(event)) return;
  is_awake_ = true;
  if (const Rows* sent = std::get_if<Rows>(&event)) {
    Lines lines;
    for (size_t row = 0; row < sent->count; ++row) lines.push_back(line_of(*sent, row));
    unseen_.push_back({session_->dependence(), [this, lines = std::move(lines)] {
                         rows.insert(rows.end(), lines.begin(), lines.end());
                       }});
  }
  if (!std::holds_alternative<event::Done>(event)) return;
  portal_.reset();
  script_.pop_front();
  if (is_busy()) return;
  session_->sync();
  trace(fmt::format("{}.", id_));
  unseen_.push_back({session_->dependence(), std::move(on_acknowledged_)});
}

void Client::close() {
  if (session_) trace(fmt::format("{} leaves", id_));
  script_.clear();
  unseen_.clear();
  portal_.reset();
  session_.reset();
}

}  // namespace weir::simulation
