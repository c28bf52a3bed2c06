#include "connectors/file/followed_file.h"

#include <utility>

#include "connectors/file/rotated_names.h"

namespace weir {

bool FollowedFile::may_be(const ListedFile& file) const {
  if (content) return true;
  if (lineage.born_at != 0 && file.status.born_at != lineage.born_at) return false;
  if (is_archive(file.name)) return checked == file.status;
  return cursor.offset > 0 || lineage.born_at != 0 || file.role != ListedFile::Role::Stray;
}

void FollowedFile::settle_in(const ListedFile& file) {
  constexpr LogId kNamelessLog = 1;
  const uint64_t digest = file.digest != 0 ? file.digest : listed.digest;
  listed = file;
  listed.digest = digest;
  if (file.log != 0 || lineage.log == 0) lineage.log = file.log != 0 ? file.log : kNamelessLog;
  cursor.inode = file.status.inode;
  lineage.born_at = file.status.born_at;
  lineage.changed_at = file.status.changed_at;
  const bool is_current = file.role == ListedFile::Role::Live;
  if (std::exchange(cursor.is_current, is_current) && !is_current) changed_at = Clock::now();
  misses = 0;
  is_replaced = false;
}

bool FollowedFile::goes_on_in(FileContent& file, uint64_t preamble_lines) {
  const uint64_t size = file.size();
  std::string start = file.read_at(0, FileCursor::kHeadBytes);
  if (!cursor.fits(file) || (size < cursor.size && !has_rows(preamble_lines))) return false;
  if (std::exchange(cursor.size, size) != size) changed_at = Clock::now();
  // Rotation truncates a file soon after it has copied it, or not at all.
  if (changed_at - copied_at > std::chrono::minutes(1)) lineage.has_copy = false;
  head = std::move(start);
  return true;
}

bool FollowedFile::continues_in(FileContent& file) const {
  return cursor.fits(file) && (!lineage.is_copy || file.size() == cursor.size);
}

void FollowedFile::displace(bool has_other_bytes) {
  is_replaced = has_other_bytes;
  cursor.inode = 0;
  content.reset();
}

void FollowedFile::note_change(const FileStatus& status, bool is_touched, bool has_shrunk, uint64_t scan) {
  // A writer may start its log anew soon after the copy and the truncation.
  constexpr std::chrono::nanoseconds kRotationTime = std::chrono::minutes(1);
  if (has_shrunk) {
    sign = {lineage.changed_at, scan, true};
  } else if (!is_touched) {
    // A write sets the file's time before it sets the size.
    if (sign && !sign->has_shrunk) sign.reset();
  } else if (!sign && lineage.changed_at != 0 && lineage.changed_at != status.changed_at) {
    sign = {lineage.changed_at - kRotationTime.count(), scan, false};
  }
}

void FollowedFile::note_copy() {
  lineage.has_copy = true;
  copied_at = Clock::now();
}

void FollowedFile::note_miss() {
  if (misses++ > 0) return;
  missed_at = Clock::now();
  // It stays current if it may have held more than was seen.
  if (!listed.name.empty() && !is_replaced) cursor.is_current = false;
}

}  // namespace weir
