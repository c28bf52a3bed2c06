#pragma once

#include <map>
#include <variant>

#include "common/columns/batch.h"
#include "storage/records.h"

// Batches that have moved from memory to the disk. Their files are synced only when a checkpoint names them,
// since a replay of the log makes all later ones again.
namespace weir {

// It is deleted once nothing holds it.
struct BlockFile {
  FileName name() const { return {FileKind::History, number}; }

  const uint64_t number;
  const uint64_t salt;
  uint64_t size = 0;         // the history worker's
  uint64_t synced_size = 0;  // the checkpoint worker's
};

using BlockFilePtr = std::shared_ptr<BlockFile>;
// Those that a checkpoint names, and how much of each.
using NamedFiles = std::map<uint64_t, std::pair<BlockFilePtr, uint64_t>>;

// Says whether to read a column.
using ColumnFilter = std::function<bool(size_t column)>;

// A block as a checkpoint has it: its rounds themselves, or where they lie.
struct SavedBlock {
  struct Packed {
    void save(ByteWriter& out) const;
    static Packed load(ByteReader& in);

    Batch batch;
  };
  struct Place {
    static void fields(auto& self, auto&& field) {
      field(1, self.file), field(2, self.salt), field(3, self.offset), field(4, self.end);
    }

    uint64_t file = 0;
    uint64_t salt = 0;
    uint64_t offset = 0;
    uint64_t end = 0;
  };
  static void fields(auto& self, auto&& field) { field(1, self.content); }

  std::variant<Packed, Place> content;
};

// Whole rounds, in memory or on the disk.
struct StoredBlock {
  struct Place {
    BlockFilePtr file;
    uint64_t offset;
    uint64_t end;
  };

  SavedBlock save(NamedFiles& named) const;

  std::variant<Batch, Place> content;
};

using BlockPtr = std::shared_ptr<StoredBlock>;

class BlockStore {
 public:
  // The file to which one owner's blocks go, so that they can be deleted together.
  struct OpenFile {
    std::weak_ptr<BlockFile> file;
    size_t bytes = 0;
  };

  explicit BlockStore(DataFolder& folder);

  // The block moves to the disk in a while. If the disk is full, it stays where it is.
  void write(const BlockPtr& block, OpenFile& open);
  // Columns that are not wanted may be null.
  Batch load(const StoredBlock& block, const ColumnFilter& is_wanted = nullptr) const;
  StoredBlock restore(const SavedBlock& saved, NamedFiles& named);

  // Of blocks that wait to be written.
  size_t waiting_bytes() const { return waiting_bytes_; }
  uint64_t next_number() const { return next_number_; }
  // Takes charge of the files that were there at the start and that nothing has named. Returns those below
  // `first_unneeded`, which an older checkpoint may name.
  NamedFiles adopt_leftovers(uint64_t first_unneeded);
  void remove_unheld_files();

 private:
  DataFolder& folder_;
  std::vector<uint64_t> leftovers_;
  uint64_t next_number_;
  std::map<uint64_t, BlockFilePtr> files_;
  size_t waiting_bytes_ = 0;
  bool has_complained_ = false;
};

}  // namespace weir
