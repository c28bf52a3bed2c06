#include "connectors/file/copy_verdict.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "connectors/file/rotated_names.h"

namespace weir {
namespace {

bool repeats_a_line(std::string_view text) {
  std::set<std::string_view> lines;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    const std::string_view line = text.substr(0, end);
    if (!line.empty() && line != "\r" && !lines.insert(line).second) return true;
  }
  return false;
}

}  // namespace

int64_t truncation_delay(uint64_t copied_bytes) {
  constexpr std::chrono::nanoseconds kLeast = std::chrono::seconds(10);
  constexpr int64_t kNanosPerByte = 100;
  return kLeast.count() + static_cast<int64_t>(copied_bytes) * kNanosPerByte;
}

CopyVerdict judge_copy(const ListedFile& copy, uint64_t copied_bytes, const FileStatus& log,
                       std::string_view log_head, std::optional<bool> truncates) {
  if (truncates == false) return CopyVerdict::Kept;
  const int64_t made_at = std::max(copy.status.changed_at, copy.status.born_at);
  if (std::abs(file_time_now() - made_at) < truncation_delay(copied_bytes)) return CopyVerdict::TooEarly;
  // An archive is made after the truncation, and is given the time of the log or of its plain copy.
  const bool is_packed_copy = is_archive(copy.name);
  const int64_t copied_at = is_packed_copy ? copy.status.changed_at : made_at;
  if (log.changed_at < copied_at ||
      (is_packed_copy && log.changed_at == copied_at && log.size == copied_bytes))
    return CopyVerdict::Kept;
  const bool is_rewritten = log.size == copied_bytes && log.changed_at > copied_at;
  if (is_rewritten || truncates) return CopyVerdict::Truncated;
  // Lines that differ from each other, as by a time or a number, do not all come again.
  return repeats_a_line(log_head) ? CopyVerdict::Unknown : CopyVerdict::Kept;
}

}  // namespace weir
