#include "executor/dataflow/saved_state.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

#include "common/strings.h"

namespace weir {
namespace {

// Calls `visit(group, its rows)` for each group that has rows. `group_of_row` is below kShards.
template <class Visit>
void for_each_group(const Rows& rows, const std::vector<uint8_t>& group_of_row, const Visit& visit) {
  std::array<size_t, kShards + 1> starts{};
  for (const uint8_t group : group_of_row) ++starts[group + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Selection order(rows.count);
  auto next = starts;
  for (RowIndex row = 0; row < rows.count; ++row) order[next[group_of_row[row]]++] = row;
  for (size_t group = 0; group < kShards; ++group) {
    const size_t count = starts[group + 1] - starts[group];
    if (count == 0) continue;
    visit(group, count == rows.count ? rows : rows.gather(std::span(order).subspan(starts[group], count)));
  }
}

void save_table(const OperatorState& op, const StateTable& table, TableSink& out) {
  TableHeader header{op.id, table.role, table.schema, table.version};
  WEIR_ASSERT(op.key_size == 0 || table.key.empty() || table.key.size() == op.key_size);
  if (op.key_size > 0 && !op.keeps_order) header.shard_key.assign(table.key.begin(), table.key.end());
  out.begin(header);
  table.save([&](const Rows& part) {
    // A checkpoint that could not be restored must fail now, while the one before it is still there.
    WEIR_ASSERT(std::ranges::equal(part.columns, table.schema, are_held_alike, &Column::type));
    if (header.shard_key.empty()) return out.write(part);
    for_each_group(part, shards_of(part.pick_columns(table.key)),
                   [&](size_t shard, const Rows& rows) { out.write(rows, static_cast<Shard>(shard)); });
  });
}

SqlError table_error(OperatorId id, std::string_view role, std::string_view fault) {
  const std::string owner = id == kSourceOperator ? "its source" : fmt::format("its operator {}", id);
  return SqlError(sqlstate::kDataCorrupted,
                  "the query's saved state cannot be restored: the table \"{}\" of {} {}", role, owner,
                  fault);
}

std::string listed_types(const std::vector<Type>& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const Type type : types) names.push_back(type.name());
  return "(" + join(names, ", ") + ")";
}

class TableRestorer final : public TableSink {
 public:
  explicit TableRestorer(std::span<const OperatorState> operators) {
    for (const OperatorState& op : operators) {
      for (size_t place = 0; place < op.lanes[0].size(); ++place)
        targets_.emplace(std::pair(op.id, op.lanes[0][place].role), Target{&op, place});
    }
  }

  void begin(const TableHeader& saved) override {
    const auto fail = [&](std::string_view fault) {
      return table_error(saved.operator_id, saved.role, fault);
    };
    const auto found = targets_.find({saved.operator_id, saved.role});
    if (found == targets_.end()) throw fail("is not one that the query has");
    target_ = &found->second;
    target_->is_found = true;
    const StateTable& table = target_->in_lane(0);
    if (saved.version != table.version) {
      throw fail(
          fmt::format("has version {}, and this release reads version {}", saved.version, table.version))
          .with_hint("Start the release that saved it, or a later one.");
    }
    if (!std::ranges::equal(saved.schema, table.schema, are_held_alike)) {
      throw fail(fmt::format("has the columns {}, and the query needs {}", listed_types(saved.schema),
                             listed_types(table.schema)));
    }
    lane_columns_.clear();
    if (!table.key.empty()) {
      for (const size_t place : target_->op->lane_key) lane_columns_.push_back(table.key.at(place));
    }
    shards_tell_lanes_ = std::ranges::equal(saved.shard_key, lane_columns_);
  }

  void write(const Rows& saved, std::optional<Shard> shard) override {
    if (saved.count == 0) return;
    const Rows rows = with_types(saved, target_->in_lane(0).schema);
    const size_t lanes = target_->op->lanes.size();
    const auto restore = [&](size_t lane, const Rows& part) { target_->in_lane(lane).restore(part); };
    if (lanes == 1 || lane_columns_.empty()) {
      for (size_t lane = 0; lane < lanes; ++lane) restore(lane, rows);
    } else if (shard && shards_tell_lanes_) {
      restore(lane_of(*shard, lanes), rows);
    } else {
      std::vector<uint8_t> lane_of_row = shards_of(rows.pick_columns(lane_columns_));
      for (uint8_t& lane : lane_of_row) lane = lane_of(lane, lanes);
      for_each_group(rows, lane_of_row, restore);
    }
  }

  void check_all_were_found() const {
    for (const auto& [name, target] : targets_) {
      if (!target.is_found && !target.in_lane(0).may_be_missing)
        throw table_error(name.first, name.second, "is missing");
    }
  }

 private:
  struct Target {
    const StateTable& in_lane(size_t lane) const { return op->lanes[lane][place]; }

    const OperatorState* op;
    size_t place;
    bool is_found = false;
  };

  std::map<std::pair<OperatorId, std::string>, Target> targets_;

  // The table that was begun last, and how its rows find their lanes.
  Target* target_ = nullptr;
  std::vector<size_t> lane_columns_;
  bool shards_tell_lanes_ = false;
};

}  // namespace

void save_state(std::span<const OperatorState> operators, ByteWriter& out) {
  TableWriter writer(out);
  std::set<std::pair<OperatorId, std::string_view>> names;
  for (const OperatorState& op : operators) {
    for (size_t place = 0; place < op.lanes[0].size(); ++place) {
      const bool is_unique = names.emplace(op.id, op.lanes[0][place].role).second;
      WEIR_ASSERT(is_unique);
      for (const StateTables& lane : op.lanes) save_table(op, lane[place], writer);
    }
  }
  writer.finish();
}

void restore_state(std::span<const OperatorState> operators, ByteReader& in) {
  TableRestorer restorer(operators);
  read_tables(in, restorer);
  restorer.check_all_were_found();
  for (const OperatorState& op : operators) {
    for (const StateTables& lane : op.lanes) {
      for (const StateTable& table : lane) {
        if (table.finish) table.finish();
      }
    }
  }
}

}  // namespace weir
