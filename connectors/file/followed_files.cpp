#include "connectors/file/followed_files.h"

#include <xxhash.h>

#include <algorithm>

#include "common/fields.h"
#include "connectors/file/file_bytes.h"
#include "connectors/formats/record.h"

namespace weir {
namespace {

using namespace std::chrono_literals;
using Clock = FollowedFile::Clock;

constexpr uint64_t kHeadBytes = 1024;
constexpr uint64_t kTailBytes = 256;
constexpr uint64_t kComparedBytes = 4096;
// A listing can miss a file that is being renamed, and a writer can go on adding to one that has been moved.
constexpr auto kGrace = 5s;

uint64_t hash_of(const OpenFile& file, uint64_t offset, uint64_t size) {
  const std::string bytes = file.read_at(offset, size);
  return XXH3_64bits(bytes.data(), bytes.size());
}

uint64_t head_hash_of(const OpenFile& file, uint64_t end) {
  return hash_of(file, 0, std::min(end, kHeadBytes));
}

uint64_t tail_hash_of(const OpenFile& file, uint64_t end) {
  return hash_of(file, end - std::min(end, kTailBytes), std::min(end, kTailBytes));
}

// Those that cannot be unpacked must not be read as text either.
bool is_archive(const std::string& name) {
  return is_packed(name) || name.ends_with(".bz2") || name.ends_with(".xz") || name.ends_with(".zip");
}

bool goes_on(const FileCursor& cursor, const OpenFile& file) {
  return file.status().size >= cursor.offset && cursor.fits(file);
}

}  // namespace

bool FileCursor::fits(const OpenFile& file) const {
  return offset == 0 || (head_hash_of(file, offset) == head_hash &&
                         (file.status().size < offset || tail_hash_of(file, offset) == tail_hash));
}

void FileCursor::move_to(uint64_t place, const OpenFile& file) {
  offset = place;
  head_hash = head_hash_of(file, place);
  tail_hash = tail_hash_of(file, place);
}

FollowedFiles::FollowedFiles(std::string pattern, FileAccess access, const std::string& position)
    : pattern_(std::move(pattern)), access_(std::move(access)), is_first_scan_(position.empty()) {
  for (const FileCursor& cursor : from_bytes<std::vector<FileCursor>>(position))
    files_.emplace_back().cursor = cursor;
}

std::string FollowedFiles::position() const {
  std::vector<FileCursor> cursors;
  for (const FollowedFile& followed : files_) cursors.push_back(followed.cursor);
  return to_bytes(cursors);
}

void FollowedFiles::scan() {
  Listing listing;
  list(pattern_, {.is_current = true}, listing);
  list(pattern_ + "[._-][0-9]*", {}, listing);
  const auto is_listed = [&](const FollowedFile& followed) {
    return listing.contains(followed.cursor.inode);
  };
  if (!std::ranges::all_of(files_, is_listed))
    list(pattern_.substr(0, pattern_.rfind('/') + 1) + "*", {.is_stray = true}, listing);

  open_with_unread_ = open_and_read_ = 0;
  files_.remove_if([&](FollowedFile& followed) { return !update(followed, listing); });
  std::vector<Listed> fresh;
  for (const auto& [inode, listed] : listing) {
    if (!listed.is_stray) fresh.push_back(listed);
  }
  // Of two that were changed at one time, app.log.2 is older than app.log.1.
  std::ranges::sort(fresh, [](const Listed& a, const Listed& b) {
    if (a.is_current != b.is_current) return b.is_current;
    if (a.status.changed_at != b.status.changed_at) return a.status.changed_at < b.status.changed_at;
    return a.is_current ? a.name < b.name : a.name > b.name;
  });
  for (const Listed& listed : fresh) adopt(listed);
  is_first_scan_ = false;
}

void FollowedFiles::list(const std::string& pattern, Listed as, Listing& listing) const {
  const auto unless_gone = [&](const auto& act) {
    try {
      act();
    } catch (const SqlError& error) {
      if (error.code != sqlstate::kUndefinedFile && !as.is_stray) throw;
    }
  };
  std::vector<std::string> names;
  unless_gone([&] { names = access_.expand(pattern); });
  for (std::string& name : names) {
    if (is_archive(name)) continue;
    unless_gone([&] {
      const std::optional<FileStatus> status = FileStatus::of(access_.resolve(name));
      if (status)
        listing.try_emplace(status->inode, Listed{std::move(name), *status, as.is_current, as.is_stray});
    });
  }
}

// False if the name has passed to another file meanwhile.
bool FollowedFiles::open(const Listed& listed, std::optional<OpenFile>& file) const {
  try {
    if (file.emplace(access_.resolve(listed.name), OpenFile::Use::Read).status().inode == listed.status.inode)
      return true;
  } catch (SqlError& error) {
    name_origin(error, fmt::format("file \"{}\"", listed.name));
    if (error.code != sqlstate::kUndefinedFile) throw;
  }
  file.reset();
  return false;
}

// What it has accounted for leaves the listing.
bool FollowedFiles::update(FollowedFile& followed, Listing& listing) {
  FileCursor& cursor = followed.cursor;
  const auto found = listing.find(cursor.inode);
  if (found == listing.end()) return update_missing(followed);
  const Listed listed = found->second;
  if (followed.checked != listed.status) {
    if (!followed.file && !open(listed, followed.file)) return listing.erase(found), true;
    if (!goes_on(cursor, *followed.file)) return move_to_copy(followed, listed.name, listing);
    followed.checked = listed.status;
    followed.changed_at = Clock::now();
    cursor.size = listed.status.size;
  }
  listing.erase(found);
  followed.name = listed.name;
  followed.left_at.reset();
  cursor.is_current = listed.is_current;
  const bool is_done = cursor.offset >= cursor.size && Clock::now() - followed.changed_at > kGrace;
  if (!is_done || cursor.is_current) {
    keep_open(followed, listed);
  } else {
    followed.file.reset();
  }
  return !(is_done && listed.is_stray);
}

// One that is open can still be read if it is deleted, but a glob may name more than can be open.
void FollowedFiles::keep_open(FollowedFile& followed, const Listed& listed) {
  constexpr size_t kMostOpen = 64;
  const FileCursor& cursor = followed.cursor;
  const bool is_wanted =
      cursor.offset < cursor.size || files_.size() <= kMostOpen || (cursor.is_current && followed.file);
  size_t& count = cursor.offset < cursor.size ? open_with_unread_ : open_and_read_;
  // One that is stuck on half a line must not keep others from their turn.
  if (!is_wanted || (!followed.tried_at && ++count > kMostOpen)) return followed.file.reset();
  if (!followed.file) open(listed, followed.file);
}

bool FollowedFiles::update_missing(FollowedFile& followed) {
  FileCursor& cursor = followed.cursor;
  followed.left_at = followed.left_at.value_or(Clock::now());
  if (followed.file) {
    if (const uint64_t size = followed.file->status().size; std::exchange(cursor.size, size) != size)
      followed.changed_at = Clock::now();
    cursor.is_current = false;
    if (cursor.offset < cursor.size && goes_on(cursor, *followed.file)) return true;
  }
  if (Clock::now() - std::max(*followed.left_at, followed.changed_at) < kGrace) return true;
  note_loss(followed, "is gone");
  return false;
}

bool FollowedFiles::move_to_copy(FollowedFile& followed, const std::string& name, Listing& listing) {
  FileCursor& cursor = followed.cursor;
  for (const auto& [inode, listed] : listing) {
    const auto has_it = [&inode = inode](const FollowedFile& other) { return other.cursor.inode == inode; };
    if (!listed.name.starts_with(name) || std::ranges::any_of(files_, has_it) ||
        !open(listed, followed.file) || !cursor.fits(*followed.file))
      continue;
    cursor.inode = inode;
    if (listed.status.size < cursor.offset) cursor.move_to(listed.status.size, *followed.file);
    followed.checked.reset();
    return update(followed, listing);
  }
  note_loss(followed, "has been truncated or replaced");
  return false;
}

// Until its original is truncated, a copy has nothing of its own.
bool FollowedFiles::may_be_copy(const Listed& listed, const OpenFile& file) const {
  return std::ranges::any_of(files_, [&](const FollowedFile& original) {
    if (!original.cursor.is_current || original.left_at || !listed.name.starts_with(original.name))
      return false;
    std::optional<OpenFile> same;
    if (!open({original.name, {original.cursor.inode}}, same)) return true;
    const std::string head = file.read_at(0, kComparedBytes);
    // The second test is for a truncation since the original was checked.
    return same->read_at(0, head.size()) == head || !goes_on(original.cursor, *same);
  });
}

void FollowedFiles::adopt(const Listed& listed) {
  std::list<FollowedFile> one(1);
  FollowedFile& fresh = one.front();
  if (!open(listed, fresh.file) || (!is_first_scan_ && may_be_copy(listed, *fresh.file))) return;
  // A folder that has been moved to another disk has the same files under new inodes.
  for (FollowedFile& missing : files_) {
    if (!missing.left_at || !missing.name.empty() || missing.cursor.offset == 0 ||
        !goes_on(missing.cursor, *fresh.file))
      continue;
    missing.cursor.inode = listed.status.inode;
    Listing only{{listed.status.inode, listed}};
    update(missing, only);
    return;
  }
  fresh.cursor = {.inode = listed.status.inode, .size = listed.status.size, .is_current = listed.is_current};
  if (is_first_scan_ && !listed.is_current) fresh.cursor.move_to(listed.status.size, *fresh.file);
  fresh.name = listed.name;
  fresh.checked = listed.status;
  files_.splice(files_.end(), one);
  keep_open(fresh, listed);
}

void FollowedFiles::note_loss(const FollowedFile& followed, std::string_view what) {
  // One with no name has not been seen since the restart, so nobody knows how long it became.
  if (followed.cursor.size <= followed.cursor.offset &&
      !(followed.cursor.is_current && followed.name.empty()))
    return;
  losses_.push_back(fmt::format("a file of \"{}\" {}; whatever it held after line {} has not been read",
                                pattern_, what, followed.cursor.lines));
}

}  // namespace weir
