#include "upgrade/folder/old_log.h"

#include <algorithm>

#include "storage/records.h"

namespace weir::format1 {
namespace {

FileName old_log_file(uint64_t number) { return {FileKind::Log, number}; }

template <size_t kKind = 0, class... Bodies>
void read_body(size_t kind, ByteReader& in, std::variant<Bodies...>& body) {
  if constexpr (kKind + 1 < sizeof...(Bodies)) {
    if (kind != kKind) return read_body<kKind + 1>(kind, in, body);
  }
  in.require(kind == kKind);
  read_fields(in, body.template emplace<kKind>());
}

Entry read_entry(ByteReader& in) {
  Entry entry{in.get<Position>(), in.get<int64_t>()};
  read_body(in.get<uint8_t>(), in, entry.body);
  return entry;
}

// Each row of a stream takes a position.
size_t positions_of(const Entry& entry) {
  if (const auto* rows = std::get_if<StreamRows>(&entry.body)) return rows->rows.count;
  if (const auto* rows = std::get_if<PartitionedRows>(&entry.body)) return rows->rows.count;
  return 1;
}

}  // namespace

SqlError missing_file(const DataFolder& folder, FileName name) {
  return SqlError(sqlstate::kDataCorrupted, "\"{}\" is missing", folder.path_of(name))
      .with_hint("Start from a backup. See \"Damaged files\" in docs/operating.md.");
}

OldLog::OldLog(const DataFolder& folder, uint64_t first_file) : folder_(folder) {
  const std::vector<uint64_t> numbers = folder.numbers_of(FileKind::Log);
  if (numbers.empty() && first_file == 1) return;  // the first start was cut short
  for (uint64_t number = first_file;; ++number) {
    if (!std::ranges::binary_search(numbers, number)) throw missing_file(folder, old_log_file(number));
    if (!measure(number)) break;
  }
  survey();
}

bool OldLog::measure(uint64_t number) {
  RecordReader reader(folder_, old_log_file(number));
  uint64_t& whole = ends_[number] = kFileHeaderBytes;
  uint64_t next = whole;
  while (const std::optional<RecordReader::Frame> frame = reader.frame_at(next)) {
    if (frame->kind == FrameKind::End) return true;
    next = frame->end;
    if (frame->kind != FrameKind::Part) whole = next;
  }
  // The next file is made before this one is ended, so an empty one may be there.
  const auto is_used = [&](uint64_t other) {
    return other > number && folder_.files().open(old_log_file(other).text())->size() > kFileHeaderBytes;
  };
  if (reader.has_seal_after(next) || std::ranges::any_of(folder_.numbers_of(FileKind::Log), is_used))
    throw reader.damage_at(next);
  if (!reader.is_blank_from(whole)) {
    folder_.report(fmt::format("\"{}\" has a torn tail, which is cut off at offset {}",
                               folder_.path_of(old_log_file(number)), whole));
  }
  return false;
}

void OldLog::survey() {
  Position begun_at = 0;
  Position planned_at = 0;
  for_each([&](const Entry& entry) {
    last_position_ = std::max(last_position_, entry.position + positions_of(entry) - 1);
    if (const auto* decision = std::get_if<Shed>(&entry.body)) {
      decisions_[decision->planned_at].push_back(*decision);
    } else if (const auto* begin = std::get_if<BeginQuery>(&entry.body)) {
      begun_at = entry.position;
      planned_at = begin->definition.planned_at;
    } else if (const auto* finish = std::get_if<FinishQuery>(&entry.body)) {
      if (finish->outcome == FinishQuery::Outcome::Abandoned) return;
      outcomes_[begun_at] = finish->outcome;
      created_.insert(planned_at);
    }
  });
}

void OldLog::for_each(const std::function<void(Entry)>& visit) const {
  const GetBytes read_group = [&](ByteReader& in) {
    while (!in.at_end()) visit(read_entry(in));
  };
  for (const auto& [number, end] : ends_) {
    RecordReader reader(folder_, old_log_file(number));
    for (uint64_t offset = kFileHeaderBytes; offset < end;) {
      const std::optional<RecordReader::Frame> frame = reader.frame_at(offset);
      offset = frame && frame->kind == FrameKind::Seal ? frame->end : reader.read(offset, read_group);
    }
  }
}

FinishQuery::Outcome OldLog::outcome_of(Position begun_at) const {
  const auto found = outcomes_.find(begun_at);
  return found == outcomes_.end() ? FinishQuery::Outcome::Abandoned : found->second;
}

std::span<const Shed> OldLog::decisions_of(Position planned_at) const {
  const auto found = decisions_.find(planned_at);
  return found == decisions_.end() ? std::span<const Shed>() : found->second;
}

}  // namespace weir::format1
