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
  static ObjectInfo stream_info();

  using Counts = std::map<QueryId, uint64_t>;

  // A stored query rejects the same rows again when the log is replayed, so it numbers them, from 1, and
  // repeats are dropped.
  struct Origin {
    QueryId query;
    uint64_t number;
  };

  // A row that a query has left out, which counts its own.
  void add(const std::string& query, RejectReason reason, std::string_view detail, std::string_view raw,
           Origin origin);
  // An object's bad input, or a row that its destination has refused.
  void add(const RelationInfo& object, RejectReason reason, std::string_view detail, std::string_view raw);
  bool empty() const { return rows_.empty(); }
  // Removes the waiting rows, and returns them with each query's count after them.
  std::pair<Rows, Counts> take();
  // How many of the latter each object has had, for the caller to take away.
  std::map<ObjectId, int64_t>& error_counts() { return error_counts_; }
  // It is shown like a rejected row, but is none.
  void add_note(const std::string& object, std::string_view detail);

  // Notes how many of each query's rows weir.rejected holds already, so that they are not added again.
  void note_logged(const Counts& counts);
  const Counts& logged() const { return logged_; }

 private:
  bool is_logged(Origin origin) const;

  std::vector<std::pair<Origin, std::vector<Value>>> rows_;
  Counts logged_;
  std::map<ObjectId, int64_t> error_counts_;
};

// Says why a late row was left out. `time` is the type of its query's times.
std::string lateness_text(const LateRow& late, Type time, const TimeZone& zone);
// A row's first `columns` values, as a line of CSV.
std::string row_text(const Rows& rows, size_t row, const TimeZone& zone, size_t columns = SIZE_MAX);

}  // namespace weir
