#pragma once

#include "connectors/sink.h"

namespace weir {

// What is logged for a file sink.
struct FileSinkMark {
  static void fields(auto& self, auto&& field) { field(1, self.inode), field(2, self.end); }

  uint64_t inode = 0;
  uint64_t end = 0;  // of the last step that is logged as written
};

// connector = 'file'. It appends each row once.
std::unique_ptr<Sink> file_sink(OptionReader& options, const SinkContext& context);

}  // namespace weir
