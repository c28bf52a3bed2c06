#pragma once

#include "common/columns/batch.h"
#include "common/encoding/bytes.h"

// The stored form of columns and steps. Integers, including times and the lengths of texts, take only as many
// bytes as their spread needs.
namespace weir {

// Writes the column's first `count` values.
void pack_column(const Column& column, size_t count, ByteWriter& out);
Column unpack_column(size_t count, ByteReader& in);

// Writes a batch's timeline, steps and diffs, but not its columns. The batch must hold whole rounds.
void pack_steps(const Batch& batch, ByteWriter& out);
Batch unpack_steps(ByteReader& in);

void pack_batch(const Batch& batch, ByteWriter& out);
Batch unpack_batch(ByteReader& in);

}  // namespace weir
