#pragma once

#include <optional>
#include <vector>

#include "planner/logical/plan.h"

// Which rows of a table or materialized view can matter to a query. It still runs its own filters, so it may
// be given more.
namespace weir::plan {

// A column compared with constants, which are held as its own values are.
struct ColumnTest {
  enum class Kind : uint8_t { In, Above, From, Through, Below };

  size_t ordinal = 0;
  Kind kind = Kind::In;
  ColumnPtr values;  // one, unless it is In; there a NULL stands for itself
};

using ColumnTests = std::vector<ColumnTest>;

// A column that must have one of the values that a column of another input has.
struct JoinedColumn {
  size_t ordinal = 0;
  size_t other_input = 0;
  size_t other_ordinal = 0;
};

// A LIMIT: the first rows that get through some nodes, and any that tie with the last of them.
struct FirstRows {
  struct Order {
    size_t ordinal = 0;
    bool descending = false;
    bool nulls_first = false;
  };

  int64_t count = 0;
  std::vector<Order> order;        // as far as it goes by columns of the scan
  std::vector<const Node*> chain;  // Filters and Projects, from the scan up
};

// What one scan wants.
struct WantedRows {
  std::vector<size_t> ordinals;                  // the scan's
  std::vector<ColumnTests> alternatives = {{}};  // a row must pass all the tests of one of these
  std::vector<JoinedColumn> joined;
  std::optional<FirstRows> first;
};

// For each scan of that input. A continuous query wants the rows that pass its filters, or that fail in them.
std::vector<WantedRows> find_wanted_rows(const Plan& plan, size_t input);

}  // namespace weir::plan
