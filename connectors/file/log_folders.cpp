#include "connectors/file/log_folders.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>

#include "connectors/file/rotated_names.h"

namespace weir {
namespace {

namespace fs = std::filesystem;
using Role = ListedFile::Role;

// Anyone may make a folder beside one in /tmp, and must not be able to add rows that way.
bool has_trusted_owner(const fs::path& folder, const fs::path& of_logs) {
  struct stat other{};
  struct stat own{};
  return stat(folder.c_str(), &other) == 0 && stat(of_logs.c_str(), &own) == 0 &&
         (other.st_uid == own.st_uid || other.st_uid == 0);
}

}  // namespace

LogFolders::LogFolders(std::string pattern, std::string old_folder, FileAccess access)
    : pattern_(std::move(pattern)),
      old_folder_(std::move(old_folder)),
      access_(std::move(access)),
      name_pattern_(pattern_.substr(folder_of(pattern_).size())),
      fixed_bytes_(pattern_.rfind('/', pattern_.find_first_of("*?[")) + 1) {
  const std::string fixed = pattern_.substr(0, fixed_bytes_);
  access_.resolve(fixed.empty() ? "." : fixed);
  if (!old_folder_.empty() && !old_folder_.ends_with('/')) old_folder_ += '/';
}

Listing LogFolders::list(Reach reach, const std::set<LogId>& logs, const RotationPlaces& places) {
  logs_ = logs;
  Listing listing;
  std::set<std::string> folders;
  const std::vector<std::string> names = expand(pattern_);
  for (const std::string& name : names) logs_.insert(id_of(name));
  for (const std::string& name : names) {
    const std::string folder = *folders.insert(folder_of(name)).first;
    ListedFile listed{.name = name, .role = Role::Live, .log = id_of(name), .is_named = true};
    classify({folder, folder}, {}, name.substr(folder.size()), listed);
    if (listed.role != Role::Live || is_archive(name)) continue;
    listed.real_path = resolve_unless_gone(name);
    const std::optional<FileStatus> status = FileStatus::of(listed.real_path);
    if (!status) continue;
    listed.status = *status;
    listing.try_emplace(status->inode, std::move(listed));
  }
  if (const std::string folder = folder_of(pattern_); folder.size() == fixed_bytes_) {
    folders.insert(folder);
  } else {
    for (const std::string& name : expand(pattern_ + "[._-]*")) folders.insert(folder_of(name));
  }
  for (const std::string& folder : folders) list_around(folder, reach, places, listing);
  return listing;
}

std::vector<std::string> LogFolders::expand(const std::string& pattern) const {
  try {
    return access_.expand(pattern);
  } catch (const SqlError& error) {
    if (error.code != sqlstate::kUndefinedFile) throw;
    return {};
  }
}

fs::path LogFolders::resolve_unless_gone(const std::string& path) const {
  try {
    return access_.resolve(path);
  } catch (const SqlError& error) {
    if (error.code != sqlstate::kUndefinedFile) throw;
    return {};
  }
}

// Trouble with a folder that is known to matter is thrown, or its files would seem to be gone.
LogFolders::Entries LogFolders::entries_of(const std::string& folder, bool is_guess) const {
  Entries entries;
  try {
    entries.real_path = access_.resolve(folder.empty() ? "." : folder);
  } catch (const SqlError& error) {
    if (!is_guess && error.code != sqlstate::kUndefinedFile) throw;
    return entries;
  }
  std::error_code error;
  for (fs::directory_iterator next(entries.real_path, fs::directory_options::skip_permission_denied, error);
       !error && next != fs::directory_iterator(); next.increment(error)) {
    std::error_code is_gone;
    if (next->is_directory(is_gone)) {
      entries.folders.push_back(next->path().filename());
    } else {
      entries.files.insert(next->path().filename());
    }
  }
  if (error && !is_guess && error != std::errc::no_such_file_or_directory)
    throw SqlError(sqlstate::kIoError, "could not list folder \"{}\": {}", folder, error.message());
  return entries;
}

void LogFolders::list_around(const std::string& folder, Reach reach, const RotationPlaces& places,
                             Listing& listing) {
  const Entries own = entries_of(folder, false);
  list_rotated({folder, folder}, own, reach == Reach::Everywhere, listing);
  std::set<fs::path> listed{own.real_path};
  const auto list_other = [&](const Folder& other, bool is_guess) {
    const Entries entries = entries_of(other.path, is_guess);
    if (other.is_beside && !has_trusted_owner(entries.real_path, own.real_path)) return;
    if (listed.insert(entries.real_path).second) list_rotated(other, entries, false, listing);
  };
  if (!old_folder_.empty())
    list_other({old_folder_.starts_with('/') ? old_folder_ : folder + old_folder_, folder, false, true},
               false);
  for (const auto& [place, since] : places.since) {
    const auto known = folder_of_place_.find(place);
    if (known != folder_of_place_.end() && known->second.of_logs == folder) list_other(known->second, false);
  }
  if (reach == Reach::Usual) return;
  for (const std::string& name : own.folders) list_other({folder + name + '/', folder}, true);
  if (reach == Reach::Subfolders) return;
  for (const std::string& name : entries_of(folder + "../", true).folders)
    list_other({folder + "../" + name + '/', folder, true}, true);
}

void LogFolders::list_rotated(const Folder& folder, const Entries& entries, bool takes_strays,
                              Listing& listing) {
  for (const std::string& name : entries.files) {
    ListedFile listed{
        .name = folder.path + name, .is_beside = folder.is_beside, .is_declared = folder.is_declared};
    listed.is_named = folder.path == folder.of_logs && !is_archive(name) && is_log_name(name);
    classify(folder, entries, name, listed);
    if (listed.role == Role::Stray && (!takes_strays || listed.is_named)) continue;
    listed.real_path = entries.real_path / name;
    try {
      if (std::error_code error; fs::is_symlink(listed.real_path, error))
        listed.real_path = access_.resolve(listed.name);
    } catch (const SqlError&) {
      continue;
    }
    const std::optional<FileStatus> status = FileStatus::of(listed.real_path);
    if (!status) continue;
    listed.status = *status;
    listed.is_being_packed = is_archive(name) && entries.files.contains(without_archive_extension(name));
    listing.try_emplace(status->inode, std::move(listed));
  }
}

void LogFolders::classify(const Folder& folder, const Entries& entries, const std::string& name,
                          ListedFile& listed) {
  const std::string plain(without_archive_extension(name));
  const bool is_own = folder.path == folder.of_logs;
  const auto take = [&](const OriginalName& original, Role role) {
    const LogId log = id_of(folder.of_logs + original.name);
    // A name that could be a live one is taken for a rotated one only beside its log. A folder with a live
    // file of that name is another program's.
    if (!is_log_name(original.name) ||
        (role == Role::Rotated && is_log_name(plain) && !logs_.contains(log)) ||
        (!is_own && entries.files.contains(original.name)))
      return false;
    listed.role = role;
    listed.log = log;
    listed.keeps_extension = original.keeps_extension;
    // worker.1.log may well be no rotated worker.log.
    if (folder.is_declared || (is_own && (!original.keeps_extension || is_log_name(plain)))) return true;
    listed.place = id_of(folder.path + (original.keeps_extension ? "1" : "0"));
    folder_of_place_.try_emplace(listed.place, folder);
    return true;
  };
  for (const OriginalName& original : original_names(plain)) {
    if (take(original, Role::Rotated)) return;
  }
  // Under app.log*, that is app.log.old and the like.
  for (size_t dot = plain.rfind('.'); listed.is_named && dot != std::string::npos && dot > 0;
       dot = plain.rfind('.', dot - 1)) {
    if (take({plain.substr(0, dot)}, Role::Rotated)) return;
  }
  if (!listed.is_named && plain.ends_with(kTemporaryExtension)) {
    take({plain.substr(0, plain.size() - kTemporaryExtension.size())}, Role::Moved);
  } else if (is_archive(name)) {
    take({plain}, Role::Moved);
  }
}

bool LogFolders::is_log_name(const std::string& name) const {
  return name == name_pattern_ || fnmatch(name_pattern_.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

uint64_t LogFolders::old_folder_hash() const {
  return old_folder_.empty() ? 0 : XXH3_64bits(old_folder_.data(), old_folder_.size());
}

uint64_t LogFolders::id_of(const std::string& path) const {
  const std::string_view rest = std::string_view(path).substr(fixed_bytes_);
  return XXH3_64bits(rest.data(), rest.size());
}

}  // namespace weir
