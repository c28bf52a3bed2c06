#include "libweir/runtime/parcel.h"

namespace weir::embedded {
namespace {

Rows labels_of(const FeederBatch& batch) {
  return {{batch.places, batch.times, batch.lags, batch.shards}, batch.rows.count};
}

FeederBatch labelled(uint32_t feeder, Rows rows, const Rows& labels) {
  return {feeder,
          std::move(rows),
          labels.columns.at(0),
          labels.columns.at(1),
          labels.columns.at(2),
          labels.columns.at(3)};
}

}  // namespace

FeederBatch FeederBatch::gather(std::span<const RowIndex> selection) const {
  if (selection.size() == rows.count) return *this;
  return labelled(feeder, rows.gather(selection), labels_of(*this).gather(selection));
}

void Parcel::pack(uint64_t job, ByteWriter& out) const {
  out.put(job);
  out.put(stream);
  out.put(partition);
  out.put(input_rows);
  out.put(newest);
  out.put(watermark);
  out.put(ends_partition);
  out.put_string(first_rows);
  for (const FeederBatch& batch : batches) {
    out.put(batch.feeder);
    out.put_rows(batch.rows);
    out.put_rows(labels_of(batch));
  }
}

Parcel Parcel::unpack(uint64_t job, std::string_view bytes) {
  ByteReader in(bytes);
  if (in.get<uint64_t>() != job) {
    throw SqlError(sqlstate::kInvalidParameter, "the parcel is not from a task of this query")
        .with_hint("Open all tasks from the same SQL and flags.");
  }
  Parcel parcel{in.get<uint32_t>(), in.get<uint32_t>(), in.get<uint64_t>(),
                in.get<Time>(),     in.get<Time>(),     in.get<bool>()};
  parcel.first_rows = in.get_string();
  while (!in.at_end()) {
    const auto feeder = in.get<uint32_t>();
    Rows rows = in.get_rows();
    const Rows labels = in.get_rows();
    in.require(labels.count == rows.count);
    for (const ColumnPtr& column : labels.columns) in.require(column->type().layout() == Layout::Int);
    parcel.batches.push_back(labelled(feeder, std::move(rows), labels));
  }
  return parcel;
}

}  // namespace weir::embedded
