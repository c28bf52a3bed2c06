#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/statements/execution.h"

namespace weir {

// A portal that runs a command's job, only as far as its client asks.
class RunningPortal final : public Portal {
 public:
  RunningPortal(SessionState& session, Prepared prepared, std::vector<Value> parameters,
                const std::function<Command(Execution&)>& plan);

  const Prepared& prepared() const override { return prepared_; }
  Event next(size_t max_rows) override;
  std::optional<int64_t> resume_position() const override { return execution_.resume_position; }
  void copy_data(std::string_view bytes) override;
  void copy_done() override { execution_.copy_has_ended = true; }

  // The next call of `next` throws this, unless the statement is over.
  void interrupt(SqlError error) { interruption_ = std::move(error); }

 private:
  void run_job();
  Event take_event(size_t max_rows);

  Prepared prepared_;
  Execution execution_;
  std::optional<Command> command_;  // none once it is over
  std::optional<std::string> tag_;
  std::optional<SqlError> interruption_;
  size_t rows_taken_ = 0;  // of the first event
};

}  // namespace weir
