#pragma once

#include <algorithm>
#include <deque>

#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "engine/engine.h"

namespace weir::simulation {

using Lines = std::vector<std::string>;

// Runs scripts a little at a time, and sees their results no sooner than a server would send them.
class Client {
 public:
  explicit Client(Engine& engine) : engine_(engine), session_(engine.connect(1, "weir")) {
    session_->on_wake([this] { is_awake_ = true; });
  }

  void send(const std::string& sql) {
    for (auto& statement : session_->parse(sql)) script_.push_back(std::move(statement));
    is_awake_ = true;
  }
  bool is_busy() const { return !script_.empty(); }

  // Returns whether it had anything to do. Throws if a statement fails.
  bool take_turn() {
    const size_t unseen = unseen_.size();
    for (; !unseen_.empty() && engine_.is_durable(unseen_.front().dependence); unseen_.pop_front()) {
      if (unseen_.front().row) rows.push_back(*unseen_.front().row);
      if (!unseen_.front().row) ++acknowledged;
    }
    if (!is_busy() || !is_awake_) return unseen != unseen_.size();
    try {
      advance();
    } catch (...) {
      portal_.reset();
      script_.clear();
      session_->fail();
      throw;
    }
    return true;
  }

  Lines rows;
  size_t acknowledged = 0;  // scripts

 private:
  struct Unseen {
    Dependence dependence;
    std::optional<std::string> row;  // none for the end of a script
  };

  void advance() {
    if (!portal_) portal_ = session_->open(script_.front());
    is_awake_ = false;
    const Event event = portal_->next(1000);
    if (std::holds_alternative<event::Pending>(event)) return;
    is_awake_ = true;
    for (size_t row = 0; std::holds_alternative<Rows>(event) && row < std::get<Rows>(event).count; ++row) {
      Lines values;
      for (const ColumnPtr& column : std::get<Rows>(event).columns)
        values.push_back(column->is_null(row) ? "" : format_value(column->get(row), TimeZone()));
      unseen_.push_back({session_->dependence(), join(values, ",")});
    }
    if (!std::holds_alternative<event::Done>(event)) return;
    portal_.reset();
    script_.pop_front();
    if (is_busy()) return;
    session_->sync();
    unseen_.push_back({session_->dependence()});
  }

  Engine& engine_;
  std::unique_ptr<Session> session_;
  std::deque<std::shared_ptr<const ast::Statement>> script_;
  std::shared_ptr<Portal> portal_;
  std::deque<Unseen> unseen_;
  bool is_awake_ = false;
};

}  // namespace weir::simulation
