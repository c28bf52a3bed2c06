#include "connectors/file/former_files.h"

#include <xxhash.h>

#include <algorithm>

#include "connectors/file/rotated_names.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

bool is_rotated_from(const std::string& name, const std::string& original) {
  const std::string_view plain = without_archive_extension(name);
  return (is_archive(name) && plain == original) ||
         std::ranges::any_of(original_names(plain),
                             [&](const OriginalName& one) { return one.name == original; });
}

// A plain copy of a file that was then moved away may be a backup that lacks its last rows.
bool may_be_copy_of(const FormerFile& former, const fs::path& sink_path, const std::string& name,
                    const FileStatus& status) {
  return former.changed_at != 0 && status.changed_at >= former.changed_at &&
         (is_packed(name) || (former.is_truncated && !is_archive(name))) &&
         is_rotated_from(name, sink_path.filename());
}

// The file itself under any name, or else the longest of its copies.
std::optional<fs::path> find_former_file(const FormerFile& former, const fs::path& sink_path) {
  std::optional<fs::path> longest;
  uint64_t longest_size = 0;
  std::error_code error;
  for (fs::directory_iterator next(sink_path.parent_path(), error);
       !error && next != fs::directory_iterator(); next.increment(error)) {
    const std::string name = next->path().filename();
    std::error_code is_gone;
    const std::optional<FileStatus> status = next->is_symlink(is_gone) ? std::nullopt : FileStatus::of(*next);
    if (!status || next->path() == sink_path) continue;
    const bool is_itself = !former.is_truncated && !is_archive(name) && status->inode == former.inode &&
                           (former.born_at == 0 || status->born_at == former.born_at);
    if (!is_itself && !may_be_copy_of(former, sink_path, name, *status)) continue;
    FileContent content(*next, name);
    const uint64_t size = content.size();
    if (content.damage() || size < former.end + former.confirmed ||
        (former.changed_at != 0 && sink_tail_hash(content, former.end) != former.tail_hash))
      continue;
    if (is_itself) return next->path();
    if (!longest || size > longest_size) std::tie(longest, longest_size) = std::pair(next->path(), size);
  }
  return longest;
}

}  // namespace

uint64_t sink_tail_hash(FileContent& file, uint64_t end) {
  const uint64_t count = std::min<uint64_t>(end, 1024);
  const std::string bytes = file.read_at(end - count, count);
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::optional<FormerShare> settle_former_file(const FormerFile& former, const fs::path& sink_path,
                                              std::string_view text, std::span<const size_t> row_ends) {
  const std::optional<fs::path> path = find_former_file(former, sink_path);
  if (!path) return std::nullopt;
  const bool is_plain = !is_packed(path->filename().string());
  FileContent content(*path, path->filename());
  const uint64_t start = former.end + former.confirmed;
  const std::string there = content.read_at(start, text.size());
  const size_t same = std::ranges::mismatch(there, text).in1 - there.begin();
  size_t bytes = 0;
  // A power cut leaves zeros. Anything else is another writer's, and stays.
  if (is_plain && !there.empty() && (same == there.size() || there[same] == '\0')) {
    bytes = *std::ranges::lower_bound(row_ends, there.size());
  } else if (const auto after = std::ranges::upper_bound(row_ends, same); after != row_ends.begin()) {
    bytes = *std::prev(after);
  }
  // Bytes whose sync has failed reach the disk only if they are written again.
  if (is_plain && bytes > 0) {
    const OpenFile file(*path, OpenFile::Use::Write);
    if (file.status().inode != content.status().inode)
      throw SqlError(sqlstate::kIoError, "its earlier file has been moved again");
    file.write_at(start, text.substr(0, bytes));
    file.sync();
  }
  return FormerShare{bytes, bytes == text.size() && content.size() > start + bytes};
}

}  // namespace weir
