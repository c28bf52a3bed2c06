#include "upgrade/shards/old_shard.h"

#include "common/encoding/tagged.h"
#include "libweir/saved/shard_record.h"
#include "upgrade/fields.h"
#include "upgrade/operators/call_images.h"

namespace weir::format1 {
namespace {

struct OldPartition {
  static auto fields(auto& self) {
    return std::tie(self.name_hash, self.rows, self.newest, self.watermark, self.has_ended);
  }

  uint64_t name_hash = 0;
  uint64_t rows = 0;
  Time newest = kNoTime;
  Time watermark = kNoTime;
  bool has_ended = false;
};

struct OldHeldRow {
  static auto fields(auto& self) {
    return std::tie(self.watermark, self.position, self.feeder, self.time, self.values);
  }

  Time watermark = kNoTime;
  Position position = 0;
  uint32_t feeder = 0;
  Time time = kNoTime;
  Rows values;
};

// The image of the shard's operators follows it.
struct OldShard {
  static auto fields(auto& self) {
    return std::tie(self.task_watermark, self.arrivals, self.progress, self.watermark, self.causes,
                    self.has_ended, self.held);
  }

  Time task_watermark = kNoTime;
  uint64_t arrivals = 0;
  std::vector<std::vector<OldPartition>> progress;
  Time watermark = kNoTime;
  Position causes = 0;
  bool has_ended = false;
  std::vector<OldHeldRow> held;
};

// A first stage sends a saved state for each call, and then the number of rows.
Rows with_converted_states(const plan::Plan& body, Rows row) {
  const std::vector<plan::AggregateCall>* calls = nullptr;
  body.root.any([&](const plan::Node& node) {
    if (const auto* window = node.as<plan::ClosingWindow>()) calls = &window->aggregate->calls;
    return false;
  });
  WEIR_ASSERT(calls && calls->size() + 1 == row.columns.size());
  for (size_t c = 0; c < calls->size(); ++c) {
    if (row.columns[c]->is_null(0)) continue;
    const Value state{TypeId::Bytea,
                      convert_first_stage_state((*calls)[c], row.columns[c]->get(0).as<std::string>())};
    row.columns[c] = share(Column::repeated(state, 1));
  }
  return row;
}

Rows converted_held_row(const plan::Distribution& released, const plan::Distribution& current,
                        OldHeldRow& row) {
  if (row.feeder >= current.body.inputs.size() ||
      released.body.inputs[row.feeder].object->schema() != current.body.inputs[row.feeder].object->schema()) {
    throw SqlError(sqlstate::kNotInPrerequisiteState,
                   "the shard holds back a late row that lacks columns which the query needs")
        .with_hint("Let Weir 0.1 run until all partitions have passed that row, and save the state again.");
  }
  const bool is_first_stage = released.feeders[row.feeder].first_stage_of.has_value();
  return is_first_stage ? with_converted_states(released.body, std::move(row.values)) : std::move(row.values);
}

}  // namespace

std::string convert_shard(const plan::Distribution& released, const plan::Distribution& current,
                          const Surroundings& surroundings, ByteReader& in) {
  auto old = get_fields<OldShard>(in);
  ByteWriter tables;
  Conversion done = convert_state(released, current, surroundings, in, tables);
  if (done.failure)
    throw std::move(*done.failure)
        .with_hint("Start the job without its saved state, and let it read its input again.");
  in.require(in.at_end());

  embedded::ShardRecord record{.task_watermark = old.task_watermark,
                               .arrivals = old.arrivals,
                               .watermark = old.watermark,
                               .causes = old.causes,
                               .has_ended = old.has_ended,
                               .owed = {std::move(done.corrections), std::move(done.copies)}};
  for (const std::vector<OldPartition>& stream : old.progress) {
    std::vector<embedded::PartitionProgress>& partitions = record.progress.emplace_back();
    for (const auto& [name_hash, rows, newest, watermark, has_ended] : stream)
      partitions.push_back({name_hash, rows, newest, watermark, has_ended});
  }
  for (OldHeldRow& row : old.held) {
    in.require(row.feeder < released.feeders.size() && row.values.count == 1);
    record.held.push_back(
        {row.watermark, row.position, row.feeder, row.time, converted_held_row(released, current, row)});
  }
  return encoded(record) + tables.bytes();
}

}  // namespace weir::format1
