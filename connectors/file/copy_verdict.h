#pragma once

#include <optional>
#include <string_view>

#include "connectors/file/listed_file.h"

// A log that starts with the bytes of its copy has either stayed whole, as under logrotate's `copy`, or has
// been truncated and has got the same lines again, as it can under `copytruncate`.
namespace weir {

enum class CopyVerdict : uint8_t {
  TooEarly,  // the truncation may be still to come
  Kept,
  Truncated,
  Unknown,
};

// How long logrotate may take, in nanoseconds, to sync a copy of that size before it truncates the log.
int64_t truncation_delay(uint64_t copied_bytes);

// `log_head` is how the log starts, and `truncates` is the option copytruncate.
CopyVerdict judge_copy(const ListedFile& copy, uint64_t copied_bytes, const FileStatus& log,
                       std::string_view log_head, std::optional<bool> truncates);

}  // namespace weir
