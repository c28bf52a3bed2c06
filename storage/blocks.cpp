#include "storage/blocks.h"

#include <algorithm>
#include <utility>

#include "common/encoding/packing.h"
#include "common/limits.h"

namespace weir {
namespace {

constexpr size_t kFileBytes = 128 * limits::kMiB;  // as its blocks were in memory

void name_file(const StoredBlock::Place& place, NamedFiles& named) {
  auto& [file, size] = named[place.file->number];
  file = place.file;
  size = std::max(size, place.end);
}

// A record for each column, and then one for the steps, which says where the others are.
StoredBlock::Place append_to(const BlockFilePtr& file, const Batch& batch, Folder& folder) {
  const std::string name = file->name().text();
  RecordWriter writer(file->size == 0 ? folder.create(name) : folder.open(name), FileKind::History,
                      file->salt, file->size);
  std::vector<uint64_t> offsets;
  for (const ColumnPtr& column : batch.rows.columns)
    offsets.push_back(writer.add([&](ByteWriter& out) { pack_column(*column, batch.size(), out); }));
  const uint64_t offset = writer.add([&](ByteWriter& out) {
    out.put_vector(offsets);
    pack_steps(batch, out);
  });
  writer.flush();
  file->size = writer.end();
  return {file, offset, file->size};
}

}  // namespace

void SavedBlock::Packed::save(ByteWriter& out) const { pack_batch(batch, out); }

SavedBlock::Packed SavedBlock::Packed::load(ByteReader& in) { return {unpack_batch(in)}; }

SavedBlock StoredBlock::save(NamedFiles& named) const {
  const auto* place = std::get_if<Place>(&content);
  if (!place) return {SavedBlock::Packed{std::get<Batch>(content)}};
  name_file(*place, named);
  return {SavedBlock::Place{place->file->number, place->file->salt, place->offset, place->end}};
}

BlockStore::BlockStore(DataFolder& folder)
    : folder_(folder),
      leftovers_(folder.numbers_of(FileKind::History)),
      next_number_(leftovers_.empty() ? 1 : leftovers_.back() + 1) {}

StoredBlock BlockStore::restore(const SavedBlock& saved, NamedFiles& named) {
  if (const auto* packed = std::get_if<SavedBlock::Packed>(&saved.content)) return {packed->batch};
  const auto [number, salt, offset, end] = std::get<SavedBlock::Place>(saved.content);
  BlockFilePtr& file = files_[number];
  if (!file) file = std::make_shared<BlockFile>(BlockFile{number, salt, 0, UINT64_MAX});
  next_number_ = std::max(next_number_, number + 1);
  const StoredBlock::Place place{file, offset, end};
  name_file(place, named);
  return {place};
}

void BlockStore::write(const BlockPtr& block, OpenFile& open) {
  BlockFilePtr file = open.file.lock();
  if (!file || open.bytes >= kFileBytes) {
    remove_unheld_files();
    file = std::make_shared<BlockFile>(BlockFile{next_number_++, folder_.new_salt()});
    files_[file->number] = file;
    open = {file};
  }
  const Batch& batch = std::get<Batch>(block->content);
  const size_t bytes = batch.bytes();
  open.bytes += bytes;
  waiting_bytes_ += bytes;
  const auto place = std::make_shared<StoredBlock::Place>(StoredBlock::Place{file});
  folder_.run(
      DataFolder::Duty::History,
      [this, batch, place] {
        folder_.spare_room_for_log();
        *place = append_to(place->file, batch, folder_.files());
      },
      [this, block, place, bytes](const DataFolder::Outcome& error) {
        waiting_bytes_ -= bytes;
        if (!error) block->content = *place;
        if (!std::exchange(has_complained_, error.has_value()) && error)
          folder_.report(fmt::format("history stays in memory for now: {}", error->message));
      });
}

Batch BlockStore::load(const StoredBlock& block, const ColumnFilter& is_wanted) const {
  const auto* place = std::get_if<StoredBlock::Place>(&block.content);
  if (!place) return std::get<Batch>(block.content);
  RecordReader reader(folder_, place->file->name());
  if (reader.salt() != place->file->salt) throw reader.damage_at(0);
  Batch batch;
  std::vector<uint64_t> offsets;
  reader.read(place->offset, [&](ByteReader& in) {
    offsets = in.get_vector<uint64_t>();
    batch = unpack_steps(in);
  });
  batch.rows.columns.resize(offsets.size());
  for (size_t c = 0; c < offsets.size(); ++c) {
    if (is_wanted && !is_wanted(c)) continue;
    reader.read(offsets[c],
                [&](ByteReader& in) { batch.rows.columns[c] = share(unpack_column(batch.size(), in)); });
  }
  return batch;
}

NamedFiles BlockStore::adopt_leftovers(uint64_t first_unneeded) {
  NamedFiles older;
  for (const uint64_t number : std::exchange(leftovers_, {})) {
    BlockFilePtr& file = files_[number];
    if (!file) file = std::make_shared<BlockFile>(BlockFile{number, 0});
    if (number < first_unneeded) older[number].first = file;
  }
  return older;
}

void BlockStore::remove_unheld_files() {
  std::erase_if(files_, [&](const auto& entry) {
    if (entry.second.use_count() > 1) return false;
    folder_.remove_later(entry.second->name());
    return true;
  });
}

}  // namespace weir
