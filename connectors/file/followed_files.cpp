#include "connectors/file/followed_files.h"

#include <algorithm>

#include "common/strings.h"
#include "connectors/file/rotated_names.h"
#include "connectors/formats/record.h"

namespace weir {
namespace {

using Clock = FollowedFile::Clock;
using Reach = LogFolders::Reach;
using Role = ListedFile::Role;

// A rotation that is under way can hide a file from one scan, but not from so many.
constexpr size_t kSearches = 3;
// One that is open can still be read if it is deleted, but a glob may name more than can be open.
constexpr size_t kMostOpen = 64;
constexpr std::chrono::seconds kSearchInterval{5};

bool can_be_read(const ListedFile& file) {
  return !file.is_being_packed && (!is_archive(file.name) || is_packed(file.name));
}

bool has_left_since_listing(const FollowedFile& followed) {
  if (followed.is_missing() || followed.cursor.is_current) return false;
  const std::optional<FileStatus> status = FileStatus::of(followed.listed.real_path);
  return !status || status->inode != followed.cursor.inode || status->born_at != followed.lineage.born_at;
}

// Rotation copies a live file, one that it has renamed for that purpose, or one that it moves to another
// disk.
bool may_be_original(const FollowedFile& followed, const ListedFile& of) {
  if (followed.lineage.log != of.log || followed.lineage.is_copy || is_archive(followed.listed.name))
    return false;
  if (followed.cursor.is_current && of.status.changed_at < followed.lineage.born_at) return false;
  // A file that is gone is copied no more, so a later file with its bytes is another.
  if (followed.is_missing())
    return followed.content && of.status.changed_at <= followed.successor_changed_at.value_or(INT64_MAX);
  return followed.cursor.is_current || followed.listed.name.ends_with(kTemporaryExtension) ||
         folder_of(followed.listed.name) != folder_of(of.name);
}

}  // namespace

FollowedFiles::FollowedFiles(LogFolders folders, const std::optional<FollowPosition>& position,
                             uint64_t preamble_lines, std::optional<bool> truncates)
    : folders_(std::move(folders)),
      preamble_lines_(preamble_lines),
      truncates_(truncates),
      phase_(position ? Phase::Resuming : Phase::Starting),
      archives_(position ? position->finished_archives : std::vector<uint64_t>()),
      places_(position ? position->places : RotationPlaces{.others_since = file_time_boundary()}),
      searched_at_(Clock::now()) {
  const uint64_t declared_before = std::exchange(places_.declared_folder, folders_.old_folder_hash());
  if (!position) return;
  if (declared_before != places_.declared_folder) places_.declared_since = places_.others_since;
  for (const auto& [cursor, lineage] : position->files)
    files_.push_back({.cursor = cursor, .lineage = lineage});
}

FollowPosition FollowedFiles::position() const {
  FollowPosition position{.finished_archives = archives_.digests(), .places = places_};
  for (const FollowedFile& followed : files_) position.files.emplace_back(followed.cursor, followed.lineage);
  return position;
}

void FollowedFiles::scan() {
  find_by_inode();
  archives_.remove_from(unknown_, places_);
  std::erase_if(held_, [&](const auto& held) {
    const auto listed = unknown_.find(held.first);
    return listed == unknown_.end() || listed->second.status != held.second.status;
  });
  set_aside_copies();
  bool has_rotated = false;
  std::set<LogId> truncated;
  for (const FollowedFile& followed : files_) {
    has_rotated |= followed.misses == 1 && has_rows(followed);
    if (followed.is_replaced && has_rows(followed)) truncated.insert(followed.lineage.log);
  }
  find_by_content();
  for (const LogId log : truncated) clear_doubts(log);
  adopt_new_files();
  judge_copies();
  note_hidden_truncations();
  let_go();
  // Whatever lies in other places by now holds lines that have been read, or reported as lost.
  if (has_rotated) places_.others_since = file_time_boundary();
  phase_ = Phase::Running;
}

std::shared_ptr<FileContent> FollowedFiles::open_to_read(FollowedFile& followed) {
  if (followed.content || followed.is_missing()) return followed.content;
  const Content content = open(followed.listed);
  if (is_archive(followed.listed.name)) followed.content = content;
  return content;
}

Listing FollowedFiles::list(Reach reach) {
  std::set<LogId> logs;
  for (const FollowedFile& followed : files_) logs.insert(followed.lineage.log);
  Listing listing = folders_.list(reach, logs, places_);
  if (reach == Reach::Everywhere) searched_at_ = Clock::now();
  rotated_at_.clear();
  for (const auto& [inode, listed] : listing) {
    if (listed.role != Role::Rotated) continue;
    int64_t& newest = rotated_at_[listed.log];
    newest = std::max({newest, listed.status.changed_at, listed.status.born_at});
  }
  return listing;
}

void FollowedFiles::find_by_inode() {
  ++scans_;
  touched_.clear();
  std::vector<Files::iterator> sought;
  for (auto followed = files_.begin(); followed != files_.end(); ++followed) sought.push_back(followed);
  // A log that is filled with the same bytes again shows no sign of its first copy into another folder.
  const bool is_search_due = phase_ == Phase::Running && Clock::now() - searched_at_ > kSearchInterval;
  unknown_ = list(phase_ == Phase::Resuming || is_search_due ? Reach::Everywhere : Reach::Usual);
  Reach reach = Reach::Usual;
  // A log that has given no row may have been rotated into another folder without showing it.
  for (const FollowedFile& followed : files_) {
    const auto listed = unknown_.find(followed.cursor.inode);
    if (followed.has_just_begun ||
        (!has_rows(followed) && listed != unknown_.end() && followed.checked != listed->second.status))
      reach = Reach::Everywhere;
  }
  sought = look_up(sought);
  reach = std::max(reach, reach_needed(sought));
  if (reach != Reach::Usual && phase_ == Phase::Running) {
    unknown_ = list(reach);
    for (const FollowedFile& followed : files_) {
      if (followed.found_in_scan == scans_) unknown_.erase(followed.cursor.inode);
    }
    sought = look_up(sought);
  }
  for (const Files::iterator followed : sought) {
    followed->note_miss();
    if (followed->content && !followed->goes_on_in(*followed->content, preamble_lines_))
      followed->content.reset();
    if (!has_rows(*followed)) touched_.insert(followed->lineage.log);
  }
}

Reach FollowedFiles::reach_needed(const std::vector<Files::iterator>& sought) const {
  if (std::ranges::any_of(sought, [](Files::iterator followed) { return followed->misses < kSearches; }))
    return Reach::Everywhere;
  const auto is_live = [](const auto& one) { return one.second.role == Role::Live; };
  return std::ranges::any_of(unknown_, is_live) ? Reach::Subfolders : Reach::Usual;
}

std::vector<FollowedFiles::Files::iterator> FollowedFiles::look_up(
    const std::vector<Files::iterator>& sought) {
  std::vector<Files::iterator> not_found;
  for (const Files::iterator followed : sought) {
    const auto found = unknown_.find(followed->cursor.inode);
    switch (found == unknown_.end() ? Sighting::Other : check(*followed, found->second)) {
      case Sighting::Same: unknown_.erase(found); break;
      case Sighting::Other: not_found.push_back(followed); break;
      case Sighting::Done: files_.erase(followed); break;
    }
  }
  return not_found;
}

FollowedFiles::Sighting FollowedFiles::check(FollowedFile& followed, const ListedFile& listed) {
  const auto displace = [&](bool is_replaced) {
    followed.displace(is_replaced);
    return Sighting::Other;
  };
  if (!followed.may_be(listed)) return displace(false);
  const uint64_t size_before = followed.cursor.size;
  if (followed.checked != listed.status) {
    // With nothing to compare it by, it could be a copy that has been given the inode.
    if (!followed.content && !has_rows(followed) && listed.role == Role::Rotated) {
      places_.learn(listed);
      return Sighting::Done;
    }
    if (const Content content = followed.content ? followed.content : open(listed)) {
      if (!followed.goes_on_in(*content, preamble_lines_)) return displace(listed.role == Role::Live);
      followed.checked = listed.status;
    }
    const bool is_touched = !has_rows(followed) && followed.cursor.size == size_before;
    if (is_touched) touched_.insert(listed.log);
    followed.note_change(listed.status, is_touched, followed.cursor.size < size_before, scans_);
  }
  followed.settle_in(listed);
  followed.found_in_scan = scans_;
  places_.learn(listed);
  if (is_archive(followed.listed.name) && !followed.has_unread() && !followed.lineage.is_in_doubt) {
    archives_.add(followed.listed);
    return Sighting::Done;
  }
  // A copy that has grown was not complete.
  return followed.lineage.is_copy && followed.cursor.size != size_before ? Sighting::Done : Sighting::Same;
}

void FollowedFiles::set_aside_copies() {
  for (const ListedFile& listed : unknown_files()) {
    const bool may_be_copy = listed.role == Role::Rotated && can_be_read(listed) && listed.status.size > 0;
    const bool is_history = places_.knows(listed) && is_old_copy(listed);
    if (may_be_copy && !is_history && set_aside_if_copy(listed)) unknown_.erase(listed.status.inode);
  }
}

// A copy is registered only once its original has been read that far. Until then it may yet be needed.
bool FollowedFiles::set_aside_if_copy(const ListedFile& listed) {
  Content copy;
  for (FollowedFile& original : files_) {
    if (!may_be_original(original, listed)) continue;
    if (!places_.knows(listed) && !leads_to_place(original, listed)) continue;
    if (!copy) copy = open(listed);
    const Content content = open_to_read(original);
    if (!copy || !content) return true;
    // A log that repeats itself also starts with the archives of its earlier files.
    const FollowedFile* earlier = original.is_live() ? earlier_file_in(listed, *copy) : nullptr;
    if (earlier && listed.status.changed_at <= earlier->lineage.changed_at) continue;
    const bool is_suspect = may_hide_truncation(original, listed);
    if (is_suspect && places_.knows(listed) && differs_from_copy(original, *content, listed, *copy)) {
      if (!original.cursor.fits(*content)) return true;
      if (earlier || !has_rows(original) || !original.cursor.fits(*copy)) continue;
      original.cursor.size = copy->size();  // it may be the new file's by now
      original.displace(true);
      original.note_miss();
      return true;  // the next scan moves the cursor to it
    }
    if (!content->starts_with(*copy)) {
      if (!original.cursor.fits(*content)) return true;  // it has been truncated during this scan
      continue;
    }
    const uint64_t size = copy->size();  // asked once, since the copying may still be going on
    if (!places_.knows(listed) && original.is_missing() && size < original.cursor.offset) continue;
    if (!places_.knows(listed) && !original.is_missing() && listed.is_beside) throw folder_in_doubt(listed);
    places_.learn(listed);
    original.note_copy();
    if (original.is_missing()) original.successor_changed_at = listed.status.changed_at;
    original.cursor.size = std::max(original.cursor.size, size);
    if (original.cursor.offset >= size) {
      add_as_read(listed, copy, size, true, is_suspect);
    } else if (is_archive(listed.name)) {
      held_.try_emplace(listed.status.inode, HeldArchive{copy, listed.status, Clock::now()});
    }
    return true;
  }
  return false;
}

bool FollowedFiles::differs_from_copy(FollowedFile& original, FileContent& content, const ListedFile& listed,
                                      FileContent& copy) {
  if (!content.starts_with(copy)) return true;
  // Only bytes that the cursor has passed could be missed, and each copy is compared once.
  const std::pair identity(listed.status.inode, listed.status.born_at);
  if (original.compared.contains(identity)) return false;
  if (!content.agrees_with(copy, std::min(original.cursor.offset, copy.size()))) return true;
  original.compared.insert(identity);
  return false;
}

const FollowedFile* FollowedFiles::earlier_file_in(const ListedFile& listed, FileContent& content) const {
  const FollowedFile* newest = nullptr;
  for (const FollowedFile& followed : files_) {
    if (followed.lineage.log != listed.log || !followed.is_missing() || followed.content ||
        followed.cursor.is_current || !has_rows(followed) || !followed.continues_in(content))
      continue;
    if (!newest || followed.lineage.changed_at > newest->lineage.changed_at) newest = &followed;
  }
  return newest;
}

bool FollowedFiles::may_hide_truncation(const FollowedFile& original, const ListedFile& copy) const {
  return truncates_.value_or(true) && original.is_live() &&
         copy.status.changed_at >= original.lineage.first_changed_at;
}

// logrotate gives an archive the time of the log's last line, which may have come before the CREATE.
bool FollowedFiles::is_old_copy(const ListedFile& listed) const {
  return places_.is_history(listed) && !any_of_log(listed.log, [&](const FollowedFile& followed) {
           return followed.lineage.first_changed_at != 0 && may_hide_truncation(followed, listed);
         });
}

// A place is not learned from a backup of a file that has stayed as it was.
bool FollowedFiles::leads_to_place(const FollowedFile& original, const ListedFile& copy) const {
  if (!has_rows(original)) return false;
  if (original.is_missing()) return true;
  if (!may_hide_truncation(original, copy) || is_old_copy(copy) ||
      (folders_.old_folder_hash() != 0 && folder_of(copy.name) != folder_of(original.listed.name)))
    return false;
  const CopyVerdict verdict =
      judge_copy(copy, copy.status.size, original.listed.status, original.head, truncates_);
  return verdict == CopyVerdict::Truncated || verdict == CopyVerdict::Unknown;
}

// A truncation that has been seen is the one that followed the last copy. It explains an earlier copy too,
// unless a later one starts with the same bytes.
void FollowedFiles::clear_doubts(LogId truncated) {
  std::vector<ListedFile> rotated = unknown_files(truncated);
  for (const FollowedFile& followed : files_) {
    if (followed.lineage.log == truncated && !followed.is_missing()) rotated.push_back(followed.listed);
  }
  for (FollowedFile& copy : files_) {
    if (copy.lineage.log != truncated || !copy.lineage.is_in_doubt) continue;
    // One that is missing may have been finished and compressed since it was seen.
    const int64_t made_by =
        copy.lineage.changed_at + (copy.is_missing() ? truncation_delay(copy.cursor.size) : 0);
    copy.lineage.is_in_doubt = std::ranges::any_of(rotated, [&](const ListedFile& later) {
      if (later.role != Role::Rotated || later.status.changed_at <= made_by || !can_be_read(later))
        return false;
      const Content content = open(later);
      return content && copy.cursor.fits(*content);
    });
  }
}

// If the log was truncated, the cursor has skipped as many bytes of the new file as it had read of the old.
// They are the copy's own first bytes, so reading the whole copy makes up for them and for the old file's
// rest.
void FollowedFiles::judge_copies() {
  for (FollowedFile& copy : files_) {
    if (!copy.lineage.is_in_doubt || copy.is_missing()) continue;
    const auto live = std::ranges::find_if(files_, [&](const FollowedFile& followed) {
      return followed.lineage.log == copy.lineage.log && followed.is_live();
    });
    if (live == files_.end()) continue;
    const CopyVerdict verdict =
        judge_copy(copy.listed, copy.cursor.size, live->listed.status, live->head, truncates_);
    if (verdict == CopyVerdict::TooEarly) continue;
    if (verdict == CopyVerdict::Unknown) {
      throw SqlError(
          sqlstate::kNotInPrerequisiteState,
          "file \"{}\" starts with the bytes of its copy \"{}\", so it may have been truncated and have "
          "got the same lines again; ALTER ... SET (copytruncate = true) reads them, and "
          "copytruncate = false takes the file to have only grown",
          live->listed.name, copy.listed.name);
    }
    copy.lineage.is_in_doubt = false;
    if (verdict == CopyVerdict::Kept) continue;
    copy.lineage.is_copy = false;
    copy.cursor = {.inode = copy.cursor.inode, .size = copy.cursor.size};
    copy.changed_at = Clock::now();
  }
}

void FollowedFiles::note_hidden_truncations() {
  for (FollowedFile& followed : files_) {
    followed.has_just_begun = false;
    if (!followed.sign) continue;
    const auto newest = rotated_at_.find(followed.lineage.log);
    const bool has_copy = newest != rotated_at_.end() && newest->second >= followed.sign->copied_after;
    if (followed.is_live() && !has_copy) {
      if (scans_ - followed.sign->scan < kSearches) continue;
      note_loss(followed, followed.sign->has_shrunk
                              ? "has become shorter, and has no copy"
                              : "has changed without growing, as if it had been truncated, and has no copy");
    }
    followed.sign.reset();
  }
}

void FollowedFiles::find_by_content() {
  std::vector<FollowedFile*> missing;
  for (FollowedFile& followed : files_) {
    if (followed.is_missing() && !followed.content && has_rows(followed)) missing.push_back(&followed);
  }
  // Where files start alike, the cursor that is further on fits fewer of them.
  std::ranges::stable_sort(missing, std::greater(), [](const FollowedFile* followed) {
    return std::pair(followed->cursor.offset, !followed->lineage.is_copy);
  });
  for (FollowedFile* followed : missing) {
    if (!move_to_continuation(*followed) && followed->is_replaced) set_aside_shorter_copy(*followed);
  }
}

bool FollowedFiles::move_to_continuation(FollowedFile& missing) {
  std::vector<ListedFile> candidates = unknown_files(missing.lineage.log);
  std::ranges::stable_sort(candidates, {}, [&](const ListedFile& listed) {
    const bool is_guess = !places_.knows(listed);
    return std::tuple(is_guess && listed.is_beside, is_guess, listed.role == Role::Live,
                      places_.is_history(listed));
  });
  for (const ListedFile& listed : candidates) {
    // A folder that has been moved to another disk has the same files under new inodes.
    const bool is_eligible = listed.role != Role::Live || missing.listed.name.empty();
    const Content content = is_eligible && can_be_read(listed) ? open(listed) : nullptr;
    if (!content || !missing.cursor.fits(*content) || is_still_being_packed(listed, content)) continue;
    if (!missing.continues_in(*content)) continue;
    if (content->size() < missing.cursor.size) note_loss(missing, "was copied without its last lines");
    // The archives that came after a live file's own have not been read either.
    if (phase_ == Phase::Resuming && missing.cursor.is_current && is_archive(listed.name))
      places_.archives_since = std::min(places_.archives_since, listed.status.changed_at);
    places_.learn(listed);
    missing.settle_in(listed);
    missing.cursor.size = content->size();
    missing.checked = listed.status;
    missing.changed_at = Clock::now();
    if (content->damage()) note_loss(missing, "is damaged");
    unknown_.erase(listed.status.inode);
    return true;
  }
  return false;
}

// Lines that come between the copying and the truncation are in no copy, but may have been read.
void FollowedFiles::set_aside_shorter_copy(FollowedFile& truncated) {
  for (const ListedFile& listed : unknown_files(truncated.lineage.log)) {
    if (listed.role != Role::Rotated || !can_be_read(listed) || places_.is_history(listed)) continue;
    const Content content = open(listed);
    const std::string head = content ? content->read_at(0, FileCursor::kHeadBytes) : "";
    if (head.empty() || !truncated.head.starts_with(head) || content->size() >= truncated.cursor.offset)
      continue;
    places_.learn(listed);
    truncated.note_copy();
    add_as_read(listed, content, content->size(), true);
    unknown_.erase(listed.status.inode);
  }
}

void FollowedFiles::adopt_new_files() {
  std::set<LogId> waiting;  // for a file that may yet be found, whose rows come first
  for (const FollowedFile& followed : files_) {
    if (followed.is_missing() && followed.misses < kSearches && !followed.content && has_rows(followed))
      waiting.insert(followed.lineage.log);
  }
  const std::vector<ListedFile> files = unknown_files();
  for (const ListedFile& listed : files) {
    if (listed.role != Role::Live || waiting.contains(listed.log)) continue;
    if (const Content content = open(listed)) add(listed, content);
  }
  for (const ListedFile& listed : files) {
    if (listed.role == Role::Live || listed.is_being_packed || waiting.contains(listed.log)) continue;
    if (phase_ == Phase::Starting && is_archive(listed.name) && listed.place == 0) {
      archives_.add(listed);
    } else if (listed.role == Role::Rotated && !places_.is_history(listed) &&
               (places_.knows(listed) || may_be_first_rotation(listed))) {
      if (!places_.knows(listed) && !trusts_first_rotation(listed)) continue;
      places_.learn(listed);
      adopt_rotated(listed);
    }
  }
}

// With no row to trace, it goes by the name, and by signs that the log has been rotated since.
bool FollowedFiles::may_be_first_rotation(const ListedFile& listed) const {
  // The log may have been rotated between the last scan and the reading of its first rows.
  const auto speaks_against = [&](const FollowedFile& followed) {
    return (has_rows(followed) && !(followed.has_just_begun && followed.is_live())) ||
           (followed.is_live() && followed.listed.status.changed_at < listed.status.changed_at);
  };
  return !any_of_log(listed.log, speaks_against) &&
         (!is_glob(folders_.pattern()) || any_of_log(listed.log, [](const FollowedFile&) { return true; }));
}

// A folder beside the log's may be another program's, and no row has been read that could tell. So may
// app.1.log, unless app.log has shown a sign of rotation.
bool FollowedFiles::trusts_first_rotation(const ListedFile& listed) {
  const bool lacks_sign =
      listed.keeps_extension && phase_ == Phase::Running && !touched_.contains(listed.log);
  if (!listed.is_beside && !lacks_sign) return true;
  if (phase_ == Phase::Starting || listed.status.size == 0 ||
      (listed.is_beside && folders_.old_folder_hash() != 0))
    return false;
  const Content content = can_be_read(listed) ? open(listed) : nullptr;
  for (FollowedFile& followed : files_) {
    const Content live =
        followed.lineage.log == listed.log && followed.is_live() ? open_to_read(followed) : nullptr;
    // It is judged as a copy, once the log has given a row.
    if (content && live && live->starts_with(*content)) return false;
  }
  if (listed.is_beside) throw folder_in_doubt(listed);
  if (any_of_log(listed.log, &FollowedFile::has_just_begun)) {
    losses_.push_back(fmt::format(
        R"(file "{}" has not been read: it may hold lines that were rotated out of "{}", or another program's)",
        listed.name, folders_.pattern()));
  }
  return false;
}

SqlError FollowedFiles::folder_in_doubt(const ListedFile& listed) const {
  const std::string folder = folder_of(listed.name);
  const size_t start = folder.rfind('/', folder.size() - 2) + 1;
  return {sqlstate::kNotInPrerequisiteState,
          "file \"{}\" may hold lines that were rotated out of \"{}\", or another program's; ALTER ... SET "
          "(olddir = {}) reads it, and olddir = '.' leaves it",
          listed.name, folders_.pattern(),
          quote_literal("../" + folder.substr(start, folder.size() - start - 1))};
}

void FollowedFiles::adopt_rotated(const ListedFile& listed) {
  // A listing takes time, so it can show both a file and the archive that has since taken its place.
  if (listed.status.size > 0 && any_of_log(listed.log, has_left_since_listing)) return;
  const Content content = can_be_read(listed) && listed.status.size > 0 ? open(listed) : nullptr;
  if (content && is_still_being_packed(listed, content)) return;
  // A missing file reports its own loss, and a live one has lost nothing.
  const bool is_accounted_for = any_of_log(listed.log, [&](const FollowedFile& followed) {
    return has_rows(followed) && (followed.is_missing() || followed.cursor.is_current);
  });
  if (!can_be_read(listed) || (content && content->damage() && is_accounted_for)) {
    if (!is_accounted_for)
      losses_.push_back(
          fmt::format("file \"{}\" has not been read: only gzip and zstd are unpacked", listed.name));
    return archives_.add(listed);
  }
  for (FollowedFile& missing : files_) {
    if (missing.lineage.log != listed.log || !missing.is_missing() || missing.content || has_rows(missing))
      continue;
    missing.note_copy();
    missing.cursor.size = missing.cursor.offset;
  }
  if (!content || set_aside_if_copy(listed)) return;
  if (phase_ == Phase::Starting && !listed.is_named)
    return add_as_read(listed, content, content->size(), false);
  const FollowedFile& added = add(listed, content);
  if (content->damage()) note_loss(added, "is damaged");
}

FollowedFile& FollowedFiles::add(const ListedFile& listed, const Content& content) {
  const auto is_newer = [&](const FollowedFile& other) {
    return other.lineage.log == listed.log && other.is_live();
  };
  FollowedFile& added =
      *files_.emplace(listed.role == Role::Live ? files_.end() : std::ranges::find_if(files_, is_newer));
  added.settle_in(listed);
  added.goes_on_in(*content, preamble_lines_);
  added.checked = listed.status;
  if (phase_ == Phase::Starting) {
    added.lineage.first_changed_at = listed.status.changed_at;
    added.changed_at -=
        std::chrono::nanoseconds(std::max<int64_t>(file_time_now() - listed.status.changed_at, 0));
  }
  if (files_.size() <= kMostOpen && !is_archive(listed.name)) added.content = content;
  return added;
}

void FollowedFiles::add_as_read(const ListedFile& listed, const Content& content, uint64_t size, bool is_copy,
                                bool is_in_doubt) {
  if (is_archive(listed.name) && !is_in_doubt) return archives_.add(listed);
  FollowedFile& added = add(listed, content);
  added.lineage.is_copy = is_copy;
  added.cursor.size = size;
  added.cursor.move_to(size, *content);
  if (size <= added.head.size())
    added.cursor.lines = std::ranges::count(added.head, '\n') + (added.head.ends_with('\n') ? 0 : 1);
  added.lineage.is_in_doubt = is_in_doubt && has_rows(added);
}

void FollowedFiles::let_go() {
  size_t open_files = 0;
  files_.remove_if([&](FollowedFile& followed) {
    if (!followed.is_missing()) {
      keep_open(followed, open_files);
      return followed.listed.role == Role::Stray && followed.is_at_rest();
    }
    const bool may_turn_up = Clock::now() - std::max(followed.missed_at, followed.changed_at) < kListingGrace;
    if (followed.misses < kSearches || (may_turn_up && !followed.is_replaced) ||
        (followed.content && followed.has_unread()))
      return false;
    if (followed.lineage.is_in_doubt) {
      losses_.push_back(
          fmt::format("a copy of \"{}\" is gone; if that log was truncated and got the same lines again, "
                      "they have not been read",
                      folders_.pattern()));
    } else if (followed.has_unread() || (followed.cursor.is_current && !followed.lineage.has_copy)) {
      note_loss(followed,
                followed.is_replaced ? "has been truncated or replaced, and has no copy" : "is gone");
    }
    return true;
  });
}

void FollowedFiles::keep_open(FollowedFile& followed, size_t& open_files) {
  if (is_archive(followed.listed.name)) return;
  const bool may_grow = followed.cursor.is_current ? files_.size() <= kMostOpen || !followed.is_at_rest()
                                                   : followed.content && !followed.is_at_rest();
  if (followed.lineage.is_copy || (!followed.has_unread() && !may_grow) || ++open_files > kMostOpen) {
    followed.content.reset();
  } else if (!followed.content) {
    followed.content = open(followed.listed);
  }
}

void FollowedFiles::note_loss(const FollowedFile& followed, std::string_view what) {
  const std::string file = followed.listed.name.empty() ? fmt::format("a file of \"{}\"", folders_.pattern())
                                                        : fmt::format("file \"{}\"", followed.listed.name);
  losses_.push_back(fmt::format("{} {}; lines that it held after line {} may not have been read", file, what,
                                followed.cursor.lines));
}

std::vector<ListedFile> FollowedFiles::unknown_files(LogId log) const {
  std::vector<ListedFile> files;
  for (const auto& [inode, listed] : unknown_) {
    if (listed.role != Role::Stray && (log == 0 || listed.log == log)) files.push_back(listed);
  }
  // Of two that were changed at one time, app.log.2 is older than app.log.1.
  std::ranges::sort(files, [](const ListedFile& a, const ListedFile& b) {
    if ((a.role == Role::Live) != (b.role == Role::Live)) return b.role == Role::Live;
    if (a.status.changed_at != b.status.changed_at) return a.status.changed_at < b.status.changed_at;
    return a.role == Role::Live ? a.name < b.name : a.name > b.name;
  });
  return files;
}

// Returns null if the name has passed to another file meanwhile, or if the file cannot be opened and may be
// no log's.
FollowedFiles::Content FollowedFiles::open(const ListedFile& listed) const {
  if (const auto held = held_.find(listed.status.inode); held != held_.end() && is_archive(listed.name))
    return held->second.content;
  try {
    const auto content = std::make_shared<FileContent>(listed.real_path, listed.name);
    const FileStatus status = content->status();
    return status.inode == listed.status.inode && status.born_at == listed.status.born_at ? content : nullptr;
  } catch (SqlError& error) {
    const bool is_needed = (listed.role == Role::Live || listed.role == Role::Rotated) &&
                           places_.knows(listed) && !places_.is_history(listed);
    if (error.code == sqlstate::kUndefinedFile || !is_needed) return nullptr;
    name_origin(error, fmt::format("file \"{}\"", listed.name));
    throw;
  }
}

// An archive that ends too soon is damaged only if it stays so.
bool FollowedFiles::is_still_being_packed(const ListedFile& listed, const Content& content) {
  constexpr std::chrono::seconds kPatience{2};
  content->size();
  if (!content->damage()) return false;
  const auto held = held_.try_emplace(listed.status.inode, HeldArchive{content, listed.status, Clock::now()});
  return Clock::now() - held.first->second.since < kPatience;
}

bool FollowedFiles::any_of_log(LogId log, const std::function<bool(const FollowedFile&)>& test) const {
  return std::ranges::any_of(
      files_, [&](const FollowedFile& followed) { return followed.lineage.log == log && test(followed); });
}

}  // namespace weir
