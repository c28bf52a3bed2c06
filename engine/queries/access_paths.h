#pragma once

#include <optional>
#include <vector>

#include "engine/channels/table_rows.h"
#include "engine/runtime/runtime.h"
#include "planner/physical/wanted_rows.h"

namespace weir {

// Finds the rows of a table or materialized view that a query wants, by its key or by an index. Where neither
// helps, it reads them all. The rows come in the order in which they are stored, whichever way they are
// found.
class AccessPaths {
 public:
  // `contents_of` gives what the query has read of another input, or null if it has yet to.
  AccessPaths(Runtime& runtime, const plan::Plan& plan, size_t input, TimeZone zone,
              const std::function<const Rows*(size_t input)>& contents_of);

  // Whether it would read only some of the rows.
  bool is_selective(const TableRows& rows) const;
  // As a RowPicker.
  Rows read(TableRows& rows, int64_t hidden) const;

 private:
  struct Path;

  std::optional<Path> choose(const TableRows& rows, const plan::ColumnTests& tests,
                             const plan::FirstRows* first) const;
  void follow(const Path& path, TableRows& rows, const plan::WantedRows& wanted, int64_t hidden,
              std::vector<Slot>& slots) const;

  Runtime& runtime_;
  TimeZone zone_;
  std::vector<plan::WantedRows> scans_;
};

}  // namespace weir
