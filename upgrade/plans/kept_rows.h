#pragma once

#include <optional>
#include <set>

#include "executor/functions/kernel.h"
#include "upgrade/plans/column_origins.h"

namespace weir::format1 {

// Gives the rows that an operator of the released plan kept the columns that the current plan's operator
// needs.
class KeptRows {
 public:
  // `current` is the root of the current plan.
  KeptRows(const plan::Node& current, const ColumnOrigins& origins, const FunctionContext& functions)
      : current_(current), origins_(origins), functions_(functions) {}

  // Replaces the first columns, which are those of `old`, with those of `node`, and drops the rows that fail
  // one of `new_tests`. Nothing if the rows do not have what it takes.
  std::optional<Rows> convert(const Rows& rows, const plan::Node& node, const plan::Node& old,
                              const std::set<Origin>& new_tests) const;

 private:
  struct Known {
    Origins origins;
    Rows rows;
  };

  std::optional<ColumnPtr> evaluate(Origin origin, Type type, const Known& known, RowErrors& errors) const;
  std::optional<Selection> rows_that_pass(Origin test, const Known& known) const;
  std::optional<Origins> only_tests_of(Origin column, const plan::Node& old) const;
  std::optional<ColumnPtr> stand_in(Origin column, Type type, const plan::Node& old, Known known) const;

  const plan::Node& current_;
  const ColumnOrigins& origins_;
  const FunctionContext& functions_;
};

}  // namespace weir::format1
