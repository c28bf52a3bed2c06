#pragma once

#include <string>
#include <string_view>
#include <vector>

// The names that logrotate and its like give to a log's earlier files.
namespace weir {

// What logrotate's renamecopy adds to a log's name until it has copied it.
inline constexpr std::string_view kTemporaryExtension = ".tmp";

// A path's folder, which is empty or ends in a slash.
inline std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }
inline bool is_glob(std::string_view path) { return path.find_first_of("*?[") != std::string_view::npos; }

// Whether it is compressed, also in a way that Weir cannot unpack.
bool is_archive(std::string_view name);
// "app.log.1" for "app.log.1.gz". Any other name stays as it is.
std::string_view without_archive_extension(std::string_view name);

struct OriginalName {
  std::string name;
  bool keeps_extension = false;  // app.1.log, as opposed to app.log.1
};

// The names that a file may have had before it was rotated: app.log for app.log.1, app.log-20250301 and
// app.1.log. `rotated` has no folder and no archive extension.
std::vector<OriginalName> original_names(std::string_view rotated);

}  // namespace weir
