#include "executor/functions/registry.h"
#include "executor/state/value_order.h"

namespace weir {
namespace {

using namespace type_ids;

// Integers and text have quicker tests than a three-way comparison.
template <class T>
bool equal(const T& a, const T& b) {
  if constexpr (std::is_integral_v<T> || std::is_same_v<T, Text>) {
    return a == b;
  } else {
    return compare(a, b) == 0;
  }
}

template <class T>
bool less(const T& a, const T& b) {
  if constexpr (std::is_integral_v<T>) {
    return a < b;
  } else {
    return compare(a, b) < 0;
  }
}

template <class T>
bool is_distinct(RawRow row) noexcept {
  const Column& a = *row.args[0];
  const Column& b = *row.args[1];
  // Two NULLs are equal here, since their slots hold zeros.
  return a.is_null(row.index) != b.is_null(row.index) ||
         !equal(a.values<T>()[row.index], b.values<T>()[row.index]);
}

template <class T, bool kGreatest>
void pick_extreme(RawRow row) noexcept {
  const T* best = nullptr;
  for (const Column* arg : row.args) {
    if (arg->is_null(row.index)) continue;
    const T& value = arg->values<T>()[row.index];
    if (!best || (kGreatest ? less(*best, value) : less(value, *best))) best = &value;
  }
  if (best) {
    row.result.values<T>()[row.index] = *best;
  } else {
    row.result.set_null(row.index);
  }
}

template <class T>
void add_comparisons_of(Registry& registry, TypeId type) {
  const auto add = [&](std::string_view name, RowLoop loop) {
    registry.add(name, {type, type}, kBoolean, std::move(loop));
  };
  add("=", loop_over([](const T& a, const T& b) noexcept { return equal(a, b); }));
  add("<>", loop_over([](const T& a, const T& b) noexcept { return !equal(a, b); }));
  add("<", loop_over([](const T& a, const T& b) noexcept { return less(a, b); }));
  add("<=", loop_over([](const T& a, const T& b) noexcept { return !less(b, a); }));
  add(">", loop_over([](const T& a, const T& b) noexcept { return less(b, a); }));
  add(">=", loop_over([](const T& a, const T& b) noexcept { return !less(a, b); }));
  add("is_distinct_from", loop_over(is_distinct<T>));

  const auto add_extreme = [&](std::string_view name, RowLoop loop) {
    loop.returns_slices = std::is_same_v<T, Text>;
    registry.add(name, {type, type}, type, std::move(loop)).variadic = true;
  };
  add_extreme("greatest", loop_over(pick_extreme<T, true>));
  add_extreme("least", loop_over(pick_extreme<T, false>));
}

int order_by_keys(const RawRow& row, const Column& a, const Column& b) {
  const Text* texts[] = {&a.values<Text>()[row.index], &b.values<Text>()[row.index]};
  return compare_by_order_keys(texts[0]->view(), texts[1]->view(), a.type());
}

void add_comparisons_by_keys(Registry& registry, TypeId type) {
  const auto add = [&](std::string_view name, bool (*holds)(int order)) {
    registry.add(name, {type, type}, kBoolean, skipping_nulls(loop_over([holds](RawRow row) noexcept {
                   return holds(order_by_keys(row, *row.args[0], *row.args[1]));
                 })));
  };
  add("=", [](int order) { return order == 0; });
  add("<>", [](int order) { return order != 0; });
  add("<", [](int order) { return order < 0; });
  add("<=", [](int order) { return order <= 0; });
  add(">", [](int order) { return order > 0; });
  add(">=", [](int order) { return order >= 0; });
  registry.add("is_distinct_from", {type, type}, kBoolean, [](RawRow row) noexcept {
    const bool is_null[] = {row.args[0]->is_null(row.index), row.args[1]->is_null(row.index)};
    return is_null[0] != is_null[1] || (!is_null[0] && order_by_keys(row, *row.args[0], *row.args[1]) != 0);
  });

  for (const bool is_greatest : {true, false}) {
    RowLoop loop = loop_over([is_greatest](RawRow row) noexcept {
      const Column* best = nullptr;
      for (const Column* arg : row.args) {
        if (!arg->is_null(row.index) &&
            (!best || (is_greatest ? order_by_keys(row, *arg, *best) : order_by_keys(row, *best, *arg)) > 0))
          best = arg;
      }
      if (!best) return row.result.set_null(row.index);
      row.result.values<Text>()[row.index] = best->values<Text>()[row.index];
    });
    loop.returns_slices = true;
    registry.add(is_greatest ? "greatest" : "least", {type, type}, type, std::move(loop)).variadic = true;
  }
}

// Throws if a scalar subquery has more than one row.
bool is_single_row(int64_t rows) {
  if (rows <= 1) return true;
  throw SqlError(sqlstate::kCardinalityViolation,
                 "more than one row returned by a subquery used as an expression")
      .with_hint("Give it an aggregate, or ORDER BY with LIMIT 1.");
}

}  // namespace

void add_comparisons(Registry& registry) {
  for (const TypeId type : argument_types()) {
    if (has_order_key(type)) {
      add_comparisons_by_keys(registry, type);
    } else {
      dispatch(Type(type).layout(), [&]<class T>() { add_comparisons_of<T>(registry, type); });
    }
  }
  registry.add("not", {kBoolean}, kBoolean, [](bool value) noexcept { return !value; });
  registry.add("is_single_row", {kBigInt}, kBoolean, is_single_row);
  registry.add("is_null", {kAny}, kBoolean,
               [](RawRow row) noexcept { return row.args[0]->is_null(row.index); });
}

}  // namespace weir
