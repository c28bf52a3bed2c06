#pragma once

#include <map>
#include <set>

#include "connectors/file/listed_file.h"
#include "connectors/source.h"

namespace weir {

// Lists the files that a path or a glob names, and those whose names say that they were rotated from them.
class LogFolders {
 public:
  enum class Reach : uint8_t {
    Usual,       // the logs' folders, and the places that are known
    Subfolders,  // and the folders below those
    Everywhere,  // and those beside them, and strays
  };

  // `old_folder` is the option olddir, or empty.
  LogFolders(std::string pattern, std::string old_folder, FileAccess access);

  // `logs` are known to exist, even if they have no live file just now.
  Listing list(Reach reach, const std::set<LogId>& logs, const RotationPlaces& places);
  const std::string& pattern() const { return pattern_; }
  // 0 if there is no olddir.
  uint64_t old_folder_hash() const;

 private:
  // Folders are spelled as the pattern is, and are empty or end in a slash.
  struct Folder {
    std::string path;
    std::string of_logs;  // the folder whose rotated files it may hold
    bool is_beside = false;
    bool is_declared = false;
  };
  struct Entries {
    std::filesystem::path real_path;
    std::set<std::string, std::less<>> files;
    std::vector<std::string> folders;
  };

  std::vector<std::string> expand(const std::string& pattern) const;
  std::filesystem::path resolve_unless_gone(const std::string& path) const;
  Entries entries_of(const std::string& folder, bool is_guess) const;
  void list_around(const std::string& folder, Reach reach, const RotationPlaces& places, Listing& listing);
  void list_rotated(const Folder& folder, const Entries& entries, bool takes_strays, Listing& listing);
  // Fills in the role, the log and the place, unless the name is that of no rotated file.
  void classify(const Folder& folder, const Entries& entries, const std::string& name, ListedFile& listed);
  bool is_log_name(const std::string& name) const;
  // Leaves out the start of the pattern that has no wildcard, which may change with the environment.
  uint64_t id_of(const std::string& path) const;

  std::string pattern_;
  std::string old_folder_;
  FileAccess access_;
  std::string name_pattern_;  // the last part of the pattern
  size_t fixed_bytes_;
  std::set<LogId> logs_;  // during a listing: those that are known or live
  std::map<PlaceId, Folder> folder_of_place_;
};

}  // namespace weir
