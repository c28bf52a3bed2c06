#pragma once

#include <string>
#include <vector>

#include "common/rows.h"
#include "common/time_zone.h"
#include "planner/catalog.h"

namespace weir {

enum class RejectReason : uint8_t { Late, Malformed, Future, Error };

// Rows that were left out, on their way to the stream weir.rejected.
class Rejections {
 public:
  static constexpr std::string_view kStreamName = "weir.rejected";
  static ObjectInfo stream_info();

  void add(const std::string& object, RejectReason reason, std::string_view detail, std::string_view raw);
  bool empty() const { return rows_.empty(); }
  Rows take();

 private:
  std::vector<std::vector<Value>> rows_;
};

// A row's first `columns` values, as a line of CSV.
std::string row_text(const Rows& rows, size_t row, const TimeZone& zone, size_t columns = SIZE_MAX);

}  // namespace weir
