#pragma once

#include "engine/statements/execution.h"

// The first rows of a new stream or table, which come from its connector.
namespace weir {

// Reads a finite source into the transaction.
Job<> load_table(Execution& execution, ObjectPtr table, const BoundSource& source);
// Connects to a live source. A table gets what the source holds now.
Job<> connect_source(Execution& execution, ObjectPtr draft);

}  // namespace weir
