#pragma once

#include "common/columns/batch.h"
#include "common/encoding/bytes.h"

// Columns and steps as they are stored. Integers, which times and the lengths of texts are too, take only as
// many bytes as they differ by.
namespace weir {

// Its first `count` values.
void pack_column(const Column& column, size_t count, ByteWriter& out);
Column unpack_column(size_t count, ByteReader& in);

// All of a batch of whole rounds but its columns.
void pack_steps(const Batch& batch, ByteWriter& out);
Batch unpack_steps(ByteReader& in);

void pack_batch(const Batch& batch, ByteWriter& out);
Batch unpack_batch(ByteReader& in);

}  // namespace weir
