// The bytes stand for a log, and then for a checkpoint. Checksums stop most changes there, so they are also
// read as what lies inside a frame.

#include "common/encoding/fields.h"
#include "common/encoding/packing.h"
#include "engine/durability/checkpoint_format.h"
#include "engine/engine.h"
#include "storage/records.h"
#include "tests/fuzz/target.h"
#include "tests/simulation/disk.h"

namespace weir::fuzz {
namespace {

void open_with(FileName name, std::string_view bytes) {
  const auto disk = std::make_shared<simulation::Disk>(1);
  const std::unique_ptr<Folder> folder = disk->open_folder("");
  write_format_file(*folder);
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
  refusing_damage([&] { open_with({FileKind::Log, 1}, bytes); });
  refusing_damage([&] { open_with({FileKind::Checkpoint, 2}, bytes); });
  constexpr size_t kFirstPayload = kFileHeaderBytes + 16;
  const std::string_view payload = bytes.substr(std::min(kFirstPayload, bytes.size()));
  refusing_damage([&] {
    for (ByteReader in(payload); !in.at_end();) entry::Entry::read(in);
  });
  refusing_damage([&] {
    ByteReader in(payload);
    get_fields<SavedCatalog>(in);
  });
  refusing_damage([&] {
    ByteReader in(payload);
    unpack_batch(in);
  });
}

}  // namespace weir::fuzz
