#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "libweir/plan/job.h"
#include "libweir/weir.h"

namespace weir::embedded {

// One weir_output, with what it points to.
struct Output {
  weir_output view();

  int kind = WEIR_RESULT;
  int receiver = 0;
  std::string data;
  size_t rows = 0;
  // Until `view` is called, a non-null key or value only marks that there is one.
  std::vector<weir_message> messages;
};

// Queues and counts what a task has for its program: the result in the query's format, rejected rows, and
// parcels.
class OutputQueue {
 public:
  struct Counters {
    int64_t rows_out = 0;
    int64_t late_rows = 0;
    int64_t malformed_rows = 0;
    int64_t failed_rows = 0;
    int64_t parcel_bytes = 0;
  };

  explicit OutputQueue(const Job& job);

  void add_result(const Batch& batch);
  void add_parcel(int receiver, std::string bytes);
  void add_refusal(const std::string& stream, const Refusal& refusal);
  // `rows` is how many input rows the late row stands for, which is more than one after a first stage.
  void add_late(const LateRow& late, int64_t rows);
  void add_failed(const SqlError& error, const Rows& rows, RowIndex row);

  // The next output. A short result is held back to gather more rows, unless the task `is_idle`.
  std::optional<Output> take(bool is_idle);
  const Counters& counters() const { return counters_; }

 private:
  void add_lines(const Rows& rows);
  void add_messages(const SinkSteps& steps);
  Output take_rejections();

  const Job& job_;
  std::unique_ptr<Encoder> values_;
  Schema key_schema_;
  std::unique_ptr<Encoder> keys_;
  Output result_;
  std::deque<Output> parcels_;
  Rejections rejections_;
  Counters counters_;
};

}  // namespace weir::embedded
