#include "upgrade/operators/window_assigners.h"

#include <ranges>

namespace weir::format1 {
namespace {

// The highest byte of the last id that was given held the lane's number.
void convert_window_ids(const OperatorImage& image) {
  image.begin("window ids", {TypeId::BigInt});
  image.out.write(row_of_integers({image.in.get<int64_t>() & ((int64_t{1} << 56) - 1)}));
}

}  // namespace

AssignerImage::AssignerImage(const OperatorImage& image) {
  const plan::ClosingWindow& window = *image.node().as<plan::ClosingWindow>();
  expect_synopsis(image.in, "open windows");
  slot_end_ = SlotPoolImage(image.in).end;
  if (window.kind == plan::ClosingWindow::Kind::Time) {
    convert_time_windows(image);
    return;
  }
  const plan::Columns& input = image.node().input().columns;
  partition_types_ = plan::types_at(input, plan::indexes_of(input, window.partition));
  partitions_.emplace(image.in);
  window.kind == plan::ClosingWindow::Kind::Session ? convert_sessions(image) : convert_count_windows(image);
  convert_window_ids(image);
}

Rows AssignerImage::names_of(std::span<const Slot> windows) const {
  std::vector<Slot> partitions;
  for (const Slot window : windows) partitions.push_back(at(names_, window).partition);
  return followed_by(
      partitions_ ? partitions_->read(partitions, partition_types_) : Rows{.count = windows.size()},
      {column_of_each(windows, [&](Slot window) { return names_[window].number; })});
}

void AssignerImage::set_name(Slot window, Name name) {
  require(window < slot_end_);
  if (window >= names_.size()) names_.resize(window + 1);
  names_[window] = name;
}

NamedGroups AssignerImage::named_windows() const {
  return {name_types(), {}, [this](std::span<const Slot> windows) { return names_of(windows); }};
}

void AssignerImage::convert_time_windows(const OperatorImage& image) {
  const auto [mark, start, end] = image.in.get<BoundsImage>();
  image.begin("next to fill", {TypeId::BigInt, TypeId::BigInt, TypeId::BigInt});
  if (end != kNoTime) image.out.write(row_of_integers({mark, start, end}));

  const NamedGroups names = named_windows();
  GroupTableWriter table(image, "windows", names, {TypeId::BigInt, TypeId::Boolean});
  for (const bool is_closed : {false, true}) {
    // The slot stood in place of the id.
    for (const BoundsImage& window : image.in.get_vector<BoundsImage>()) {
      set_name(window.id, {.number = window.start});
      table.add(window.end, is_closed);
      table.assign_to(window.id);
    }
  }
  table.flush();
}

void AssignerImage::convert_sessions(const OperatorImage& image) {
  struct Session {
    BoundsImage bounds;
    Slot partition;
    Slot older;
    Slot newer;
    uint32_t is_closed;
  };
  const auto newest = image.in.get_vector<Slot>();
  const auto sessions = image.in.get_vector<Session>();
  const DueQueueImage implied_by_the_sessions(image.in);

  const NamedGroups names = named_windows();
  GroupTableWriter table(image, "sessions", names, {TypeId::BigInt, TypeId::BigInt, TypeId::Boolean});
  for (const Slot partition : partitions_->slots()) {
    const std::vector<Slot> slots = linked_slots(at(newest, partition), sessions.size(),
                                                 [&](Slot slot) { return at(sessions, slot).older; });
    for (const Slot slot : std::views::reverse(slots)) {
      const Session& session = sessions[slot];
      set_name(slot, {partition, session.bounds.id});
      table.add(session.bounds.start, session.bounds.end, session.is_closed != 0);
      table.assign_to(slot);
    }
  }
  table.flush();
}

void AssignerImage::convert_count_windows(const OperatorImage& image) {
  struct Partition {
    int64_t rows;
    int64_t open;
    Slot oldest;
    Slot newest;
  };
  struct Window {
    Time start;
    Slot newer;
    uint32_t padding;
  };
  const auto partitions = image.in.get_vector<Partition>();
  const auto windows = image.in.get_vector<Window>();

  image.begin("partitions", name_types());
  in_parts(partitions_->slots(), [&](std::span<const Slot> part) {
    image.out.write(
        followed_by(partitions_->read(part, partition_types_),
                    {column_of_each(part, [&](Slot slot) { return at(partitions, slot).rows; })}));
  });
  const NamedGroups names = named_windows();
  GroupTableWriter table(image, "windows", names, {TypeId::BigInt});
  for (const Slot partition : partitions_->slots()) {
    int64_t number = 0;
    for (const Slot slot : linked_slots(partitions[partition].oldest, windows.size(),
                                        [&](Slot window) { return at(windows, window).newer; })) {
      set_name(slot, {partition, number++});
      table.add(windows[slot].start);
      table.assign_to(slot);
    }
  }
  table.flush();
}

}  // namespace weir::format1
