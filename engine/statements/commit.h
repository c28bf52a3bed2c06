#pragma once

#include "engine/statements/execution.h"
#include "planner/definitions.h"

// How a statement changes the catalog, and how its transaction makes that last.
namespace weir {

using EditCatalog = std::function<void(Definer&)>;

// Adds what `edit` does to the transaction. If that collides with another transaction's definitions, it waits
// for that one to end and calls `edit` again.
Job<> change_catalog(Execution& execution, const EditCatalog& edit);
// A statement that does nothing else.
Command definition_command(Execution& execution, std::string tag, EditCatalog edit);

// Saves the transaction's new queries, waits until those that it exchanges are at rest, and commits. If that
// fails, the transaction is rolled back. Returns false for a failed block, as SessionState::commit does.
Job<bool> commit_block(Execution& execution);
// The same for what a statement outside a block has done so far. Inside one it does nothing.
Job<> commit_statement(Execution& execution);

}  // namespace weir
