#pragma once

#include "engine/queries/query.h"
#include "engine/statements/execution.h"

// A new query runs as a draft until its transaction commits.
namespace weir {

// What a CREATE has made for a query, besides its entry in the catalog.
struct NewQuery {
  InfoPtr info;
  std::optional<Destination> destination;  // of a sink outside the process
  std::unique_ptr<Outlet> output;          // of one that writes to standard output
};

// Adds the draft to the transaction, and waits until it has caught up. If it replaces a query that has
// failed, the readers that failed with that one are rebuilt too.
Job<> start_draft(Execution& execution, NewQuery& made);

// Passes its notices on. Throws if it has failed, or cannot get further.
void check_draft(Execution& execution, const Object& draft);
// Throws 55000 if its query is paused, or reads a view that is.
void refuse_if_stalled(const Runtime& runtime, const Object& object);
// For an object that has just been committed. If it is a sink, waits until it has delivered what history gave
// it.
Job<> deliver_backfill(Execution& execution, ObjectPtr sink, bool has_replaced);

}  // namespace weir
