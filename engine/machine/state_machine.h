#pragma once

#include "engine/queries/object.h"

namespace weir {

// The catalog and all that its objects hold, as a function of the log.
//
// `apply` is the only way to change them. A live server and a recovery both call it, and it cannot tell which
// did. The one thing that comes by another way is a draft: an object whose transaction is still open, and
// whose query catches up from history meanwhile. A recovery makes drafts from the file that their transaction
// saved.
class StateMachine {
 public:
  StateMachine(Runtime& runtime, std::vector<ObjectInfo> system_tables);
  StateMachine(const StateMachine&) = delete;
  StateMachine& operator=(const StateMachine&) = delete;
  ~StateMachine();

  // False while queries must first get further. Only for a Define is that a must: any other entry would just
  // make them lag.
  bool is_ready_for(const entry::Body& body) const;
  void apply(const entry::Entry& entry);

  const Catalog& catalog() const { return catalog_; }
  // Null unless it is committed, and holds rows.
  ObjectPtr find(ObjectId id) const;
  const std::map<ObjectId, ObjectPtr>& objects() const { return objects_; }
  // The object or draft that runs that query, or null.
  ObjectPtr find_query(QueryId id) const;
  // Those whose queries the entry swaps or gives another plan.
  std::vector<ObjectPtr> exchanged_by(const entry::Define& define) const;
  // Whether the last Prepare has yet to be ended.
  bool is_prepared() const { return is_prepared_; }

  // For objects, queries and notes. An id that never reaches the log may be given again after a restart.
  uint64_t new_id() { return next_id_++; }
  // Its query, if it has one, has been made.
  void add_draft(const ObjectPtr& draft);
  // Does nothing if it has been committed.
  void discard_draft(const ObjectPtr& draft);
  const std::vector<ObjectPtr>& drafts() const { return drafts_; }

  // Without temporary objects, and without the number of the next history file.
  saved::Header save() const;
  // For a new machine. `objects` have been filled from the parts that follow the header.
  void restore(const saved::Header& header, const std::vector<ObjectPtr>& objects);

 private:
  // Each takes the entry's first position. Those that change the catalog are in definitions.cpp.
  void apply(const entry::StreamRows& rows, Position round, int64_t time);
  void apply(const entry::TableRows& commit, Position round, int64_t time);
  void apply(const entry::Heartbeat& heartbeat, Position round, int64_t time);
  void apply(const entry::Define& define, Position round, int64_t time);
  void apply(const entry::Prepare& prepare);
  void apply(const entry::Abandon& abandon);
  void apply(const entry::Failure& failure);
  void apply(const entry::Permit& permit);
  void apply(const entry::ConnectorState& noted);
  void apply(const entry::RejectionCounts& rejected);
  void apply(const entry::ErrorRows& errors);
  void apply(const entry::Loss& loss);
  void apply(const entry::ClearLosses& cleared);
  void apply(const entry::Setting& setting);

  Object& object(ObjectId id) const { return *objects_.at(id); }
  void note_id(uint64_t id) { next_id_ = std::max(next_id_, id + 1); }
  InfoPtr as_listed(const ObjectInfo& info);
  void add(const ObjectPtr& object);
  void start_query(const entry::Define::Start& start, Position round);
  void swap_query(const ObjectPtr& old, const ObjectPtr& draft, bool catches_up, Position round);
  void change_plan(Object& object, InfoPtr info);
  void redefine(Object& object, InfoPtr info);
  void follow_indexes(Object& object);
  void follow_info(Object& object);
  void stop(Object& object);
  void retire(Object& object, std::string_view how);
  void count_table(Object& table);

  Runtime& runtime_;
  Catalog catalog_;
  std::map<ObjectId, ObjectPtr> objects_;
  std::vector<ObjectPtr> drafts_;
  std::map<QueryId, ObjectPtr> by_query_;
  uint64_t next_id_ = Catalog::kFirstUserId;
  bool is_prepared_ = false;
};

// Whether a writer should wait, for the object's queries or for the disk.
bool is_congested(const Runtime& runtime, const Object& target);

}  // namespace weir
