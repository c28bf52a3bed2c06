#include "upgrade/folder/layouts.h"

#include "common/encoding/packing.h"

namespace weir::format1 {

saved::Layout layout_of_width(const RelationInfo& object, size_t width) {
  const size_t hidden = object.columns.size() - object.schema().size();
  if (width < hidden || width > object.columns.size())
    throw SqlError(sqlstate::kDataCorrupted, "\"{}\" has never had {} columns", object.name, width);
  saved::Layout layout;
  for (size_t c = 0; c < object.columns.size(); ++c) {
    const ColumnInfo& column = object.columns[c];
    if (c < width - hidden || column.hidden) layout.columns.emplace_back(column.number, column.type);
  }
  return layout;
}

saved::Layout layout_of_ordinals(const RelationInfo& object, const std::vector<size_t>& ordinals) {
  saved::Layout layout;
  for (const size_t c : ordinals)
    layout.columns.emplace_back(object.columns[c].number, object.columns[c].type);
  return layout;
}

Rows widened(const RelationInfo& object, Rows rows) {
  for (size_t c = rows.columns.size(); c < object.columns.size() && !object.columns[c].hidden; ++c)
    rows.columns.push_back(share(Column::repeated(Value::null(object.columns[c].type), rows.count)));
  return rows;
}

SavedBlock read_block(ByteReader& in) {
  if (!in.get<bool>()) return {SavedBlock::Packed{unpack_batch(in)}};
  return {SavedBlock::Place{in.get<uint64_t>(), in.get<uint64_t>(), in.get<uint64_t>(), in.get<uint64_t>()}};
}

size_t width_of(const DataFolder& folder, const SavedBlock& block) {
  if (const auto* packed = std::get_if<SavedBlock::Packed>(&block.content))
    return packed->batch.rows.columns.size();
  // The record that a place names starts with the offset of each column.
  const auto& place = std::get<SavedBlock::Place>(block.content);
  size_t width = 0;
  RecordReader(folder, {FileKind::History, place.file}).read(place.offset, [&](ByteReader& in) {
    width = in.get_vector<uint64_t>().size();
  });
  return width;
}

Batch load_block(DataFolder& folder, const SavedBlock& block) {
  BlockStore store(folder);
  NamedFiles named;
  return store.load(store.restore(block, named));
}

}  // namespace weir::format1
