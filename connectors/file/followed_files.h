#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <utility>

#include "connectors/file/copy_verdict.h"
#include "connectors/file/finished_archives.h"
#include "connectors/file/followed_file.h"
#include "connectors/file/log_folders.h"

namespace weir {

// Keeps a cursor for each file that a path or a glob names, and carries it along as the file is rotated:
// renamed, copied and truncated, compressed, or moved to another folder.
//
// A file that no cursor is in is one of three things, which its bytes tell apart:
// - a copy of a file that is still being read. It is left alone, unless that file proves to have been
//   truncated and filled with the same bytes again. The copy is then read in place of those.
// - what a missing file has become. That file's cursor moves to it.
// - new. It gets a cursor at its start.
class FollowedFiles {
 public:
  // With no position, files that have been rotated already count as read.
  // `preamble_lines` come before a file's first row. `truncates` is the option copytruncate.
  FollowedFiles(LogFolders folders, const std::optional<FollowPosition>& position, uint64_t preamble_lines,
                std::optional<bool> truncates);

  // Finds out what has become of each file.
  void scan();
  // The followed files, each log's oldest first.
  std::list<FollowedFile>& all() { return files_; }
  // Returns null if the file has been renamed or deleted since the last scan.
  std::shared_ptr<FileContent> open_to_read(FollowedFile& followed);
  // The position to log, which lacks what only the reader knows.
  FollowPosition position() const;
  std::vector<std::string> take_losses() { return std::exchange(losses_, {}); }

 private:
  using Files = std::list<FollowedFile>;
  using Content = std::shared_ptr<FileContent>;

  // The first scan is Starting or Resuming, as there is no position or one.
  enum class Phase : uint8_t { Starting, Resuming, Running };

  // What a file with a cursor's inode proves to be.
  enum class Sighting : uint8_t {
    Same,
    Other,
    Done,  // the same, but it needs no cursor any more, and is judged as an unknown file
  };

  // An archive that cannot be dealt with yet. It is kept open so that it is not unpacked at each scan.
  struct HeldArchive {
    Content content;
    FileStatus status;
    FollowedFile::Clock::time_point since;
  };

  // The steps of a scan, in order. Each takes what it has accounted for out of `unknown_`.
  void find_by_inode();
  void set_aside_copies();
  void find_by_content();
  void adopt_new_files();
  void judge_copies();
  void note_hidden_truncations();
  void let_go();

  Listing list(LogFolders::Reach reach);
  LogFolders::Reach reach_needed(const std::vector<Files::iterator>& sought) const;
  // Returns those of `sought` that it has not found.
  std::vector<Files::iterator> look_up(const std::vector<Files::iterator>& sought);
  Sighting check(FollowedFile& followed, const ListedFile& listed);
  // Whether it has registered the file as a copy, or must wait to tell.
  bool set_aside_if_copy(const ListedFile& listed);
  // Whether the live file no longer has bytes that were read from it, or were copied out of it.
  bool differs_from_copy(FollowedFile& original, FileContent& content, const ListedFile& listed,
                         FileContent& copy);
  // The missing file, rotated earlier, that may have become `listed`, or null.
  const FollowedFile* earlier_file_in(const ListedFile& listed, FileContent& content) const;
  bool may_hide_truncation(const FollowedFile& original, const ListedFile& copy) const;
  bool is_old_copy(const ListedFile& listed) const;
  // Whether a copy in a place that is not known gives reason to watch that place.
  bool leads_to_place(const FollowedFile& original, const ListedFile& copy) const;
  void clear_doubts(LogId truncated);
  bool move_to_continuation(FollowedFile& missing);
  void set_aside_shorter_copy(FollowedFile& truncated);
  void adopt_rotated(const ListedFile& listed);
  FollowedFile& add(const ListedFile& listed, const Content& content);
  void add_as_read(const ListedFile& listed, const Content& content, uint64_t size, bool is_copy,
                   bool is_in_doubt = false);
  void note_loss(const FollowedFile& followed, std::string_view what);

  // The files of `unknown_` that belong to that log, or to any: the oldest first, and the live ones last.
  std::vector<ListedFile> unknown_files(LogId log = 0) const;
  Content open(const ListedFile& listed) const;
  bool is_still_being_packed(const ListedFile& listed, const Content& content);
  bool has_rows(const FollowedFile& followed) const { return followed.has_rows(preamble_lines_); }
  bool any_of_log(LogId log, const std::function<bool(const FollowedFile&)>& test) const;
  void keep_open(FollowedFile& followed, size_t& open_files);
  bool may_be_first_rotation(const ListedFile& listed) const;
  // If not, it may throw, or note a loss.
  bool trusts_first_rotation(const ListedFile& listed);
  SqlError folder_in_doubt(const ListedFile& listed) const;

  LogFolders folders_;
  uint64_t preamble_lines_;
  std::optional<bool> truncates_;
  Phase phase_;
  uint64_t scans_ = 0;
  Files files_;
  FinishedArchives archives_;
  RotationPlaces places_;
  FollowedFile::Clock::time_point searched_at_;  // when it last looked everywhere
  std::map<uint64_t, HeldArchive> held_;         // by inode
  std::vector<std::string> losses_;
  // During a scan.
  Listing unknown_;
  std::map<LogId, int64_t> rotated_at_;  // when each log's newest rotated file was made
  std::set<LogId> touched_;              // logs that have given no row, and have changed without growing
};

}  // namespace weir
