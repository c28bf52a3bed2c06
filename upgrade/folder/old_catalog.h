#pragma once

#include "engine/entries/entry.h"
#include "planner/logical/plan.h"
#include "upgrade/folder/records.h"

namespace weir::format1 {

// What it takes to convert the state of a derived stream, materialized view or sink.
struct OldQuery {
  plan::Plan released;  // the plan that Weir 0.1 made
  plan::Plan current;
  std::optional<SqlError> failure;  // it cannot go on under today's rules
};

// An object as format 1 knew it.
struct OldObject {
  Definition definition;
  std::optional<OldQuery> query;
};

// Follows the definitions of a format 1 folder in today's catalog. Each change gives the entry that makes it.
class OldCatalog {
 public:
  explicit OldCatalog(const Catalog& built_in) : catalog_(Catalog::over(built_in)) {}

  // Plans the definition as of its own time, in place of any object of its name. It is the first that the
  // entry puts. Throws if it cannot be planned.
  entry::Define define(const Definition& definition);
  entry::Define amend(const std::string& name, const Amendments& amendments);
  entry::Define drop(const std::string& name);
  entry::Define change_role(const RoleChange& change);

  // Null if there is none. `name` is as format 1 spells it: "calls", "f()" or "weir.rejected".
  InfoPtr find(const std::string& name) const;
  // Throws XX001 if there is none.
  InfoPtr get(const std::string& name) const;
  // Null for a built-in object.
  const OldObject* old_object(ObjectId id) const;
  // The query may be yet to be defined.
  QueryId query_id(Position planned_at);
  bool has_query_id(Position planned_at) const { return query_ids_.contains(planned_at); }

  const Catalog& catalog() const { return catalog_; }
  uint64_t next_id() const { return next_id_; }

 private:
  class Planning;

  // The catalog without the columns that were added after that position.
  Catalog as_of(Position position) const;
  entry::Define plan_and_put(const Definition& definition);
  entry::Define commit(const Catalog& changed);

  Catalog catalog_;
  std::map<ObjectId, OldObject> objects_;
  std::map<Position, QueryId> query_ids_;
  uint64_t next_id_ = Catalog::kFirstUserId;
};

}  // namespace weir::format1
