#pragma once

#include <optional>

#include "engine/statements/row_stream.h"

namespace weir {

struct SubscriptionRange {
  bool from_start = false;
  std::optional<StepNumber> after;
  bool until_now = false;
};

// SELECT * FROM name [alias] [WHERE ...]
ast::QueryPtr all_rows_of(const ast::ObjectName& name, const ast::Name& alias = {},
                          ast::ExprPtr where = nullptr);

// The columns of a subscription to a result with these.
Schema subscription_columns(const Schema& result, const TimeDomain& time);

// Follows an object that has caught up with the session's writes. It never holds the object back: when its
// buffer is full it reads from the object's history, and fails if that no longer has its next step.
// It keeps the columns that are `known` now.
RowStreamPtr subscribe_to_object(SessionState& session, ObjectPtr object,
                                 std::shared_ptr<const ObjectInfo> known, const SubscriptionRange& range);

// Runs a continuous query of its own, at the pace of its reader.
RowStreamPtr subscribe_to_query(Execution& execution, plan::Plan plan, const SubscriptionRange& range);

}  // namespace weir
