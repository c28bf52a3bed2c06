#pragma once

#include "engine/entries/saved.h"

// Format 1 could only add columns, after the visible ones. So the width of some rows tells which they have.
namespace weir::format1 {

// The columns that the object had when it had so many, hidden ones included. Throws XX001 if it never had.
saved::Layout layout_of_width(const RelationInfo& object, size_t width);
saved::Layout layout_of_ordinals(const RelationInfo& object, const std::vector<size_t>& ordinals);

// Visible columns, with NULLs for those that the object has gained since the rows were made.
Rows widened(const RelationInfo& object, Rows rows);

// Reads a block as a checkpoint has it.
SavedBlock read_block(ByteReader& in);
// Both throw if the block's history file is damaged.
size_t width_of(const DataFolder& folder, const SavedBlock& block);
Batch load_block(DataFolder& folder, const SavedBlock& block);

}  // namespace weir::format1
