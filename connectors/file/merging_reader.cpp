#include "connectors/file/merging_reader.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace weir {
namespace {

constexpr size_t kBatchRows = 4096;
constexpr size_t kMaxNotices = 20;
// The place in the order of whatever has no time: a bad row, a NULL, or any row if there is no key.
constexpr int64_t kAtOnce = INT64_MIN;

class MergingReader final : public SourceReader {
 public:
  MergingReader(std::vector<ReaderOpener> openers, std::optional<MergeKey> key) : key_(key) {
    for (ReaderOpener& opener : openers) inputs_.push_back({.open = std::move(opener)});
  }

  std::optional<Decoded> read(size_t max_rows, int64_t /*now*/) override {
    for (; queued_ < inputs_.size(); ++queued_) queue_.emplace(first_time(inputs_[queued_]), queued_);
    Output output;
    while (!queue_.empty() && output.size() < max_rows) {
      const size_t index = queue_.top().second;
      Input& input = inputs_[index];
      // Reading may fail, so what has been taken goes out first.
      if (input.is_drained() && output.size() > 0) break;
      queue_.pop();
      if (input.is_drained()) {
        if (refill(input)) queue_.emplace(next_time(input), index);
        continue;
      }
      take_run(index, max_rows, output);
      queue_.emplace(next_time(input), index);
    }
    return output.size() == 0 ? std::nullopt : std::optional(finish(std::move(output)));
  }

  // Each input counts alike, whatever its size.
  std::optional<double> share_read() const override {
    auto read = static_cast<double>(queued_ - queue_.size());
    for (const Input& input : inputs_) read += input.reader ? input.reader->share_read().value_or(0) : 0;
    return read / static_cast<double>(inputs_.size());
  }

  std::vector<Notice> notices() const override { return notices_; }

 private:
  struct Input {
    bool at_bad_row() const {
      return next_bad < batch.bad_rows.size() && batch.bad_rows[next_bad].rows_before == next_row;
    }
    bool is_drained() const { return next_row == batch.rows.count && next_bad == batch.bad_rows.size(); }

    ReaderOpener open;
    std::unique_ptr<SourceReader> reader;
    Decoded batch;
    size_t next_row = 0;
    size_t next_bad = 0;
    size_t taken = 0;  // for the output in hand: so many rows before next_row
    size_t file = 0;   // and its place among that output's files
  };

  struct Output {
    size_t size() const { return input_of_row.size() + decoded.bad_rows.size(); }

    Decoded decoded;
    std::vector<size_t> input_of_row;
    std::vector<size_t> inputs;  // that gave a row, good or bad
  };

  // A time, and the index of an input.
  using Place = std::pair<int64_t, size_t>;

  int64_t time_at(const Rows& rows, size_t row) const {
    if (!key_ || rows.columns[key_->column]->is_null(row)) return kAtOnce;
    return rows.columns[key_->column]->values<int64_t>()[row];
  }

  int64_t first_time(const Input& input) const {
    if (!key_) return kAtOnce;
    const std::unique_ptr<SourceReader> reader = input.open();
    while (const std::optional<Decoded> first = reader->read(1, 0)) {
      if (first->rows.count > 0 && time_at(first->rows, 0) != kAtOnce) return time_at(first->rows, 0);
    }
    return kAtOnce;
  }

  int64_t next_time(const Input& input) const {
    return input.is_drained() || input.at_bad_row() ? kAtOnce : time_at(input.batch.rows, input.next_row);
  }

  bool refill(Input& input) {
    if (!input.reader) input.reader = input.open();
    if (std::optional<Decoded> batch = input.reader->read(kBatchRows, 0)) {
      input.batch = std::move(*batch);
      input.next_row = input.next_bad = 0;
      return true;
    }
    for (Notice& notice : input.reader->notices()) {
      if (notices_.size() < kMaxNotices) notices_.push_back(std::move(notice));
    }
    input = {};
    return false;
  }

  // Takes an input's rows for as long as they come before those of all others.
  void take_run(size_t index, size_t max_rows, Output& output) {
    Input& input = inputs_[index];
    const Place rival = queue_.empty() ? Place(INT64_MAX, SIZE_MAX) : queue_.top();
    if (input.taken == 0) {
      input.file = output.inputs.size();
      output.inputs.push_back(index);
      output.decoded.origins.push_back(input.batch.origins.at(0));
    }
    do {
      if (input.at_bad_row()) {
        output.decoded.bad_rows.push_back(std::move(input.batch.bad_rows[input.next_bad++]));
        output.decoded.bad_rows.back().rows_before = output.input_of_row.size();
      } else {
        if (!input.batch.edits.empty()) output.decoded.edits.push_back(input.batch.edits[input.next_row]);
        output.decoded.lines.push_back(input.batch.lines[input.next_row++]);
        output.decoded.origin_of_row.push_back(input.file);
        output.input_of_row.push_back(index);
        ++input.taken;
      }
    } while (output.size() < max_rows && !input.is_drained() && Place(next_time(input), index) < rival);
  }

  // Puts each input's taken rows one after another, and then into the order in which they were taken.
  Decoded finish(Output output) {
    std::vector<Rows> parts;
    std::vector<RowIndex> next_of_input(inputs_.size());
    RowIndex total = 0;
    for (const size_t index : output.inputs) {
      Input& input = inputs_[index];
      const size_t taken = std::exchange(input.taken, 0);
      parts.push_back(input.batch.rows.slice(input.next_row - taken, taken));
      if (taken > 0) next_of_input[index] = std::exchange(total, total + taken);
    }
    Rows rows = concatenate(parts);
    if (key_ && !key_->is_output)
      rows.columns.erase(rows.columns.begin() + static_cast<ptrdiff_t>(key_->column));
    if (parts.size() > 1) {
      Selection order;
      for (const size_t index : output.input_of_row) order.push_back(next_of_input[index]++);
      rows = rows.gather(order);
    }
    output.decoded.rows = std::move(rows);
    return std::move(output.decoded);
  }

  std::optional<MergeKey> key_;
  std::vector<Input> inputs_;
  size_t queued_ = 0;
  std::priority_queue<Place, std::vector<Place>, std::greater<>> queue_;
  std::vector<Notice> notices_;
};

}  // namespace

std::unique_ptr<SourceReader> merging_reader(std::vector<ReaderOpener> inputs, std::optional<MergeKey> key) {
  return std::make_unique<MergingReader>(std::move(inputs), key);
}

}  // namespace weir
