#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/columns/rows.h"
#include "common/columns/timeline.h"
#include "common/time/time_zone.h"
#include "executor/operators/query_host.h"
#include "planner/catalog/catalog.h"

namespace weir {

enum class RejectReason : uint8_t { Late, Malformed, Future, Error };

// Rows that were left out, on their way to the stream weir.rejected.
class Rejections {
 public:
  static constexpr std::string_view kStreamName = "weir.rejected";
  static ObjectInfo stream_info();

  // By Definition::planned_at.
  using Counts = std::map<Position, uint64_t>;

  // A stored query rejects the same rows again when the log is replayed, so it numbers them, from 1, and
  // repeats are dropped.
  struct Origin {
    Position query;
    uint64_t number;
  };

  void add(const std::string& object, RejectReason reason, std::string_view detail, std::string_view raw,
           Origin origin = {});
  bool empty() const { return rows_.empty(); }
  // Removes the waiting rows, and returns them with each query's count after them.
  std::pair<Rows, Counts> take();
  // For each object, how many input rows were bad or were refused by its destination. The caller clears the
  // counts. A query's failed rows are not among them, since the query counts those.
  std::map<std::string, int64_t>& error_counts() { return error_counts_; }
  // Adds a message to weir.rejected that is not about a row, and is not counted as one.
  void add_note(const std::string& object, std::string_view detail);

  // Notes how many of each query's rows weir.rejected holds already, so that they are not added again.
  void note_logged(const Counts& counts);
  const Counts& logged() const { return logged_; }

 private:
  void append(const std::string& object, RejectReason reason, std::string_view detail, std::string_view raw,
              Origin origin);
  bool is_logged(Origin origin) const;

  std::vector<std::pair<Origin, std::vector<Value>>> rows_;
  Counts logged_;
  std::map<std::string, int64_t> error_counts_;
};

// Says why a late row was left out. `time` is the type of its query's times.
std::string lateness_text(const LateRow& late, Type time, const TimeZone& zone);
// A row's first `columns` values, as a line of CSV.
std::string row_text(const Rows& rows, size_t row, const TimeZone& zone, size_t columns = SIZE_MAX);

}  // namespace weir
