#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/columns/timeline.h"
#include "common/memory.h"

namespace weir::embedded {

// Where a row stands in the order in which an ordered query takes its rows.
struct RowOrder {
  auto operator<=>(const RowOrder&) const = default;

  Time time;
  Position position;
};

// Sorts the rows, and leaves only the first of each time.
void keep_first_of_each_time(std::vector<RowOrder>& rows);
// Rows that are sorted take a few bytes each.
std::string pack_row_orders(std::span<const RowOrder> rows);
std::vector<RowOrder> unpack_row_orders(std::string_view bytes);

// Finds the first row of each time, among rows that come in any order.
class FirstRows {
 public:
  explicit FirstRows(MemoryAccount& memory) : charge_(memory) {}

  void add(std::vector<RowOrder> rows);
  // The first row of each time up to the watermark, in order. They last until the next call.
  std::span<const RowOrder> up_to(Time watermark);
  // Drops those that `up_to` has given, unless more rows of their time can come.
  void forget_before(Time watermark);

  const std::string& save();
  void restore(std::string_view saved) { add(unpack_row_orders(saved)); }

 private:
  // The rows of one call of `add` that the watermark has not reached, latest first.
  using Run = std::vector<RowOrder>;

  std::multimap<Time, Run> runs_;  // by their earliest time
  size_t run_bytes_ = 0;
  std::vector<RowOrder> reached_;
  std::optional<std::string> saved_;  // kept, since each of a task's shards saves the same
  MemoryCharge charge_;
};

}  // namespace weir::embedded
