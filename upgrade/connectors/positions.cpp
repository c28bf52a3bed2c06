#include "upgrade/connectors/positions.h"

#include <chrono>

// Only structs are taken from the connectors, so that libweir does not come to link their libraries.
#include "common/encoding/tagged.h"
#include "connectors/file/file_sink.h"
#include "connectors/file/follow_position.h"
#include "connectors/kafka/positions.h"

namespace weir::upgrade {
namespace {

// Format 1 has only the cursors, so other rotated files that are there by now count as read.
FollowPosition read_follow_position(ByteReader& in) {
  const int64_t now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  FollowPosition position{.places = {.others_since = now, .archives_since = now}};
  position.files.resize(in.get_count());
  for (auto& [cursor, lineage] : position.files) {
    for (uint64_t* field :
         {&cursor.inode, &cursor.offset, &cursor.lines, &cursor.head_hash, &cursor.tail_hash, &cursor.size})
      *field = in.get<uint64_t>();
    cursor.is_current = in.get<bool>();
  }
  return position;
}

// Format 1 has only the offsets, so a table may have been behind for any time.
kafka::SourcePosition read_kafka_position(ByteReader& in) {
  kafka::SourcePosition position{.compaction = kafka::CompactionState{.complete_at_millis = 0}};
  position.offsets.resize(in.get_count());
  for (int64_t& offset : position.offsets) offset = in.get<int64_t>();
  return position;
}

}  // namespace

std::string source_position(std::string_view connector, std::string_view old_position) {
  if (old_position.empty()) return "";
  ByteReader in(old_position);
  in.require(connector == "kafka" || connector == "file");
  std::string position =
      connector == "kafka" ? encoded(read_kafka_position(in)) : encoded(read_follow_position(in));
  in.require(in.at_end());
  return position;
}

std::string sink_mark(std::string_view connector, std::string_view old_mark, int64_t step) {
  if (connector == "kafka")
    return encoded(kafka::SinkMark{.normalizes_keys = false, .has_written = step > 0});
  if (old_mark.empty()) return "";
  ByteReader in(old_mark);
  const FileSinkMark mark{.inode = in.get<uint64_t>(), .end = in.get<uint64_t>()};
  in.require(connector == "file" && in.at_end());
  return encoded(mark);
}

}  // namespace weir::upgrade
