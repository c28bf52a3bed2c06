#include "libweir/stream_reader.h"

#include <algorithm>

namespace weir::embedded {
namespace {

// As on a server, a file's values are checked only if the query needs them, and a live stream's always.
std::vector<size_t> ordinals_to_convert(const Job::Stream& stream) {
  const ObjectInfo& info = *stream.source->info;
  std::vector<size_t> ordinals = target_ordinals(info, {});
  if (stream.source->connection.connector != "file") return ordinals;
  std::erase_if(ordinals, [&](size_t ordinal) {
    return ordinal != info.time_column && std::ranges::count(stream.ordinals, ordinal) == 0;
  });
  return ordinals;
}

}  // namespace

StreamReader::StreamReader(const Job::Stream& stream, int64_t file_time)
    : stream_(stream),
      source_(*stream.source),
      file_time_(file_time),
      ordinals_(ordinals_to_convert(stream)),
      part_(source_.completion, ordinals_),
      intake_(source_, part_.completion, ordinals_, {source_.info->zone}) {
  if (source_.has_messages()) messages_.emplace(source_.recipe);
}

std::vector<TimedRows> StreamReader::read(const FilePart& part, int64_t now, OutputQueue& outputs) {
  if (messages_) {
    throw SqlError(sqlstate::kWrongObjectType, "stream \"{}\" takes messages", source_.info->name)
        .with_hint("Use weir_task_push_messages.");
  }
  std::vector<TimedRows> batches;
  for (Decoded& decoded : source_.decode(part, part_.needed))
    batches.push_back(admit(std::move(decoded), now, outputs));
  return batches;
}

TimedRows StreamReader::read(std::span<const Envelope> messages, int64_t now, OutputQueue& outputs) {
  if (!messages_) {
    throw SqlError(sqlstate::kWrongObjectType, "stream \"{}\" takes no messages", source_.info->name)
        .with_hint("Give it connector = 'kafka', or use weir_task_push.");
  }
  return admit(messages_->decode(messages, messages[0].partition + 1), now, outputs);
}

Time StreamReader::first_watermark(FilePart part) {
  constexpr size_t kNearBytes = 4096;
  const ObjectInfo& info = *source_.info;
  if (!info.time_column) return kNoTime;
  const size_t place = std::ranges::find(ordinals_, *info.time_column) - ordinals_.begin();
  // A head is short, and may start with lines that are no rows.
  if (!part.head.empty())
    part.data = part.data.substr(0, source_.whole_rows_of(part.data.substr(0, kNearBytes)).bytes);
  for (Decoded& decoded : source_.decode(part, part_.needed)) {
    const Rows rows = intake_.screen(std::move(decoded), file_time_).rows;
    if (rows.count == 0) continue;
    const Time time = rows.columns[place]->values<Time>()[0];
    const bool is_ahead = info.time.type.is_timestamp() && time > file_time_;
    return is_ahead ? kNoTime : saturating_add(time, -info.watermark_delay);
  }
  return kNoTime;
}

TimedRows StreamReader::admit(Decoded decoded, int64_t now, OutputQueue& outputs) {
  const ObjectInfo& info = *source_.info;
  const Screened screened = intake_.screen(std::move(decoded), now);
  Rows rows = source_.good_rows_of(screened);
  for (const Refusal& refusal : screened.refusals) outputs.add_refusal(info.name, refusal);

  // arrival_time is the last column, and the only one that is not decoded.
  const size_t arrival_time = info.columns.size() - 1;
  const size_t time = info.time_column.value_or(arrival_time);
  if (time == arrival_time || std::ranges::count(stream_.ordinals, arrival_time) > 0)
    rows = with_arrival_time(std::move(rows), source_.connection.connector == "file" ? file_time_ : now);
  const auto column = [&](size_t ordinal) {
    return rows.columns[std::ranges::find(ordinals_, ordinal) - ordinals_.begin()];
  };
  TimedRows admitted{{.count = rows.count}, column(time)};
  std::ranges::transform(stream_.ordinals, std::back_inserter(admitted.rows.columns), column);
  return admitted;
}

}  // namespace weir::embedded
