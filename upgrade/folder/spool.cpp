#include "upgrade/folder/spool.h"

#include "common/limits.h"

namespace weir::format1 {
namespace {

std::string scratch_name() { return unfinished_name(FileName{FileKind::Created, 0}.text()); }

}  // namespace

Spool::Spool(Folder& files)
    : writer_([this, &files](std::string_view bytes) {
        if (!file_) file_ = files.create(scratch_name());
        file_->write(file_bytes_, bytes);
        file_bytes_ += bytes.size();
      }) {}

void Spool::copy_to(ByteWriter& out) const {
  std::string bytes;
  for (uint64_t offset = 0; offset < file_bytes_; offset += bytes.size()) {
    bytes.resize(std::min<uint64_t>(file_bytes_ - offset, limits::kMiB));
    if (file_->read(offset, bytes) < bytes.size())
      throw SqlError(sqlstate::kIoError, "\"{}\" has been cut short", scratch_name());
    out.put_bytes(bytes);
  }
  out.put_bytes(writer_.bytes());
}

void Spool::remove_scratch_file(Folder& files) { files.remove(scratch_name()); }

}  // namespace weir::format1
