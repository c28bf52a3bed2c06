#include "engine/connectors/source_pump.h"

#include "common/encoding/fields.h"
#include "engine/sessions/database.h"

namespace weir {

class FeedPump::Fetcher final : public Errand {
 public:
  Fetcher(const Object& target, size_t max_rows, std::string position, bool is_reset,
          std::function<void()> wake)
      : Errand(std::move(wake)),
        source_(std::dynamic_pointer_cast<const FeedSource>(target.source)),
        max_rows_(max_rows),
        position_(std::move(position)),
        is_reset_(is_reset) {}

  std::optional<Fetched> next() { return take(fetched_); }

 private:
  void attempt() override {
    constexpr size_t kMostAhead = 4;
    const std::unique_ptr<Feed> feed = source_->connect({*this, position_, is_reset_});
    while (true) {
      Fetched fetched = feed->fetch(max_rows_);
      recover();
      position_ = fetched.position;
      is_reset_ = false;
      send(fetched_, std::move(fetched), kMostAhead);
    }
  }

  std::shared_ptr<const FeedSource> source_;
  size_t max_rows_;
  std::string position_;
  bool is_reset_;
  std::deque<Fetched> fetched_;
};

// A state of format 1 has no byte after its fields.
FeedPump::Saved FeedPump::Saved::read(const Object& target) {
  if (target.connector_state.empty()) return {};
  ByteReader in(target.connector_state);
  auto saved = get_fields<Saved>(in);
  if (in.at_end()) saved.position = upgrade::source_position(connector_of(target), saved.position);
  return saved;
}

FeedPump::FeedPump(Database& database, Object& target, bool is_reset)
    : database_(database),
      target_(target),
      intake_(target, target.source_to_rows, target_ordinals(*target.info, {}), FunctionContext{target.zone}),
      saved_(Saved::read(target)),
      alarm_(database.alarms(), [this] { chore_.wake(); }),
      chore_(database.scheduler(), Placement::Host, [this] { return work(); }),
      fetcher_(std::make_shared<Fetcher>(target, database.batch_rows(), saved_.position,
                                         saved_.is_reset |= is_reset, [this] { chore_.wake(); })) {
  hold_time(true);
  database.errands().start(fetcher_);
}

FeedPump::~FeedPump() { fetcher_->close(); }

bool FeedPump::prepare(TableChanges* table) {
  if (const std::optional<SqlError> trouble = fetcher_->trouble()) throw SqlError(*trouble);
  std::optional<Fetched> fetched = fetcher_->next();
  if (!fetched) return false;
  if (!table) {
    first_ = std::move(fetched);
    return true;
  }
  edit(*fetched, *table);
  chore_.wake();
  return fetched->has_caught_up;
}

void FeedPump::start() {
  is_started_ = true;
  // Where it starts must be logged with the CREATE, or 'latest' would mean another place after a crash.
  if (first_) write(*std::exchange(first_, std::nullopt));
  log_position();
  database_.log_rejections();
  chore_.wake();
}

LinkReport FeedPump::report() const {
  return {lag_.has_value(), lag_, lack_of_room_ ? lack_of_room_ : fetcher_->trouble()};
}

size_t FeedPump::work() noexcept {
  try {
    if (fetcher_->take_news() || !is_started_) database_.progress().notify();
    return is_started_ ? pump_once() : 0;
  } catch (...) {
    fetcher_->close();
    target_.channel->fail(current_error());
    return 0;
  }
}

size_t FeedPump::pump_once() {
  if (target_.channel->failure()) return 0;
  const bool is_congested = database_.is_congested(target_);
  if (is_congested || !has_room()) {
    hold_time(true);
    is_congested ? database_.progress().add(waker_) : alarm_.set(database_.now() + kMicrosPerSecond);
    return 0;
  }
  std::optional<Fetched> fetched = fetcher_->next();
  if (!fetched) {
    if (fetcher_->trouble()) hold_time(true);
    return 0;
  }
  const size_t rows =
      fetched->decoded.rows.count + (fetched->rescan ? fetched->rescan->decoded.rows.count : 0);
  write(std::move(*fetched));
  return database_.cost_of_reading(rows);
}

bool FeedPump::has_room() {
  try {
    database_.check_disk_room();
    if (!target_.info->is_stream) database_.memory().check_writes(0, true);
    lack_of_room_.reset();
  } catch (const SqlError& error) {
    lack_of_room_ = error;
  }
  return !lack_of_room_;
}

void FeedPump::write(Fetched fetched) {
  if (!lag_) database_.progress().notify();
  if (target_.info->is_stream) {
    append(take_in(fetched, nullptr));
  } else {
    TableChanges table(target_);
    edit(fetched, table);
    if (table.removed().count + table.added().count > 0)
      database_.commit_tables({{target_, table.removed(), table.added()}});
  }
  log_position();
  hold_time(fetched.has_unread);
}

Screened FeedPump::take_in(Fetched& fetched, const TableChanges* table) {
  for (std::string& loss : fetched.losses) database_.note_loss(target_, std::move(loss));
  saved_.position = std::move(fetched.position);
  saved_.is_reset = false;
  partitions_ = std::move(fetched.partitions);
  saved_.clocks.update(partitions_, target_.time ? target_.time->idle_timeout() : std::nullopt);
  lag_ = fetched.lag;
  if (fetched.decoded.is_empty()) return {};
  // A feed's row replaces the one with its key, so only a change feed's rows are checked against the table.
  if (fetched.decoded.edits.empty()) table = nullptr;
  Screened screened = intake_.screen(std::move(fetched.decoded), database_.now(), table);
  screened.report(target_.info->name, database_.rejections());
  return screened;
}

void FeedPump::edit(Fetched& fetched, TableChanges& table) {
  const Screened screened = take_in(fetched, &table);
  table.edit(screened.rows, screened.edits);
  const std::optional<Rescan>& part = fetched.rescan;
  if (!part) return rescan_.reset();
  if (part->is_first) rescan_.emplace(target_, database_.memory().account());
  rescan_->add_table_rows(screened.rows);
  rescan_->add_source_rows(part->decoded, database_.now());
  if (part->is_last) rescan_->remove_other_rows(table);
}

void FeedPump::append(Screened screened) {
  const std::optional<size_t> time_column = target_.info->time_column;
  const bool has_clocks = time_column && !partitions_.empty();
  if (screened.rows.count > 0) {
    ColumnPtr reached;
    if (has_clocks) {
      const ColumnPtr times =
          target_.time->credible_times(screened.rows.columns[*time_column], database_.now());
      reached = share(saved_.clocks.take(*times, screened.origin_of_row));
    }
    database_.append_rows(target_, screened.rows, partitions_.size() > 1 ? reached : nullptr);
  }
  // A partition may have fallen idle.
  if (has_clocks)
    database_.raise_watermark(target_, saturating_add(saved_.clocks.least(), -target_.info->watermark_delay));
}

void FeedPump::log_position() { database_.note_connector_state(target_, to_bytes(saved_) + '2'); }

// A stream that may have unread rows is not idle.
void FeedPump::hold_time(bool may_have_unread) {
  if (!target_.time || target_.time->is_held() == may_have_unread) return;
  if (is_started_ && may_have_unread && target_.info->time_column) database_.tick(target_);
  target_.time->set_held(may_have_unread, database_.now());
  if (target_.time->idle_timeout() && !may_have_unread) target_.channel->on_change();
}

}  // namespace weir
