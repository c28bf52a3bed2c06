#pragma once

#include <optional>
#include <vector>

#include "planner/binder/binder.h"

// A plan's rows have no order, so whatever needs one reads it from columns. These functions find the order
// that a bound node's rows should have, and add its columns to that node and to those below it.
namespace weir {

// The ORDER BY of the view or subquery from which the rows come, through anything that only filters or
// projects them. Empty if there is none.
std::vector<plan::SortKey> carry_declared_order(plan::Node& rows);

// What an aggregate needs of the order in which it gets its rows.
enum class OrderNeed : uint8_t {
  OfTaking,     // the order in which the query takes them
  OfEventTime,  // by their event times, and then by arrival
};

// A row's place in that order, for an aggregate to sort by. Rows that tie stay in the order in which they
// come.
struct RowStamp {
  plan::Expr time;
  plan::Expr position;
};

// Nothing if the rows of each group enter and leave in that order anyway, or come from no stream.
std::optional<RowStamp> carry_stamp(Binder& binder, plan::Node& rows,
                                    const std::vector<plan::Expr>& group_keys, OrderNeed need);

// Bytes that sort as rows do by these keys.
plan::Expr sort_key_for(ExpressionBuilder& build, const plan::Node& rows,
                        const std::vector<plan::SortKey>& order);

}  // namespace weir
