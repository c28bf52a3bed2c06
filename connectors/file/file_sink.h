#pragma once

#include "connectors/sink.h"

namespace weir {

// A file that was moved or truncated when it may have had rows that were not logged as written.
struct FormerFile {
  static void fields(auto& self, auto&& field) {
    field(1, self.inode), field(2, self.end), field(3, self.born_at), field(4, self.changed_at);
    field(5, self.tail_hash), field(6, self.is_truncated), field(7, self.confirmed);
  }

  // As in its last FileSinkMark.
  uint64_t inode = 0;
  uint64_t end = 0;
  int64_t born_at = 0;
  int64_t changed_at = 0;
  uint64_t tail_hash = 0;

  bool is_truncated = false;
  uint64_t confirmed = 0;  // the bytes past `end` that have been logged as written since
};

// What is logged for a file sink.
struct FileSinkMark {
  static void fields(auto& self, auto&& field) {
    field(1, self.inode), field(2, self.end), field(3, self.born_at), field(4, self.changed_at);
    field(5, self.tail_hash), field(6, self.former_files);
  }

  uint64_t inode = 0;
  uint64_t end = 0;  // of the last step that is logged as written
  int64_t born_at = 0;
  int64_t changed_at = 0;  // at that step; 0 in a mark that has no hash either
  uint64_t tail_hash = 0;
  std::vector<FormerFile> former_files;  // the oldest first
};

// connector = 'file'. It appends each row once.
std::unique_ptr<Sink> file_sink(OptionReader& options, const SinkContext& context);

}  // namespace weir
