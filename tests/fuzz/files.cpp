// The bytes stand for a log, and then for a checkpoint, of each format. Checksums stop most changes there, so
// they are also read as what lies inside a frame.

#include "common/encoding/packing.h"
#include "common/encoding/tagged.h"
#include "engine/engine.h"
#include "engine/entries/saved.h"
#include "storage/records.h"
#include "tests/fuzz/target.h"
#include "tests/simulation/disk.h"
#include "upgrade/folder/records.h"

namespace weir::fuzz {
namespace {

void open_with(int format, FileName name, std::string_view bytes) {
  const auto disk = std::make_shared<simulation::Disk>(1);
  const std::unique_ptr<Folder> folder = disk->open_folder("");
  disk->put("format", fmt::format("Weir data, format {}\n", format));
  RecordWriter(folder->create(FileName{FileKind::Log, name.number}.text()), FileKind::Log, 0).flush();
  disk->put(name.text(), bytes);
  const Engine engine({.data = "fuzzed", .seed = 1, .file_system = disk});
}

void refusing_damage(const std::function<void()>& read) {
  try {
    read();
  } catch (const SqlError& error) {
    if (error.code != sqlstate::kDataCorrupted) throw;
  }
}

}  // namespace

void try_input(std::string_view bytes) {
  for (const int format : {1, 2}) {
    refusing_damage([&] { open_with(format, {FileKind::Log, 1}, bytes); });
    refusing_damage([&] { open_with(format, {FileKind::Checkpoint, 2}, bytes); });
  }
  constexpr size_t kFirstPayload = kFileHeaderBytes + 16;
  const std::string_view payload = bytes.substr(std::min(kFirstPayload, bytes.size()));
  refusing_damage([&] {
    for (ByteReader in(payload); !in.at_end();) decode<entry::Entry>(in);
  });
  refusing_damage([&] {
    ByteReader in(payload);
    decode<saved::Header>(in);
  });
  refusing_damage([&] {
    ByteReader in(payload);
    format1::get_fields<format1::SavedCatalog>(in);
  });
  refusing_damage([&] {
    ByteReader in(payload);
    unpack_batch(in);
  });
}

}  // namespace weir::fuzz
