#pragma once

#include <vector>

#include "engine/queries/backfill.h"
#include "engine/queries/object.h"

namespace weir {

class Database;
class Privileges;
class ProgressMeter;
class Transaction;

struct SnapshotRequest {
  const plan::Input& input() const { return plan.inputs[index]; }

  const plan::Plan& plan;
  size_t index;
  Position position;
  bool reads_history;
  bool accepts_cut_history;
  const TimeZone& zone;
  Transaction* transaction;      // may be null
  const Privileges* reader;      // of a system table
  std::vector<Notice>& notices;  // outlives the snapshot
  std::function<void()> wake;    // the query
  std::weak_ptr<ProgressMeter> meter;
};

// Throws if it has failed, or if it is paused and a query is to follow it.
void check_is_readable(const Object& object, bool is_followed, std::vector<Notice>& notices);

// What an object holds, which has reached the position and nothing after it. Throws 55000 for an aggregate
// over history that the default retention_bytes has cut.
Snapshot take_snapshot(Database& database, const ObjectPtr& object, const SnapshotRequest& request);

// Such as "it begins after position 7, at time 12".
std::string beginning_of(const RelationInfo& object, const History& history);
// Says where a history that has been trimmed begins.
Notice trimmed_history_notice(const RelationInfo& object, const History& history);

}  // namespace weir
