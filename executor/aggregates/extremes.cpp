// Aggregates whose result is one of their values: min, max and those built on them.

#include "executor/aggregates/ordered_values.h"
#include "executor/aggregates/registry.h"
#include "executor/aggregates/state_accumulator.h"
#include "executor/functions/borrowed_rows.h"
#include "executor/state/key_decoder.h"
#include "executor/state/keys.h"
#include "executor/state/value_order.h"

namespace weir {
namespace {

template <class T, End kEnd>
AggregateRegistry::Method extreme() {
  return {.retracting = make_accumulator<OrderedValues<T>, &OrderedValues<T>::template at<kEnd>>,
          .adding = make_accumulator<Best<T, kEnd>, &Best<T, kEnd>::result>,
          .sliding = make_accumulator<SlidingBest<T, kEnd>, &SlidingBest<T, kEnd>::result>};
}

// A row of arg_min or arg_max is kept as an entry that sorts the best row first, and carries its value.
// With one argument, the value is its own key.
template <End kEnd>
class ValueByKey {
 public:
  explicit ValueByKey(const Fold& fold)
      : value_(*fold.args[0]),
        key_(*fold.args.back()),
        keys_(borrow_rows(fold.args, fold.groups.size()),
              {{.index = fold.args.size() - 1, .descending = kEnd == End::Greatest},
               {.index = 0, .exact = true}}) {}

  template <class State>
  void apply(size_t row, int weight, State& state) {
    if (weight == 0 || key_.is_null(row)) return;
    state.update(make_entry(keys_[row], bytes_at(value_, row), entry_), weight);
  }

  static void save(size_t arity, RowBuilder& out, std::string_view entry) {
    out.add(payload_of(entry));
    if (arity == 1) return;
    const auto [column, row] = out.next_cell();
    decode_key_part(entry, {.descending = kEnd == End::Greatest}, column, row);
  }

 private:
  const Column& value_;
  const Column& key_;
  Keys keys_;
  std::string entry_;
};

template <class State, auto kEntry>
std::optional<ValueBytes> carried_value(const State& state) {
  const std::optional<std::string_view> entry = (state.*kEntry)();
  return entry ? payload_of(*entry) : std::nullopt;
}

template <End kEnd>
AggregateRegistry::Method value_by_key() {
  using All = OrderedValues<std::string_view>;
  using One = Best<std::string_view, End::Least>;
  using Some = SlidingBest<std::string_view, End::Least>;
  return {.retracting = make_accumulator<All, carried_value<All, &All::at<End::Least>>, ValueByKey<kEnd>>,
          .adding = make_accumulator<One, carried_value<One, &One::result>, ValueByKey<kEnd>>,
          .sliding = make_accumulator<Some, carried_value<Some, &Some::result>, ValueByKey<kEnd>>};
}

}  // namespace

void add_extremes(AggregateRegistry& registry) {
  for (const TypeId type : argument_types()) {
    const auto [least, greatest] = dispatch(Type(type).layout(), [&]<class Held>() {
      if (has_order_key(type)) return std::pair(value_by_key<End::Least>(), value_by_key<End::Greatest>());
      return std::pair(extreme<InputOf<Held>, End::Least>(), extreme<InputOf<Held>, End::Greatest>());
    });
    registry.add("min", {type}, type, least);
    registry.add("max", {type}, type, greatest);
    registry.add("any_value", {type}, type, least);
    registry.add("arg_min", {type, TypeId::Unknown}, type, value_by_key<End::Least>());
    registry.add("arg_max", {type, TypeId::Unknown}, type, value_by_key<End::Greatest>());
  }
  registry.add("bool_and", {TypeId::Boolean}, TypeId::Boolean, extreme<bool, End::Least>());
  registry.add("every", {TypeId::Boolean}, TypeId::Boolean, extreme<bool, End::Least>());
  registry.add("bool_or", {TypeId::Boolean}, TypeId::Boolean, extreme<bool, End::Greatest>());
}

}  // namespace weir
