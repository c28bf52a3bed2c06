#pragma once

#include "common/encoding/bytes.h"
#include "storage/data_folder.h"

namespace weir::format1 {

// Holds bytes that are made before those that must precede them. All but the last few wait in a scratch file.
class Spool {
 public:
  explicit Spool(Folder& files);
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool() = default;

  ByteWriter& writer() { return writer_; }
  void copy_to(ByteWriter& out) const;

  // It is named as an unfinished file, so a start of any version also removes it.
  static void remove_scratch_file(Folder& files);

 private:
  std::unique_ptr<File> file_;
  uint64_t file_bytes_ = 0;
  ByteWriter writer_;
};

}  // namespace weir::format1
