#include "engine/runtime/source_readers.h"

#include <algorithm>

#include "engine/intake/intake.h"
#include "engine/runtime/database.h"
#include "engine/runtime/decoding_pool.h"
#include "engine/runtime/progress_meter.h"

namespace weir {
namespace {

// Reads some of a stream's columns from its source, which converts no more than they need.
class ColumnsReader {
 public:
  ColumnsReader(const Object& stream, const std::vector<size_t>& ordinals) {
    const PartialCompletion part(stream.source_to_rows, ordinals);
    reader = stream.source->open(part.needed);
    intake = std::make_unique<Intake>(stream, part.completion, ordinals, FunctionContext{stream.zone});
  }

  std::unique_ptr<SourceReader> reader;
  std::unique_ptr<Intake> intake;
};

class FiniteHistory final : public HistoryReader {
 public:
  FiniteHistory(Database& database, ObjectPtr stream, const SnapshotRequest& request)
      : database_(database),
        stream_(std::move(stream)),
        notices_(request.notices),
        meter_(request.meter),
        alarm_(database.alarms(), request.wake),
        time_(*stream_->time) {
    std::vector<size_t> ordinals = request.input().ordinals;
    const ObjectInfo& info = *stream_->info;
    needs_arrival_time_ = !ordinals.empty() && info.columns[ordinals.back()].hidden;
    if (needs_arrival_time_) ordinals.pop_back();
    wanted_columns_ = ordinals.size();
    if (info.time_column) {
      time_index_ = std::ranges::find(ordinals, *info.time_column) - ordinals.begin();
      if (time_index_ == ordinals.size()) ordinals.push_back(*info.time_column);
    }
    source_.emplace(*stream_, ordinals);
    if (database.scheduler().threads() > 1) pool_.emplace(database.scheduler(), request.wake);
    // Each file's rows have positions of their own, apart from the log's and from other files'.
    constexpr int kRowBits = 40;
    constexpr uint64_t kFiles = (uint64_t{1} << 15) - 1;
    next_position_ = (kFiles + 1 + info.id % kFiles) << kRowBits;
  }

  // Reads what `next` will give.
  bool read_ahead() {
    if (std::exchange(has_read_ahead_, true)) return true;
    decoded_ = source_->reader->read(database_.batch_rows(), database_.now());
    if (pool_) pool_->read_ahead_of(*source_->reader);
    if (!decoded_ || !decoded_->is_empty()) return true;
    has_read_ahead_ = false;
    if (const int64_t due = source_->reader->next_due(); due != INT64_MAX) alarm_.set(due);
    return false;
  }

  std::optional<Batch> next() override {
    if (!source_) return std::nullopt;
    WEIR_ASSERT(has_read_ahead_);
    has_read_ahead_ = false;
    if (!decoded_) return end();
    rows_read_ += decoded_->rows.count;
    if (const auto meter = meter_.lock())
      meter->update(stream_->info->name, rows_read_, source_->reader.get(), database_.now());
    Screened screened = source_->intake->screen(std::move(*decoded_), database_.now());
    ignored_rows_ += screened.refusals.size();
    Rows rows = stream_->ignores_bad_rows
                    ? std::move(screened).divert(stream_->info->name, database_.rejections())
                    : std::move(screened).all_or_nothing();
    if (rows.count == 0)
      return rowless(Step::progress({time_.newest(), next_position_++}, time_.watermark()));

    const ColumnPtr times = time_index_ ? rows.columns[*time_index_] : nullptr;
    rows.columns.resize(wanted_columns_);
    if (needs_arrival_time_) rows = with_arrival_time(std::move(rows), stream_->definition.created_at);
    const Position first = std::exchange(next_position_, next_position_ + rows.count);
    const int64_t clock = times ? opened_at_ : stream_->definition.created_at;
    return time_.stamp(std::move(rows), times.get(), first, clock, true,
                       time_.credible_times(times, clock).get());
  }

 private:
  Batch end() {
    std::ranges::move(source_->reader->notices(), std::back_inserter(notices_));
    if (ignored_rows_ > 0) notices_.push_back(ignored_rows_notice(stream_->info->name, ignored_rows_));
    if (const auto count = static_cast<int64_t>(ignored_rows_); count > stream_->error_rows)
      database_.set_error_rows(*stream_, count);
    source_.reset();
    return rowless(time_.end({time_.newest(), next_position_}));
  }

  Batch rowless(const Step& step) const { return rowless_round(*stream_->info, step); }

  Database& database_;
  ObjectPtr stream_;
  std::vector<Notice>& notices_;
  std::weak_ptr<ProgressMeter> meter_;
  Alarm alarm_;
  StreamTime time_;
  const int64_t opened_at_ = database_.now();
  std::optional<ColumnsReader> source_;
  std::optional<DecodingPool> pool_;
  std::optional<Decoded> decoded_;
  bool has_read_ahead_ = false;
  size_t rows_read_ = 0;
  size_t wanted_columns_ = 0;
  std::optional<size_t> time_index_;
  bool needs_arrival_time_ = false;
  Position next_position_ = 0;
  size_t ignored_rows_ = 0;
};

class Pump {
 public:
  Pump(Database& database, Object& stream)
      : database_(database),
        stream_(stream),
        source_(stream, target_ordinals(*stream.info, {})),
        alarm_(database.alarms(), [this] { chore_.wake(); }),
        chore_(database.scheduler(), Placement::Host, [this] { return work(); }) {
    source_.reader->seek(stream.source_offset);
    chore_.wake();
  }

 private:
  size_t work() noexcept {
    try {
      return read_once() ? database_.cost_of_reading(database_.batch_rows()) : 0;
    } catch (...) {
      stream_.channel->fail(current_error());
      return 0;
    }
  }

  bool read_once() {
    if (stream_.channel->is_finished() || stream_.channel->failure()) return false;
    if (database_.is_congested(stream_)) {
      database_.progress().add(waker_);
      return false;
    }
    if (!database_.has_disk_room()) {
      alarm_.set(database_.now() + kMicrosPerSecond);
      return false;
    }
    std::optional<Decoded> decoded = source_.reader->read(database_.batch_rows(), database_.now());
    if (!decoded) {
      database_.end_stream(stream_);
      return false;
    }
    if (decoded->is_empty()) {
      alarm_.set(source_.reader->next_due());
      return false;
    }
    Screened screened = source_.intake->screen(std::move(*decoded), database_.now());
    database_.append_rows(stream_, std::move(screened).divert(stream_.info->name, database_.rejections()));
    database_.note_source_offset(stream_, source_.reader->offset());
    return true;
  }

  Database& database_;
  Object& stream_;
  ColumnsReader source_;
  Alarm alarm_;
  Waker waker_ = make_waker([this] { chore_.wake(); });
  FunctionTask chore_;
};

}  // namespace

Snapshot read_finite_source(Database& database, ObjectPtr stream, const SnapshotRequest& request) {
  auto history = std::make_unique<FiniteHistory>(database, std::move(stream), request);
  const auto is_ready = [&reader = *history] { return reader.read_ahead(); };
  return {.history = std::move(history), .is_history_ready = is_ready};
}

std::shared_ptr<void> start_pump(Database& database, Object& stream) {
  return std::make_shared<Pump>(database, stream);
}

Notice ignored_rows_notice(const std::string& object, size_t count) {
  return Notice(sqlstate::kNotice, "{} bad {} of \"{}\" {} left out", count, count == 1 ? "row" : "rows",
                object, count == 1 ? "was" : "were")
      .with_hint("SELECT * FROM weir.rejected shows each, with its line and the reason.");
}

}  // namespace weir
