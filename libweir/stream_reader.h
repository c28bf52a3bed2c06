#pragma once

#include <optional>
#include <span>
#include <vector>

#include "libweir/output_queue.h"

namespace weir::embedded {

// Good rows of a stream, with the columns that the query needs.
struct TimedRows {
  Rows rows;
  ColumnPtr times;
};

// Turns one stream's bytes into rows. It keeps nothing from one call to the next.
class StreamReader {
 public:
  StreamReader(const Job::Stream& stream, int64_t file_time);

  // If the stream ignores bad rows, `read` reports them as output. Otherwise it throws for the first.
  std::vector<TimedRows> read(const FilePart& part, int64_t now, OutputQueue& outputs);
  TimedRows read(std::span<const Envelope> messages, int64_t now, OutputQueue& outputs);
  // The watermark that the part's first good row sets. kNoTime if there is none near the start, or it is
  // ahead of the clock.
  Time first_watermark(FilePart part);

 private:
  TimedRows admit(Decoded decoded, int64_t now, OutputQueue& outputs);

  const Job::Stream& stream_;
  const Source& source_;
  int64_t file_time_;
  std::vector<size_t> ordinals_;  // of the columns that are decoded
  PartialCompletion part_;
  Intake intake_;
  std::optional<MessageRows> messages_;
};

}  // namespace weir::embedded
