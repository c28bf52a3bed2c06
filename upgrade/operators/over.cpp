// Decodes the state of window functions and of Top-N.

#include <algorithm>
#include <unordered_map>

#include "upgrade/operators/accumulators.h"
#include "upgrade/operators/decoders.h"

namespace weir::format1 {
namespace {

// The columns that the frames stored: those that the calls read, in the input's order.
plan::Columns framed_columns(const plan::Node& node) {
  plan::Columns columns;
  for (const plan::Column& column : node.input().columns) {
    const auto reads_it = [&](const plan::OverCall& over) {
      return over.call.filter == column.id || std::ranges::count(over.call.args, column.id) > 0;
    };
    if (std::ranges::any_of(node.as<plan::Over>()->calls, reads_it)) columns.push_back(column);
  }
  return columns;
}

// Each partition's frame over a stream, with its rows.
class FramesImage {
 public:
  explicit FramesImage(const OperatorImage& image)
      : image_(image),
        key_types_(plan::types_at(image.node().input().columns,
                                  plan::indexes_of(image.node().input().columns, over().partition))),
        stored_(framed_columns(image.node())),
        keys_(image.in),
        partitions_(read_partitions()),
        rows_(image.in, plan::types_of(stored_)),
        times_(image.in.get_vector<Time>()) {
    times_.resize(rows_.pool.end);
    read_departures();
    const SlotPoolImage groups(image.in);  // says only which groups the partitions do not have
  }

  void write_partitions() const {
    std::vector<Type> schema = key_types_;
    schema.insert(schema.end(), 5, TypeId::BigInt);
    image_.begin("partitions", schema);
    in_parts(keys_.slots(), [&](std::span<const Slot> keys) {
      const auto column = [&](auto field) {
        return column_of_each(keys, [&](Slot key) { return partitions_[key].frame.*field; });
      };
      image_.out.write(
          followed_by(keys_.read(keys, key_types_),
                      {column(&Frame::row_number), column(&Frame::rank), column(&Frame::dense_rank),
                       column(&Frame::latest), column(&Frame::held)}));
    });
  }

  void write_rows() const {
    std::vector<Slot> rows;
    std::vector<Slot> key_of_each;
    for (const Slot key : keys_.slots()) {
      std::ranges::copy(partitions_[key].rows, std::back_inserter(rows));
      key_of_each.resize(rows.size(), key);
    }
    std::vector<Type> schema = key_types_;
    for (const plan::Column& column : stored_) schema.push_back(column.type);
    image_.begin("rows", followed_by(schema, {TypeId::BigInt}));
    in_parts(rows, [&](std::span<const Slot> part) {
      const std::span keys = std::span(key_of_each).subspan(part.data() - rows.data(), part.size());
      image_.out.write(followed_by(side_by_side(keys_.read(keys, key_types_), rows_.read(part)),
                                   {column_of_each(part, [&](Slot row) { return at(times_, row); })}));
    });
  }

  // Their image follows that of the frames.
  void convert_accumulators() const {
    std::vector<plan::AggregateCall> calls;
    for (const plan::OverCall& call : over().calls) {
      if (call.kind == plan::OverCall::Kind::Aggregate) calls.push_back(call.call);
    }
    std::unordered_map<Slot, Slot> key_of_group;
    NamedGroups names{.types = key_types_};
    for (const Slot key : keys_.slots())
      key_of_group[names.groups.emplace_back(partitions_[key].frame.group)] = key;
    names.keys_of = [&](std::span<const Slot> groups) {
      std::vector<Slot> keys(groups.size());
      std::ranges::transform(groups, keys.begin(), [&](Slot group) { return key_of_group.at(group); });
      return keys_.read(keys, key_types_);
    };
    AccumulatorsImage(image_.in, calls, stored_,
                      over().start.distance ? Retraction::OldestFirst : Retraction::None)
        .write_tables(image_, names);
  }

 private:
  struct Frame {
    int64_t row_number;
    int64_t rank;
    int64_t dense_rank;
    Time latest;
    uint32_t first;  // the partition's slots before this one had left
    uint32_t held;
    Slot group;
    uint32_t padding;
  };

  struct Partition {
    Frame frame;
    std::vector<Slot> rows;
  };

  const plan::Over& over() const { return *image_.node().as<plan::Over>(); }

  std::vector<Partition> read_partitions() const {
    std::vector<Partition> partitions(keys_.slot_end());
    for (auto& [frame, rows] : partitions) {
      frame = image_.in.get<Frame>();
      rows = image_.in.get_vector<Slot>();
      require(frame.first <= rows.size());
      rows.erase(rows.begin(), rows.begin() + frame.first);
    }
    return partitions;
  }

  // In a RANGE frame with a start, one queue had the time and the partition of every row, oldest first.
  void read_departures() {
    struct Departure {
      Time time;
      uint64_t key;
    };
    std::vector<size_t> seen(partitions_.size());
    for (const auto [time, key] : image_.in.get_vector<Departure>()) {
      const std::vector<Slot>& rows = at(partitions_, key).rows;
      const Slot row = at(rows, seen[key]++);
      require(row < times_.size());
      times_[row] = time;
    }
  }

  const OperatorImage& image_;
  std::vector<Type> key_types_;
  plan::Columns stored_;
  // In the order of the image.
  KeyTableImage keys_;
  std::vector<Partition> partitions_;
  RowPoolImage rows_;
  std::vector<Time> times_;
};

}  // namespace

void convert_sorted_partitions(const OperatorImage& image) {
  expect_synopsis(image.in, image.node().as<plan::TopN>() ? "ranking" : "rows by partition");
  const std::vector<Type> types = plan::types_of(image.node().input().columns);
  image.begin("rows", types);
  image.out.write(read_rows(image.in, types));
}

void convert_stream_over(const OperatorImage& image) {
  expect_synopsis(image.in, "frames");
  const FramesImage frames(image);
  frames.write_partitions();
  frames.write_rows();
  frames.convert_accumulators();
}

}  // namespace weir::format1
