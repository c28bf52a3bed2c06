#pragma once

#include "engine/queries/access_paths.h"
#include "engine/queries/query.h"
#include "planner/physical/input_filters.h"

namespace weir {

// Follows one of a query's inputs. If the query needs only rows with one value in some column, the stream's
// filter index picks those out for it.
class QueryInput final : public Follower {
 public:
  QueryInput(Query& query, size_t index, ObjectPtr followed, bool reads_history);
  QueryInput(const QueryInput&) = delete;
  QueryInput& operator=(const QueryInput&) = delete;
  ~QueryInput() override;

  // A view that is behind is asked again after each of its rounds, so it is caught at just that position.
  void try_snapshot(StatementView* statement);
  // About how many rows of a relation a snapshot would read now. Zero if it would read only those it wants.
  size_t snapshot_rows() const;
  // The other object has taken over the rows of the one that it follows.
  void follow(ObjectPtr successor);
  // So that EXPLAIN shows the object under the name that it has now.
  void follow_name();
  bool has_finished() const {
    return object->is_read_on_demand() || (object->channel && object->channel->is_finished());
  }

  Query* query() const override { return &query_; }
  const Channel* next_channel() const override {
    return query_.is_live() && !query_.is_paused() ? query_.channel() : nullptr;
  }
  bool is_congested() const override { return query_.is_live() && query_.is_congested(); }
  void deliver(const Segment& segment, RoundId round) override;
  void on_progress() override;
  void on_new_layout(const RowLayout& before) override;

  ObjectPtr object;
  Snapshot snapshot;
  bool has_snapshot = false;
  std::string fingerprint;  // of the finite source that it has read

 private:
  const RelationInfo& known() const { return *query_.plan_.inputs[index_].object; }
  AccessPaths access_paths() const;
  void join();
  void leave();
  void drop_filter();
  void pass_on_failing_row(RoundId round);
  bool needs_whole(const Batch& round) const;

  Query& query_;
  size_t index_;
  bool reads_history_;
  bool knows_layout_ = true;      // rounds come with the columns that the plan has
  bool is_behind_start_ = false;  // the object is replaying rounds from before the query started
  bool may_have_failing_row_ = true;
  std::optional<plan::EqualityFilter> filter_;
  FilterIndex::Ticket ticket_{};
};

}  // namespace weir
