// generate_series(start, stop [, step])

#include <algorithm>

#include "common/time/datetime.h"
#include "common/types/decimal.h"
#include "executor/functions/expander.h"
#include "executor/functions/registry.h"

namespace weir {
namespace {

using namespace type_ids;

// A stepper is made from a row of arguments. Its `after` gives nothing, or throws, past the type's range.

struct IntegerStepper {
  using T = int64_t;

  IntegerStepper(const ArgumentRow& row, const FunctionContext& /*context*/) : step(row.integer(2, 1)) {}

  int direction() const { return compare(step, int64_t{0}); }
  std::optional<int64_t> after(int64_t value) const {
    if (__builtin_add_overflow(value, step, &value)) return std::nullopt;
    return value;
  }

  int64_t step;
};

struct NumericStepper {
  using T = Decimal;

  NumericStepper(const ArgumentRow& row, const FunctionContext& /*context*/)
      : step(row.args.size() > 2 ? row.value<Decimal>(2) : decimal_from_int(1)) {
    // Every value must be exact: a rounded one might repeat.
    const int scale = std::max(row.value<Decimal>(0).scale(), step.scale());
    for (const Decimal& end : {row.value<Decimal>(0), row.value<Decimal>(1)}) {
      if (digit_count(end.unscaled()) - end.scale() + scale > Decimal::kMaxDigits) throw_numeric_overflow();
    }
  }

  int direction() const { return compare(step, decimal_from_int(0)); }
  std::optional<Decimal> after(const Decimal& value) const { return add(value, step); }

  Decimal step;
};

struct TimeStepper {
  using T = int64_t;

  TimeStepper(const ArgumentRow& row, const FunctionContext& context)
      : step(row.value<Interval>(2)),
        zone(row.args[0]->type().id == kTimestampTz ? context.zone : TimeZone()) {}

  int direction() const { return compare(step, Interval{}); }
  // A step of mixed signs, such as '1 month -29 days', may stall, and would then never reach the stop.
  std::optional<int64_t> after(int64_t time) const {
    const int64_t next = add_interval(time, step, zone);
    if (compare(next, time) != direction()) return std::nullopt;
    return next;
  }

  Interval step;
  TimeZone zone;
};

template <class Stepper>
class Series {
 public:
  void start(const ArgumentRow& row, const FunctionContext& context) {
    next_.reset();
    direction_ = stepper_.emplace(row, context).direction();
    if (direction_ == 0) throw SqlError(sqlstate::kInvalidParameter, "step size cannot equal zero");
    next_ = row.value<T>(0);
    stop_ = row.value<T>(1);
  }

  bool append_next(Column& out) {
    if (!next_ || compare(*next_, stop_) * direction_ > 0) return false;
    append_value(*next_, out);
    try {
      next_ = stepper_->after(*next_);
    } catch (const SqlError&) {
      // A value beyond the type's range is also past the stop.
      next_.reset();
    }
    return true;
  }

 private:
  using T = typename Stepper::T;

  std::optional<Stepper> stepper_;
  std::optional<T> next_;
  T stop_{};
  int direction_ = 0;
};

template <class Stepper>
void add_number_series(std::vector<TableFunction>& functions, TypeId type) {
  for (const size_t arguments : {2, 3}) {
    functions.push_back(
        table_function("generate_series", std::vector(arguments, type), type, Series<Stepper>()));
  }
}

}  // namespace

void add_series(std::vector<TableFunction>& functions) {
  add_number_series<IntegerStepper>(functions, kInteger);
  add_number_series<IntegerStepper>(functions, kBigInt);
  add_number_series<NumericStepper>(functions, kNumeric);
  for (const TypeId type : {kTimestamp, kTimestampTz}) {
    functions.push_back(
        table_function("generate_series", {type, type, kInterval}, type, Series<TimeStepper>()));
  }
}

}  // namespace weir
