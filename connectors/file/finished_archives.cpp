#include "connectors/file/finished_archives.h"

#include <xxhash.h>

#include <algorithm>

#include "connectors/file/rotated_names.h"

namespace weir {
namespace {

// Of its size and its two ends, where formats keep a checksum, so that it outlasts a move to another disk.
// 0 if the file has just been renamed.
uint64_t digest_of(const ListedFile& archive) {
  constexpr uint64_t kEndBytes = 256;
  const uint64_t size = archive.status.size;
  std::string bytes = std::to_string(size);
  try {
    const OpenFile file(archive.real_path, OpenFile::Use::Read);
    if (file.status() != archive.status) return 0;
    bytes += file.read_at(0, kEndBytes) + file.read_at(size - std::min(size, kEndBytes), kEndBytes);
  } catch (const SqlError& error) {
    if (error.code == sqlstate::kUndefinedFile) return 0;
    if (error.code != sqlstate::kInsufficientPrivilege) throw;
  }
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace

FinishedArchives::FinishedArchives(const std::vector<uint64_t>& digests) {
  for (const uint64_t digest : digests) seen_at_.emplace(digest, Clock::now());
}

void FinishedArchives::remove_from(Listing& listing, const RotationPlaces& places) {
  const Clock::time_point now = Clock::now();
  Listing archives;
  for (auto next = listing.begin(); next != listing.end();) {
    auto& [inode, listed] = *next;
    if (!is_archive(listed.name) || listed.role == ListedFile::Role::Stray) {
      ++next;
      continue;
    }
    const auto last = last_listed_.find(inode);
    const bool is_unchanged = last != last_listed_.end() && last->second.status == listed.status;
    listed.digest = is_unchanged ? last->second.digest : digest_of(listed);
    if (listed.digest != 0) archives.emplace(inode, listed);
    const auto [first, end] = seen_at_.equal_range(listed.digest);
    // An equal file in another place, such as a backup, must not stand in for one of these.
    const auto known = places.knows(listed)
                           ? std::find_if(first, end, [&](const auto& one) { return one.second != now; })
                           : end;
    if (known != end) known->second = now;
    next = known != end || listed.digest == 0 ? listing.erase(next) : std::next(next);
  }
  // A listing can miss a file that is being renamed, so one listing is no proof that it is gone, however long
  // ago the one before was.
  std::erase_if(seen_at_, [&](const auto& one) { return one.second + kListingGrace < scanned_at_; });
  scanned_at_ = now;
  last_listed_ = std::move(archives);
}

void FinishedArchives::add(const ListedFile& archive) { seen_at_.emplace(archive.digest, Clock::now()); }

std::vector<uint64_t> FinishedArchives::digests() const {
  std::vector<uint64_t> digests;
  for (const auto& [digest, seen_at] : seen_at_) digests.push_back(digest);
  return digests;
}

}  // namespace weir
