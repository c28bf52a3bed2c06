#pragma once

#include <chrono>
#include <map>
#include <string>

#include "connectors/file/open_file.h"

namespace weir {

// A log is a name that the path matches, with the files that have had it: app.log, app.log.1, app.log.2.gz.
using LogId = uint64_t;
// A folder, with a way of naming, in which rotated files may lie. 0 is where they are expected.
using PlaceId = uint64_t;

// A file in or near the folder of a followed log, and what its name says of it.
struct ListedFile {
  enum class Role : uint8_t {
    Live,     // the path names it
    Rotated,  // app.log.1, app.log-20250301.gz
    Moved,    // app.log.tmp or app.log.gz, which count only if a file that is being read has become them
    Stray,    // it is only in the same folder
  };

  std::string name;
  std::filesystem::path real_path;
  FileStatus status;
  Role role = Role::Stray;
  LogId log = 0;
  PlaceId place = 0;
  bool is_named = false;  // the glob matches it, even if it is a rotated one
  bool keeps_extension = false;
  bool is_beside = false;        // its folder is beside the log's, not below it
  bool is_declared = false;      // it is in the folder that the option olddir names
  bool is_being_packed = false;  // it is an archive, and the file that it is made from is still there
  uint64_t digest = 0;           // of an archive; see FinishedArchives
};

using Listing = std::map<uint64_t, ListedFile>;  // by inode

// A listing can miss a file that is being renamed, and a writer can go on adding to one that has been moved.
inline constexpr std::chrono::seconds kListingGrace{5};

// The places that rotated files are taken from. A name alone does not prove that old/app.log.1 comes from
// app.log, so such a place counts once one of the log's files has been traced to it. Times are as files' are.
struct RotationPlaces {
  static void fields(auto& self, auto&& field) {
    field(1, self.since), field(2, self.others_since), field(3, self.archives_since);
    field(4, self.declared_folder), field(5, self.declared_since);
  }

  bool knows(const ListedFile& file) const { return file.place == 0 || since.contains(file.place); }
  void learn(const ListedFile& traced);
  // Whether the file is older than the time from which its place has been watched.
  bool is_history(const ListedFile& file) const;

  std::map<PlaceId, int64_t> since;
  int64_t others_since = 0;    // for places that are not known
  int64_t archives_since = 0;  // older archives count as read, although they are not among the finished ones
  uint64_t declared_folder = 0;  // a hash of the option olddir
  int64_t declared_since = 0;    // for that folder, if ALTER has named it
};

}  // namespace weir
