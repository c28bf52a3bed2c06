#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <set>

#include "connectors/file/follow_position.h"

namespace weir {

// A sign of a truncation that the cursor has survived, since the file still has all the bytes that were read.
struct TruncationSign {
  int64_t copied_after = 0;  // a rotated file from this time on accounts for it
  uint64_t scan = 0;         // the number of the one that saw it
  bool has_shrunk = false;
};

// One file's worth of a log's lines, wherever rotation has put them.
struct FollowedFile {
  using Clock = std::chrono::steady_clock;

  bool has_unread() const { return cursor.offset < cursor.size; }
  // Whether a row has been read from it. Until then nothing tells it from another file, and reading it again
  // repeats nothing.
  bool has_rows(uint64_t preamble_lines) const {
    return cursor.offset > 0 && (cursor.lines == 0 || cursor.lines > preamble_lines);
  }
  // It is in no listing. If it is open, it can still be read.
  bool is_missing() const { return misses > 0; }
  bool is_live() const { return cursor.is_current && !is_missing(); }
  // It has unread bytes that may hold a whole row.
  bool awaits_reading() const {
    return has_unread() && (content || !is_missing()) && (!tried_at || *tried_at < changed_at);
  }
  // It is read to its end, and nobody seems to write to it.
  bool is_at_rest() const { return !has_unread() && Clock::now() - changed_at > kListingGrace; }

  // Whether `file`, which has the same inode, can be this one. An inode is reused unless it is held open.
  bool may_be(const ListedFile& file) const;
  // Records that it has been found as `file`.
  void settle_in(const ListedFile& file);
  // Notes how far `file` has grown. Returns false if it has been truncated or holds other bytes.
  bool goes_on_in(FileContent& file, uint64_t preamble_lines);
  // Whether `file` can be what this one has become.
  bool continues_in(FileContent& file) const;
  // Takes the cursor off its inode, which holds another file, or other bytes if `has_other_bytes`.
  void displace(bool has_other_bytes);
  // It `is_touched` if it has given no row, and has not grown.
  void note_change(const FileStatus& status, bool is_touched, bool has_shrunk, uint64_t scan);
  void note_miss();
  void note_copy();

  FileCursor cursor;
  FileLineage lineage;
  ListedFile listed;                     // it has no name until it is seen after a restart
  std::shared_ptr<FileContent> content;  // while it is kept open
  std::optional<FileStatus> checked;     // as it was when it last fitted the cursor
  std::string head;                      // its first bytes, by which its copy is known once it is truncated
  Clock::time_point changed_at = Clock::now();
  uint64_t found_in_scan = 0;  // the number of the last that has found its inode
  size_t misses = 0;           // scans in a row that have not found it
  Clock::time_point missed_at;
  bool is_replaced = false;  // its inode holds other bytes
  Clock::time_point copied_at = Clock::now();
  std::set<std::pair<uint64_t, int64_t>> compared;  // the inodes and births of copies that agree with it
  std::optional<int64_t> successor_changed_at;      // of the copy that was found once it was missing
  std::optional<TruncationSign> sign;

  // The rest is its reader's.
  bool has_just_begun = false;  // it has given its first rows since the last scan
  bool has_just_moved = false;  // in the present fetch
  bool yields_turn = false;     // it is a rotated one that the last fetch read to its end
  std::optional<Clock::time_point> quote_opened_at;
  std::optional<Clock::time_point> tried_at;  // when its unread bytes last proved to hold no whole row
};

}  // namespace weir
