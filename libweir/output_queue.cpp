#include "libweir/output_queue.h"

#include <utility>

#include "connectors/formats/json_encoder.h"
#include "connectors/formats/message_keys.h"

namespace weir::embedded {
namespace {

constexpr size_t kFullBytes = size_t{256} << 10;

}  // namespace

weir_output Output::view() {
  const char* next = data.data();
  for (weir_message& message : messages) {
    if (message.key) message.key = std::exchange(next, next + message.key_size);
    if (message.value) message.value = std::exchange(next, next + message.value_size);
  }
  return {kind, receiver, data.data(), data.size(), rows, messages.data()};
}

OutputQueue::OutputQueue(const Job& job) : job_(job) {
  const Target& target = job.target;
  if (target.make_encoder) values_ = target.make_encoder(target.schema);
  for (const size_t place : target.shape.key) key_schema_.push_back(target.schema[place]);
  if (!key_schema_.empty()) keys_ = target.make_key_encoder(key_schema_);
}

void OutputQueue::add_result(const Batch& batch) {
  const Target& target = job_.target;
  if (!values_) {
    counters_.rows_out += static_cast<int64_t>(batch.size());
  } else if (target.connection.connector == "kafka") {
    add_messages(to_sink_steps({&batch, 1}, 0, target.shape));
  } else {
    add_lines(target.shape.has_diffs ? with_diffs(batch) : batch.rows);
  }
}

void OutputQueue::add_lines(const Rows& rows) {
  for (RowIndex row = 0; row < rows.count; ++row) {
    const size_t size = result_.data.size();
    try {
      values_->row(rows, row, result_.data);
      ++result_.rows;
    } catch (const SqlError& error) {
      result_.data.resize(size);
      add_failed(error, rows, row);
    }
  }
}

void OutputQueue::add_messages(const SinkSteps& steps) {
  result_.kind = WEIR_MESSAGES;
  std::string& data = result_.data;
  const Rows keys = normalized_keys(steps.rows.pick_columns(job_.target.shape.key), key_schema_);
  for (RowIndex row = 0; row < steps.rows.count; ++row) {
    const auto encode = [&](Encoder& encoder, const Rows& rows, const void*& start, size_t& size) {
      const size_t before = data.size();
      encoder.row(rows, row, data);
      data.pop_back();
      start = this;
      size = data.size() - before;
    };
    const size_t size = data.size();
    try {
      weir_message message{.timestamp_millis = -1};
      if (keys_) encode(*keys_, keys, message.key, message.key_size);
      if (!keys_ || !steps.deletes[row]) encode(*values_, steps.rows, message.value, message.value_size);
      result_.messages.push_back(message);
      ++result_.rows;
    } catch (const SqlError& error) {
      data.resize(size);
      add_failed(error, steps.rows, row);
    }
  }
}

void OutputQueue::add_parcel(int receiver, std::string bytes) {
  counters_.parcel_bytes += std::ssize(bytes);
  parcels_.push_back({WEIR_PARCEL, receiver, std::move(bytes)});
}

void OutputQueue::add_refusal(const std::string& stream, const Refusal& refusal) {
  ++counters_.malformed_rows;
  rejections_.add(stream, refusal.reason, refusal.error.message, refusal.raw, {});
}

void OutputQueue::add_late(const LateRow& late, int64_t rows) {
  counters_.late_rows += rows;
  const TimeZone& zone = job_.query.zone;
  rejections_.add(job_.name(), RejectReason::Late, lateness_text(late, job_.plan.time.type, zone),
                  row_text(late.rows, late.row, zone, late.columns), {});
}

void OutputQueue::add_failed(const SqlError& error, const Rows& rows, RowIndex row) {
  ++counters_.failed_rows;
  rejections_.add(job_.name(), RejectReason::Error, error.message, row_text(rows, row, job_.query.zone), {});
}

Output OutputQueue::take_rejections() {
  const Rows rows = rejections_.take().first;
  const std::unique_ptr<Encoder> encoder = json_encoder(Rejections::stream_info().schema(), TimeZone());
  Output output{.kind = WEIR_REJECTED, .rows = rows.count};
  for (size_t row = 0; row < rows.count; ++row) encoder->row(rows, row, output.data);
  return output;
}

std::optional<Output> OutputQueue::take(bool is_idle) {
  if (!rejections_.empty()) return take_rejections();
  if (!parcels_.empty()) {
    Output parcel = std::move(parcels_.front());
    parcels_.pop_front();
    return parcel;
  }
  if (result_.rows == 0 || (!is_idle && result_.data.size() < kFullBytes)) return std::nullopt;
  counters_.rows_out += static_cast<int64_t>(result_.rows);
  return std::exchange(result_, {});
}

}  // namespace weir::embedded
