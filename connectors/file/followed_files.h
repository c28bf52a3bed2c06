#pragma once

#include <chrono>
#include <list>
#include <map>
#include <utility>

#include "connectors/file/open_file.h"
#include "connectors/source.h"

namespace weir {

// How far a file has been read. A name may pass to another file, and so may an inode, so it is known by its
// inode and by the bytes that have been read.
struct FileCursor {
  static auto fields(auto& self) {
    return std::tie(self.inode, self.offset, self.lines, self.head_hash, self.tail_hash, self.size,
                    self.is_current);
  }

  // Whether the file starts as this one did, and has the same bytes before the offset if it is that long.
  bool fits(const OpenFile& file) const;
  void move_to(uint64_t place, const OpenFile& file);

  uint64_t inode = 0;
  uint64_t offset = 0;
  uint64_t lines = 0;
  uint64_t head_hash = 0;
  uint64_t tail_hash = 0;
  uint64_t size = 0;        // when it was last seen
  bool is_current = false;  // the path names it; if not, it has been rotated away
};

struct FollowedFile {
  using Clock = std::chrono::steady_clock;

  FileCursor cursor;
  std::string name;
  std::optional<OpenFile> file;       // while it may have more to give
  std::optional<FileStatus> checked;  // as it was when it last fitted the cursor
  Clock::time_point changed_at = Clock::now();
  std::optional<Clock::time_point> left_at;  // when it was first missed among the names
  std::optional<Clock::time_point> quote_opened_at;
  std::optional<Clock::time_point> tried_at;  // when its unread bytes last proved to hold no whole row
};

// The files that a path or a glob names, and those that they become as they are rotated: app.log.1,
// app.log-20250301. Rotation may rename a file, or copy and truncate it.
class FollowedFiles {
 public:
  // With no position, files that have been rotated already count as read.
  FollowedFiles(std::string pattern, FileAccess access, const std::string& position);

  // Finds out what has become of each, and opens those that have unread bytes.
  void scan();
  // The oldest first.
  std::list<FollowedFile>& all() { return files_; }
  std::string position() const;
  std::vector<std::string> take_losses() { return std::exchange(losses_, {}); }

 private:
  struct Listed {
    std::string name;
    FileStatus status;
    bool is_current = false;
    bool is_stray = false;  // it is only in the same folder
  };
  using Listing = std::map<uint64_t, Listed>;  // by inode

  void list(const std::string& pattern, Listed as, Listing& listing) const;
  bool open(const Listed& listed, std::optional<OpenFile>& file) const;
  // Each returns whether it is still to be followed.
  bool update(FollowedFile& followed, Listing& listing);
  bool update_missing(FollowedFile& followed);
  bool move_to_copy(FollowedFile& followed, const std::string& name, Listing& listing);
  void keep_open(FollowedFile& followed, const Listed& listed);
  bool may_be_copy(const Listed& listed, const OpenFile& file) const;
  void adopt(const Listed& listed);
  void note_loss(const FollowedFile& followed, std::string_view what);

  std::string pattern_;
  FileAccess access_;
  bool is_first_scan_;
  std::list<FollowedFile> files_;
  size_t open_with_unread_ = 0;
  size_t open_and_read_ = 0;
  std::vector<std::string> losses_;
};

}  // namespace weir
