#pragma once

#include <optional>
#include <span>
#include <vector>

#include "upgrade/operators/accumulators.h"

namespace weir::format1 {

struct BoundsImage {
  int64_t id;
  Time start;
  Time end;
};

// The image of what decided which closing windows there were. Making it reads the image, and writes today's
// tables for it.
class AssignerImage {
 public:
  explicit AssignerImage(const OperatorImage& image);

  // A window is named by the keys of its partition, unless it is a time window, and by a number.
  std::vector<Type> name_types() const { return followed_by(partition_types_, {TypeId::BigInt}); }
  Rows names_of(std::span<const Slot> windows) const;

 private:
  struct Name {
    Slot partition = kNoSlot;
    int64_t number = 0;
  };

  void convert_time_windows(const OperatorImage& image);
  void convert_sessions(const OperatorImage& image);
  void convert_count_windows(const OperatorImage& image);
  void set_name(Slot window, Name name);
  NamedGroups named_windows() const;

  size_t slot_end_;
  std::vector<Type> partition_types_;
  std::optional<KeyTableImage> partitions_;
  std::vector<Name> names_;  // for each window's slot
};

}  // namespace weir::format1
