#include "upgrade/upgrade.h"

#include <gmock/gmock.h>

#include <fstream>

#include "engine/sessions/system_tables.h"
#include "planner/catalog/catalog.h"
#include "storage/records.h"
#include "tests/simulation/disk.h"

// The upgrade of a format 1 folder on a disk that fails at each step in turn.
namespace weir::simulation {
namespace {

using Files = std::map<std::string, std::string>;

Files stored_files() {
  Files files;
  for (const auto& entry : std::filesystem::directory_iterator(WEIR_STORED "/format-1-log")) {
    std::ifstream in(entry.path(), std::ios::binary);
    files[entry.path().filename()].assign(std::istreambuf_iterator<char>(in), {});
  }
  return files;
}

Catalog built_in_catalog() {
  Catalog catalog;
  for (ObjectInfo& table : system_tables()) catalog.put(std::move(table));
  return catalog;
}

Files files_on(Disk& disk) {
  Files files;
  const std::unique_ptr<Folder> folder = disk.open_folder("data");
  for (const std::string& name : folder->list()) {
    const std::unique_ptr<File> file = folder->open(name);
    files[name].resize(file->size());
    file->read(0, files[name]);
  }
  return files;
}

// Those that a server of either version reads.
Files finished_files_on(Disk& disk) {
  Files files = files_on(disk);
  std::erase_if(files,
                [](const auto& file) { return file.first != "format" && !FileName::parse(file.first); });
  return files;
}

DataFolder::Options options_for(const std::shared_ptr<Disk>& disk) {
  // Every file gets the same salt, so that upgrades of one folder can be compared.
  return {"data", disk, [] { return uint64_t{7}; }, [] {}, [](std::string_view) {}};
}

// A followed file's position has the time of the upgrade in it. So the log stands for where its sound frames
// end.
Files comparable(Files files) {
  const FileName log{FileKind::Log, 2};
  const auto disk = std::make_shared<Disk>(0);
  const DataFolder folder(options_for(disk));
  disk->put(log.text(), std::exchange(files.at(log.text()), ""));
  RecordReader reader(folder, log);
  for (auto frame = reader.frame_at(kFileHeaderBytes); frame; frame = reader.frame_at(frame->end))
    files[log.text()] += fmt::format("{} ", frame->end);
  return files;
}

class Upgrade : public testing::Test {
 protected:
  Upgrade() {
    const std::shared_ptr<Disk> disk = old_disk(0);
    EXPECT_EQ(start(disk), std::nullopt);
    upgraded_ = files_on(*disk);
  }

  std::shared_ptr<Disk> old_disk(uint64_t seed) const {
    auto disk = std::make_shared<Disk>(seed);
    for (const auto& [name, bytes] : old_) disk->put(name, bytes);
    return disk;
  }

  std::optional<std::string> start(const std::shared_ptr<Disk>& disk) const {
    try {
      DataFolder folder(options_for(disk));
      upgrade_folder(folder, built_in_);
      return std::nullopt;
    } catch (const SqlError& error) {
      return fmt::format("{} {}", std::string_view(error.code), error.message);
    }
  }

  // The folder must be the old one, whole, unless its format file says otherwise. A start must then finish.
  void expect_old_or_upgraded(const std::shared_ptr<Disk>& disk) {
    const Files files = finished_files_on(*disk);
    const bool is_old = files.at("format") == old_.at("format");
    ++(is_old ? times_old_ : times_switched_);
    EXPECT_TRUE(!is_old || files == old_);
    EXPECT_EQ(start(disk), std::nullopt);
    EXPECT_TRUE(comparable(files_on(*disk)) == comparable(upgraded_));
    disk->restart(true);
    EXPECT_TRUE(comparable(finished_files_on(*disk)) == comparable(upgraded_));
  }

  const Catalog built_in_ = built_in_catalog();
  const Files old_ = stored_files();
  Files upgraded_;
  size_t times_old_ = 0;
  size_t times_switched_ = 0;
};

TEST_F(Upgrade, ACrashAtAnyStepLeavesOneWholeFolder) {
  for (size_t changes = 1;; ++changes) {
    for (const bool has_lost_power : {false, true}) {
      SCOPED_TRACE(
          fmt::format("a crash at change {}{}", changes, has_lost_power ? ", with a power cut" : ""));
      const std::shared_ptr<Disk> disk = old_disk(changes);
      disk->changes_until_crash = changes;
      if (!start(disk)) {
        EXPECT_GT(times_old_, 20U);
        EXPECT_GT(times_switched_, 20U);
        return;
      }
      disk->restart(has_lost_power);
      expect_old_or_upgraded(disk);
    }
  }
}

TEST_F(Upgrade, AFailedSyncAtAnyStepLeavesOneWholeFolder) {
  for (size_t syncs = 0;; ++syncs) {
    SCOPED_TRACE(fmt::format("sync {} fails", syncs));
    const std::shared_ptr<Disk> disk = old_disk(syncs);
    disk->syncs_until_failure = syncs;
    if (!start(disk)) break;
    disk->restart(true);
    expect_old_or_upgraded(disk);
  }
  EXPECT_GT(times_old_, 0U);
  EXPECT_GT(times_switched_, 0U);
}

TEST_F(Upgrade, AFullDiskLeavesTheOldFolderAndNothingLarge) {
  uint64_t needed = 0;
  for (const auto& [name, bytes] : upgraded_) needed += name.starts_with("history") ? 0 : bytes.size();
  constexpr uint64_t kSteps = 12;
  for (uint64_t step = 0; step <= kSteps; ++step) {
    const std::shared_ptr<Disk> disk = old_disk(step);
    disk->free_bytes = (needed - 1) * step / kSteps;
    SCOPED_TRACE(fmt::format("{} bytes are free", disk->free_bytes));
    EXPECT_THAT(
        start(disk),
        testing::Optional(testing::StartsWith("53100 cannot upgrade \"data\", which is left as it was")));
    Files files = files_on(*disk);
    files.erase(unfinished_name("format"));
    EXPECT_TRUE(files == old_);
    disk->free_bytes = needed;
    expect_old_or_upgraded(disk);
  }
}

// The old version may have run since, so they may stand for an earlier state.
TEST_F(Upgrade, FilesOfAnEarlierAttemptAreNotUsed) {
  const std::shared_ptr<Disk> disk = old_disk(0);
  disk->put("checkpoint-000000000009.upgraded", "stale");
  disk->put("created-000000000001.upgraded", "stale");
  expect_old_or_upgraded(disk);
}

}  // namespace
}  // namespace weir::simulation
