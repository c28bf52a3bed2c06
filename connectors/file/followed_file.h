#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "connectors/file/follow_position.h"

namespace weir {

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

  // The rest is its reader's.
  bool has_just_moved = false;  // in the present fetch
  bool yields_turn = false;     // it is a rotated one that the last fetch read to its end
  std::optional<Clock::time_point> quote_opened_at;
  std::optional<Clock::time_point> tried_at;  // when its unread bytes last proved to hold no whole row
};

}  // namespace weir
