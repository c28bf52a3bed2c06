// percentile_cont and percentile_disc. A cursor rests on the value at the wanted rank. One row moves that
// rank by at most one, so neither a change nor a reading has far to walk.

#include <algorithm>

#include "common/time/datetime.h"
#include "executor/aggregates/ordered_values.h"
#include "executor/aggregates/registry.h"
#include "executor/aggregates/state_accumulator.h"
#include "executor/functions/borrowed_rows.h"
#include "executor/state/keys.h"
#include "executor/state/value_order.h"

namespace weir {
namespace {

// The arguments after the value, which are the same in every row.
struct Target {
  bool is_valid() const { return fraction >= 0 && fraction <= 1; }

  double fraction = 0;
  bool descending = false;
};

double between(double from, double to, double part) { return from + (to - from) * part; }
Interval between(const Interval& from, const Interval& to, double part) {
  return add(from, multiply(subtract(to, from), part));
}

template <class T>
class Percentile {
 public:
  using Input = T;

  explicit Percentile(Arena& arena) : values_(arena) {}
  // A copy's cursor would point into the original.
  Percentile(Percentile&&) noexcept = default;

  void update(const T& value, Target target, int weight) {
    target_ = target;
    const bool had_rows = rows_ > 0;
    if (had_rows && weight < 0) step_off_last_row_of(value);
    if (had_rows && Precedes()(value, cursor_.entry->first)) cursor_.rows_before += weight;
    values_.update(value, weight);
    rows_ += weight;
    if (!had_rows) cursor_ = {values_.rows().begin(), 0};
    settle();
  }

  std::optional<T> discrete() const {
    if (!has_result()) return std::nullopt;
    const auto needed = static_cast<int64_t>(std::ceil(target_.fraction * static_cast<double>(rows_)));
    return value_at(std::max<int64_t>(needed - 1, 0));
  }

  std::optional<T> continuous() const {
    if (!has_result()) return std::nullopt;
    const auto rank = static_cast<int64_t>(position());
    const double part = position() - static_cast<double>(rank);
    return part == 0 ? value_at(rank) : between(value_at(rank), value_at(rank + 1), part);
  }

  void for_each(const auto& visit) const {
    values_.for_each([&](int64_t copies, const T& value) { visit(copies, value, target_); });
  }

 private:
  struct Cursor {
    void forward() { rows_before += (entry++)->second; }
    void back() { rows_before -= (--entry)->second; }

    typename OrderedValues<T>::Map::const_iterator entry;
    int64_t rows_before = 0;
  };

  bool has_result() const {
    if (rows_ == 0) return false;
    if (target_.is_valid()) return true;
    throw SqlError(sqlstate::kOutOfRange, "percentile value {} is not between 0 and 1", target_.fraction);
  }

  double position() const { return target_.fraction * static_cast<double>(rows_ - 1); }

  // Ranks start at 0, and run in the target's direction.
  Cursor seek(int64_t rank) const {
    if (target_.descending) rank = rows_ - 1 - rank;
    Cursor cursor = cursor_;
    while (rank < cursor.rows_before) cursor.back();
    while (rank >= cursor.rows_before + cursor.entry->second) cursor.forward();
    return cursor;
  }
  T value_at(int64_t rank) const { return seek(rank).entry->first; }

  void settle() {
    if (rows_ > 0 && target_.is_valid()) cursor_ = seek(static_cast<int64_t>(position()));
  }

  // The cursor must not be left on an entry that is erased.
  void step_off_last_row_of(const T& value) {
    const auto& [held, rows] = *cursor_.entry;
    if (rows_ == 1 || rows > 1 || Precedes()(value, held) || Precedes()(held, value)) return;
    cursor_.rows_before > 0 ? cursor_.back() : cursor_.forward();
  }

  OrderedValues<T> values_;
  Cursor cursor_;  // meaningless without rows
  int64_t rows_ = 0;
  Target target_;
};

// Reads the arguments (x, fraction [, descending]).
struct ValueAndTarget {
  explicit ValueAndTarget(const Fold& fold) : args(fold.args) {}

  bool skips(size_t row, int weight) const {
    return weight == 0 || args[0]->is_null(row) || args[1]->is_null(row);
  }
  Target target_at(size_t row) const {
    return {args[1]->values<double>()[row], args.size() > 2 && args[2]->values<bool>()[row]};
  }

  template <class T>
  void apply(size_t row, int weight, Percentile<T>& state) const {
    if (!skips(row, weight))
      state.update(input_at<T>(args[0]->values<std::byte>(), row), target_at(row), weight);
  }

  template <class T>
  static void save(size_t arity, RowBuilder& out, const T& value, Target target) {
    out.add(value, target.fraction);
    if (arity > 2) out.add(target.descending);
  }

  std::span<const Column* const> args;
};

// A value that does not sort as its bytes do is kept as an entry that carries it.
class EntryAndTarget : ValueAndTarget {
 public:
  explicit EntryAndTarget(const Fold& fold)
      : ValueAndTarget(fold), keys_(borrow_rows(fold.args, fold.groups.size()), {{.index = 0}}) {}

  void apply(size_t row, int weight, Percentile<std::string_view>& state) {
    if (!skips(row, weight))
      state.update(make_entry(keys_[row], bytes_at(*args[0], row), entry_), target_at(row), weight);
  }

  static void save(size_t arity, RowBuilder& out, std::string_view entry, Target target) {
    ValueAndTarget::save(arity, out, payload_of(entry), target);
  }

 private:
  Keys keys_;
  std::string entry_;
};

std::optional<ValueBytes> discrete_entry(const Percentile<std::string_view>& state) {
  const std::optional<std::string_view> entry = state.discrete();
  return entry ? payload_of(*entry) : std::nullopt;
}

template <class T, auto kResult, class Arguments = ValueAndTarget>
void add_percentile(AggregateRegistry& registry, std::string_view name, TypeId type) {
  const AggregateRegistry::Method method{.retracting = make_accumulator<Percentile<T>, kResult, Arguments>,
                                         .can_fail = true,
                                         .keeps_values = true};
  registry.add(name, {type, TypeId::Double}, type, method);
  registry.add(name, {type, TypeId::Double, TypeId::Boolean}, type, method);
}

}  // namespace

void add_percentiles(AggregateRegistry& registry) {
  add_percentile<double, &Percentile<double>::continuous>(registry, "percentile_cont", TypeId::Double);
  add_percentile<Interval, &Percentile<Interval>::continuous>(registry, "percentile_cont", TypeId::Interval);
  for (const TypeId type : argument_types()) {
    if (has_order_key(type)) {
      add_percentile<std::string_view, discrete_entry, EntryAndTarget>(registry, "percentile_disc", type);
      continue;
    }
    dispatch(Type(type).layout(), [&]<class Held>() {
      using T = InputOf<Held>;
      add_percentile<T, &Percentile<T>::discrete>(registry, "percentile_disc", type);
    });
  }
}

}  // namespace weir
