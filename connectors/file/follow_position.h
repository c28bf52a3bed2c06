#pragma once

#include <string>
#include <vector>

#include "connectors/file/file_content.h"
#include "connectors/file/listed_file.h"

// What is logged with the rows of followed files. It holds hashes and no names, since a path may be a secret.
namespace weir {

// How far a file has been read. A name may pass to another file, and so may an inode, so it is known by its
// inode and by the bytes that have been read.
struct FileCursor {
  static constexpr size_t kHeadBytes = 1024;

  static void fields(auto& self, auto&& field) {
    field(1, self.inode), field(2, self.offset), field(3, self.lines), field(4, self.head_hash);
    field(5, self.tail_hash), field(6, self.size), field(7, self.is_current);
  }

  // Whether the file starts as this one did, and has the same bytes before the offset.
  bool fits(FileContent& file) const;
  void move_to(uint64_t place, FileContent& file);

  uint64_t inode = 0;  // 0 once that holds something else
  uint64_t offset = 0;
  uint64_t lines = 0;  // 0 also for a long file that was passed over
  uint64_t head_hash = 0;
  uint64_t tail_hash = 0;
  uint64_t size = 0;        // when it was last seen
  bool is_current = false;  // the path names it; if not, it has been rotated away
};

struct FileLineage {
  static void fields(auto& self, auto&& field) {
    field(1, self.log), field(2, self.born_at), field(3, self.is_copy), field(4, self.has_copy);
    field(5, self.changed_at), field(6, self.is_in_doubt), field(7, self.first_changed_at);
  }

  LogId log = 0;           // 0 until the file has been found in a listing
  int64_t born_at = 0;     // of the inode, which tells it from a later file that has the same
  bool is_copy = false;    // its lines were read from another file
  bool has_copy = false;   // it has just been copied, so its truncation loses nothing
  int64_t changed_at = 0;  // when it was last seen; its archive gets no later time
  // It is a copy, and its log may have been truncated unseen and filled with the same bytes again.
  bool is_in_doubt = false;
  int64_t first_changed_at = 0;  // at the source's CREATE, if it was there; a later copy has no earlier time
};

struct FollowPosition {
  static void fields(auto& self, auto&& field) {
    field(1, self.files), field(2, self.finished_archives), field(3, self.places), field(4, self.partitions);
    field(5, self.last_delete);
  }

  std::vector<std::pair<FileCursor, FileLineage>> files;
  std::vector<uint64_t> finished_archives;
  RotationPlaces places;
  std::vector<LogId> partitions;  // 0 for one that is free
  std::string last_delete;        // of a change feed: its TableEdit::change
};

}  // namespace weir
