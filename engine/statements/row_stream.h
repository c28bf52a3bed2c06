#pragma once

#include <memory>
#include <optional>

#include "engine/statements/execution.h"

namespace weir {

// The result of a one-shot query or of a subscription. It wakes its session when it has more.
class RowStream {
 public:
  virtual ~RowStream() = default;

  // At least one row, or nothing for now. Throws if the query has failed.
  virtual std::optional<Rows> pull() = 0;
  // For after `pull` has given nothing.
  virtual bool has_ended() const = 0;
  // The position with which SUBSCRIBE ... AFTER would give just what has yet to be pulled, if there is one.
  virtual std::optional<int64_t> resume_position() const { return std::nullopt; }
  // The last position of the log on which the rows so far depend.
  Position cause() const { return cause_; }

 protected:
  explicit RowStream(const Runtime& runtime)
      : storage_(*runtime.storage), cause_(storage_.logged_through()) {}

  void note_cause(const Batch& batch) {
    cause_ = std::max(cause_, std::min(batch.timeline->back().cause.position, storage_.logged_through()));
  }

 private:
  const Storage& storage_;
  Position cause_;
};

using RowStreamPtr = std::unique_ptr<RowStream>;

// A planned query or subscription. Awaiting `open` starts it, as of that moment.
struct RowSource {
  Schema columns;
  Job<RowStreamPtr> open;
};

RowSource plan_rows(Execution& execution, const ast::QueryPtr& query);
RowSource plan_rows(Execution& execution, const ast::Subscribe& subscribe);
RowSource plan_rows(Execution& execution, const std::variant<ast::QueryPtr, ast::Subscribe>& source);

// So that counters include the writes so far. Unless wait_for_queries is on, it does not wait for a query
// that lags, since that is when people need to look.
Job<> let_prompt_queries_catch_up(Execution& execution);

// Outside a block, commits the writes so far if the plan reads something that could not show them otherwise.
void commit_writes_for(Execution& execution, const plan::Plan& plan);
Job<RowStreamPtr> open_one_shot(Execution& execution, plan::Plan plan);

// The next rows, or nothing at the end.
Job<std::optional<Rows>> next_rows(Execution& execution, RowStream& stream);
// Sends them all to the client, and gives the tag.
Job<std::string> send_rows(Execution& execution, RowStreamPtr stream);
Command send_all(Execution& execution, RowSource source);

}  // namespace weir
