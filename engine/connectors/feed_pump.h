#pragma once

#include "engine/connectors/errand.h"
#include "engine/connectors/partition_clocks.h"
#include "engine/connectors/rescan_keys.h"
#include "engine/intake/intake.h"
#include "engine/runtime/table_changes.h"
#include "engine/runtime/wakeups.h"

namespace weir {

class Database;

// Writes a feed's rows to its stream or table, no faster than that one's queries take them. The feed's
// position is logged with the rows, so a crash loses both or neither.
class FeedPump {
 public:
  // It connects at once, and writes nothing until it is started.
  FeedPump(Database& database, Object& target, bool is_reset = false);
  FeedPump(const FeedPump&) = delete;
  FeedPump& operator=(const FeedPump&) = delete;
  ~FeedPump();

  // For before it is started. Takes what has come, into `table` if the target is one, and returns whether
  // that is enough for CREATE. Throws if the feed is in trouble. Database::progress tells when to ask again.
  bool prepare(TableChanges* table);
  void start();

  LinkReport report() const;
  const std::vector<FeedPartition>& partitions() const { return partitions_; }
  const PartitionClocks& clocks() const { return saved_.clocks; }

 private:
  class Fetcher;

  struct Saved {
    static Saved read(const Object& target);
    static auto fields(auto& self) { return std::tie(self.position, self.clocks, self.is_reset); }

    std::string position;
    PartitionClocks clocks;
    bool is_reset = false;  // until it has connected
  };

  size_t work() noexcept;
  size_t pump_once();
  bool has_room();
  void write(Fetched fetched);
  Screened take_in(Fetched& fetched, const TableChanges* table);
  void edit(Fetched& fetched, TableChanges& table);
  void append(Screened screened);
  void log_position();
  void hold_time(bool may_have_unread);

  Database& database_;
  Object& target_;
  Intake intake_;
  Saved saved_;
  std::vector<FeedPartition> partitions_;
  std::optional<int64_t> lag_;  // once it has fetched
  std::optional<Fetched> first_;
  std::optional<RescanKeys> rescan_;
  std::optional<SqlError> lack_of_room_;
  bool is_started_ = false;
  Alarm alarm_;
  Waker waker_ = make_waker([this] { chore_.wake(); });
  FunctionTask chore_;
  std::shared_ptr<Fetcher> fetcher_;
};

}  // namespace weir
