#pragma once

#include "engine/writer/transaction.h"

namespace weir {

// Throws 53200 if the indexes that the commit would build, new ones or those of a replaced view, do not fit.
void check_index_memory(const Runtime& runtime, const Transaction& transaction,
                        std::span<const entry::TableRows::Change> changes);

}  // namespace weir
