#include <glob.h>

#include <algorithm>

#include "connectors/source.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr const char* kWildcards = "*?[";

bool is_below(const fs::path& path, const fs::path& root) {
  return std::ranges::mismatch(root, path).in1 == root.end();
}

std::string without_wildcards(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || std::string_view(kWildcards).find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

// The matches of `pattern` in `folder`, which is empty or ends in a slash, relative to it.
std::vector<std::string> matches_in(const std::string& folder, const std::string& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  glob((without_wildcards(folder) + pattern).c_str(), GLOB_NOSORT | GLOB_MARK, nullptr, &found);
  std::vector<std::string> names;
  for (const std::string_view match : std::span(found.gl_pathv, found.gl_pathc)) {
    if (!match.ends_with('/')) names.emplace_back(match.substr(folder.size()));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

FileAccess FileAccess::unrestricted() {
  FileAccess access;
  access.unrestricted_ = true;
  return access;
}

FileAccess FileAccess::below(const fs::path& root) {
  std::error_code error;
  FileAccess access;
  access.root_ = fs::canonical(root, error);
  if (error || !fs::is_directory(*access.root_, error)) {
    throw SqlError(sqlstate::kUndefinedFile, "the file root \"{}\" is not a folder", root.string());
  }
  return access;
}

fs::path FileAccess::resolve(const std::string& path) const {
  check_reach(path, path);
  std::error_code error;
  fs::path real = fs::canonical(locate(path), error);
  if (!error) return real;
  const bool is_missing =
      error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory;
  throw SqlError(is_missing ? sqlstate::kUndefinedFile : sqlstate::kIoError, "could not open file \"{}\": {}",
                 path, error.message())
      .with_hint(fs::path(path).is_absolute()
                     ? ""
                     : fmt::format("A relative path starts at {}.",
                                   root_ ? "the server's --file-root" : "the working directory"));
}

std::vector<std::string> FileAccess::expand(const std::string& pattern) const {
  const size_t wildcard = pattern.find_first_of(kWildcards);
  std::error_code error;
  if (wildcard == std::string::npos || fs::exists(locate(pattern), error)) return {pattern};

  const std::string folder = pattern.substr(0, pattern.rfind('/', wildcard) + 1);
  check_reach(folder, pattern);
  const fs::path rest = pattern.substr(folder.size());
  if (std::ranges::find(rest, "..") != rest.end()) {
    throw SqlError(sqlstate::kInvalidParameter, R"(".." cannot follow a wildcard in "{}")", pattern);
  }
  std::vector<std::string> paths = matches_in(locate(folder).string(), rest.string());
  if (paths.empty()) throw SqlError(sqlstate::kUndefinedFile, "no file matches \"{}\"", pattern);
  for (std::string& path : paths) {
    path.insert(0, folder);
    check_reach(path, pattern);
  }
  return paths;
}

fs::path FileAccess::resolve_new(const std::string& path) const {
  check_reach(path, path);
  // Its ".." may follow a part that is not there, and lead out, or to a link.
  fs::path real = fs::weakly_canonical(fs::weakly_canonical(fs::absolute(locate(path))));
  check_reach(real, path);
  return real;
}

fs::path FileAccess::locate(const std::string& path) const { return root_ ? *root_ / path : fs::path(path); }

// Judges by the part of the path that exists, so that the answer tells nothing of files out of reach.
void FileAccess::check_reach(const std::string& path, const std::string& shown_as) const {
  if (unrestricted_) return;
  if (root_) {
    std::error_code error;
    fs::path existing;
    for (const fs::path& part : locate(path)) {
      if (!fs::exists(fs::symlink_status(existing / part, error))) break;
      existing /= part;
    }
    if (is_below(fs::canonical(existing, error), *root_)) return;
  }
  throw SqlError(sqlstate::kInsufficientPrivilege, "permission denied for file \"{}\"", shown_as)
      .with_hint(root_ ? "SQL reaches only files below the server's --file-root."
                       : "Start the server with --file-root, or send the file with \\copy.");
}

}  // namespace weir
