#pragma once

#include "engine/connectors/fetcher.h"
#include "engine/connectors/partition_clocks.h"
#include "engine/connectors/rescan_keys.h"
#include "engine/writer/writer.h"

namespace weir {

// Writes a live source's rows to its stream or table, no faster than that one's queries take them. The
// source's position is logged with the rows, so a crash loses both or neither.
class SourcePump {
 public:
  // It connects at once, and writes nothing until it is started.
  SourcePump(Writer& writer, ConnectorThreads& threads, Object& target, bool is_reset = false);
  SourcePump(const SourcePump&) = delete;
  SourcePump& operator=(const SourcePump&) = delete;

  // For before it is started. Takes what has come, into `table` if the target is one, and returns whether
  // that is enough for CREATE. Throws if the feed is in trouble. Runtime::progress tells when to ask again.
  bool prepare(TableChanges* table);
  void start();

  bool is_feed() const { return dynamic_cast<const FeedSource*>(source_.source.get()) != nullptr; }
  bool is_finite() const { return source_.source->is_finite(); }
  ConnectorReport report() const;
  const std::vector<FeedPartition>& partitions() const { return partitions_; }
  const PartitionClocks& clocks() const { return clocks_; }

 private:
  size_t work() noexcept;
  size_t pump_once();
  bool has_room();
  void write(Fetched fetched);
  Screened take_in(Fetched& fetched, const TableChanges* table);
  void edit(Fetched& fetched, TableChanges& table);
  void append(Screened screened);
  void log_position();
  void hold_time(bool may_have_unread);

  Writer& writer_;
  Runtime& runtime_;
  Object& target_;
  const InfoPtr known_ = target_.info;  // whose columns the source gives
  const BoundSource source_;
  Intake intake_;
  saved::SourceState state_;
  PartitionClocks clocks_;
  std::vector<FeedPartition> partitions_;
  std::optional<int64_t> lag_;  // once it has fetched
  std::optional<Screened> first_;
  std::optional<RescanKeys> rescan_;
  std::optional<SqlError> lack_of_room_;
  bool is_started_ = false;
  Alarm alarm_;
  Waker waker_ = make_waker([this] { task_.wake(); });
  FunctionTask task_;
  std::unique_ptr<Fetcher> fetcher_;
};

}  // namespace weir
