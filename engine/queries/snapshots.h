#pragma once

#include <vector>

#include "engine/queries/backfill.h"
#include "engine/queries/object.h"

namespace weir {

class ProgressMeter;

// What only the statement that starts a query can tell it: its transaction's writes, and the system tables.
class StatementView {
 public:
  virtual ~StatementView() = default;

  // Of a table, with the columns that the query knows.
  virtual Rows contents_of(const ObjectPtr& table, const RelationInfo& known, const RowPicker& pick) = 0;
  // Adds the transaction's rows for a stream, likewise, as the steps that they would be if it committed now.
  virtual void add_own_steps(const Object& stream, const RelationInfo& known, std::deque<Batch>& steps) = 0;
};

struct SnapshotRequest {
  const plan::Input& input() const { return plan.inputs[index]; }

  const plan::Plan& plan;
  size_t index;
  Position position;
  bool reads_history;
  bool accepts_cut_history;
  const TimeZone& zone;
  const std::vector<ObjectPtr>& inputs;
  RowPicker pick;                // for a relation
  StatementView* statement;      // null for a continuous query
  std::vector<Notice>& notices;  // outlives the snapshot
  std::function<void()> wake;    // the query
  std::weak_ptr<ProgressMeter> meter;
};

// Throws if it has failed, or if it is paused and a query is to follow it.
void check_is_readable(const Object& object, bool is_followed, std::vector<Notice>& notices);

// Why an object's query does not go on.
SqlError stall_error(const Object& object);

// What an object holds, which has reached the position and nothing after it. Throws 55000 for an aggregate
// over history that a default limit has cut.
Snapshot take_snapshot(Runtime& runtime, const ObjectPtr& object, const SnapshotRequest& request);

// Such as "it begins after position 7, at time 12".
std::string beginning_of(const RelationInfo& object, const History& history);
// Says where a history that has been trimmed begins.
Notice trimmed_history_notice(const RelationInfo& object, const History& history);

}  // namespace weir
