#pragma once

#include <vector>

#include "engine/runtime/backfill.h"
#include "engine/runtime/object.h"

namespace weir {

class Database;
class ProgressMeter;
class Transaction;

struct SnapshotRequest {
  const plan::Input& input;
  Position position;
  bool is_one_shot;
  bool reads_history;
  Transaction* transaction;      // may be null
  std::vector<Notice>& notices;  // outlives the snapshot
  std::function<void()> wake;    // the query
  std::weak_ptr<ProgressMeter> meter;
};

// What an object holds, which has reached the position and nothing after it.
Snapshot take_snapshot(Database& database, const ObjectPtr& object, const SnapshotRequest& request);

// Says where a history that has been trimmed begins.
Notice trimmed_history_notice(const ObjectInfo& object, const History& history);

}  // namespace weir
