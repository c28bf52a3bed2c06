#include "tests/simulation/disk.h"

#include <algorithm>
#include <utility>

namespace weir::simulation {
namespace {

constexpr size_t kSectorBytes = 512;

template <class Names>
void apply_to(Names& names, const Names& changes) {
  for (const auto& [name, inode] : changes) {
    names.erase(name);
    if (inode) names[name] = inode;
  }
}

void copy_sector(const std::string& from, size_t sector, std::string& to) {
  const size_t start = sector * kSectorBytes;
  const size_t end = std::min({start + kSectorBytes, from.size(), to.size()});
  if (start < end) from.copy(&to[start], end - start, start);
}

}  // namespace

class Disk::SimulatedFile final : public File {
 public:
  SimulatedFile(Disk& disk, std::string name, std::shared_ptr<Inode> inode)
      : disk_(disk), name_(std::move(name)), inode_(std::move(inode)) {}

  size_t read(uint64_t offset, std::span<char> bytes) override {
    return offset < size() ? inode_->cached.copy(bytes.data(), bytes.size(), offset) : 0;
  }

  void write(uint64_t offset, std::string_view bytes) override {
    disk_.change();
    const uint64_t end = std::min(offset + bytes.size(), room() + disk_.free_bytes);
    if (end > room()) disk_.free_bytes -= end - room();
    if (end > size()) resize(end);
    if (end > offset) bytes.copy(&inode_->cached[offset], end - offset);
    dirty(offset, end);
    if (end < offset + bytes.size()) throw SqlError(sqlstate::kDiskFull, "no space is left for {}", name_);
  }

  void truncate(uint64_t new_size) override {
    disk_.change();
    disk_.free_bytes += room() - std::min(room(), new_size);
    resize(new_size);
    inode_->reserved = 0;
  }

  bool reserve(uint64_t offset, uint64_t bytes) override {
    const uint64_t more = std::max(room(), offset + bytes) - room();
    if (!disk_.can_reserve || more > disk_.free_bytes) return false;
    disk_.free_bytes -= more;
    inode_->reserved = room() + more;
    return true;
  }

  // As in Linux, one that fails forgets what it should have written.
  void sync() override {
    disk_.change();
    const std::set<size_t> sectors = std::exchange(inode_->dirty_sectors, {});
    if (!disk_.begin_sync(name_)) {
      inode_->dirty_sectors = sectors;
      return;
    }
    inode_->stored.resize(size());
    for (const size_t sector : sectors) copy_sector(inode_->cached, sector, inode_->stored);
  }

  uint64_t size() override { return inode_->cached.size(); }

 private:
  uint64_t room() { return std::max(size(), inode_->reserved); }

  void resize(uint64_t new_size) {
    dirty(size(), new_size);
    inode_->cached.resize(new_size);
  }

  void dirty(uint64_t first, uint64_t end) {
    for (size_t sector = first / kSectorBytes; sector * kSectorBytes < end; ++sector)
      inode_->dirty_sectors.insert(sector);
  }

  Disk& disk_;
  std::string name_;
  std::shared_ptr<Inode> inode_;
};

class Disk::SimulatedFolder final : public Folder {
 public:
  explicit SimulatedFolder(Disk& disk) : disk_(disk) {}

  std::vector<std::string> list() override {
    std::vector<std::string> names;
    for (const auto& [name, inode] : disk_.cached_names_) names.push_back(name);
    return names;
  }

  std::unique_ptr<File> open(const std::string& name) override {
    if (!disk_.cached_names_.contains(name)) throw SqlError(sqlstate::kIoError, "there is no file {}", name);
    return std::make_unique<SimulatedFile>(disk_, name, disk_.cached_names_.at(name));
  }

  std::unique_ptr<File> create(const std::string& name) override {
    disk_.set_names({{name, std::make_shared<Inode>()}});
    return open(name);
  }

  void rename(const std::string& from, const std::string& to) override {
    disk_.set_names({{from, nullptr}, {to, disk_.cached_names_.at(from)}});
  }
  void remove(const std::string& name) override { disk_.set_names({{name, nullptr}}); }

  void sync() override {
    disk_.change();
    if (!disk_.begin_sync("folder")) return;
    disk_.stored_names_ = disk_.cached_names_;
    disk_.unsynced_names_.clear();
  }

  uint64_t free_bytes() override { return disk_.free_bytes; }

 private:
  Disk& disk_;
};

class Disk::SimulatedWorker final : public Worker {
 public:
  explicit SimulatedWorker(Disk& disk) : disk_(disk) { disk.queues_.push_back(&jobs_); }
  ~SimulatedWorker() override { std::erase(disk_.queues_, &jobs_); }

  void post(std::function<void()> job) override { jobs_.push_back(std::move(job)); }
  void finish() override {
    for (; !jobs_.empty(); jobs_.pop_front()) jobs_.front()();
  }

 private:
  Disk& disk_;
  std::deque<std::function<void()>> jobs_;
};

std::unique_ptr<Folder> Disk::open_folder(const std::filesystem::path& /*path*/) {
  return std::make_unique<SimulatedFolder>(*this);
}

std::unique_ptr<Worker> Disk::start_worker() { return std::make_unique<SimulatedWorker>(*this); }

bool Disk::run_one_job() {
  auto busy = queues_;
  std::erase_if(busy, [](const auto* jobs) { return jobs->empty(); });
  if (busy.empty()) return false;
  auto& jobs = *busy[random_() % busy.size()];
  jobs.front()();
  jobs.pop_front();
  return true;
}

void Disk::change() {
  if (changes_until_crash > 0) --*changes_until_crash;
  if (has_crashed()) throw SqlError(sqlstate::kIoError, "the process has died");
}

bool Disk::begin_sync(const std::string& name) {
  if (syncs_until_failure && (*syncs_until_failure)-- == 0) {
    syncs_until_failure.reset();
    throw SyncFailure(SqlError(sqlstate::kIoError, "could not sync {}", name));
  }
  return !ignored_syncs || !name.starts_with(*ignored_syncs);
}

void Disk::set_names(const Names& changes) {
  change();
  apply_to(cached_names_, changes);
  unsynced_names_.push_back(changes);
}

void Disk::put(const std::string& name, std::string_view bytes) {
  cached_names_[name] = stored_names_[name] =
      std::make_shared<Inode>(Inode{std::string(bytes), std::string(bytes)});
}

void Disk::restart(bool has_lost_power) {
  changes_until_crash.reset();
  if (!has_lost_power) return;
  for (const Names& changes : std::exchange(unsynced_names_, {})) {
    if (random_() % 2 == 0) apply_to(stored_names_, changes);
  }
  cached_names_ = stored_names_;
  for (const auto& [name, inode] : cached_names_) lose_some_writes(*inode);
}

void Disk::lose_some_writes(Inode& inode) {
  const size_t least = std::min(inode.stored.size(), inode.cached.size());
  const size_t most = std::max(inode.stored.size(), inode.cached.size());
  inode.stored.resize(random_() % 2 == 0 ? inode.cached.size() : least + random_() % (most - least + 1));
  const uint64_t kept_in_four = random_() % 5;
  for (const size_t sector : std::exchange(inode.dirty_sectors, {})) {
    if (random_() % 4 < kept_in_four) copy_sector(inode.cached, sector, inode.stored);
  }
  inode.cached = inode.stored;
}

}  // namespace weir::simulation
