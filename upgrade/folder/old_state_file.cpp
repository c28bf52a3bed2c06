#include "upgrade/folder/old_state_file.h"

namespace weir::format1 {

OldStateFile::OldStateFile(const DataFolder& folder, FileName name) : folder_(folder), name_(name) {
  RecordReader reader(folder, name);
  uint64_t offset = kFileHeaderBytes;
  if (name.kind == FileKind::Checkpoint)
    offset = reader.read(offset, [&](ByteReader& in) { read_fields(in, catalog_); });
  for (auto frame = reader.frame_at(offset); !frame || frame->kind != FrameKind::End;
       frame = reader.frame_at(offset)) {
    offset = reader.read(offset, [&](ByteReader& in) {
      const auto part = in.get<Part>();
      in.require(part <= Part::Connector);
      offsets_[{std::string(in.get_string()), part}].push_back(offset);
    });
  }
}

bool OldStateFile::read(const std::string& object, Part part, const GetBytes& get) const {
  const auto found = offsets_.find({object, part});
  if (found == offsets_.end()) return false;
  // Each call has a reader of its own, since `get` may read another part.
  RecordReader reader(folder_, name_);
  for (const uint64_t offset : found->second) {
    reader.read(offset, [&](ByteReader& in) {
      in.get<Part>();
      in.get_string();
      get(in);
      in.require(in.at_end());
    });
  }
  return true;
}

}  // namespace weir::format1
