// Every aggregate, fed random additions and removals, against recomputing it from the rows present.

#include <gtest/gtest.h>

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <random>
#include <utility>

#include "common/time/datetime.h"
#include "common/types/decimal.h"
#include "tests/unit/aggregates/harness.h"

namespace weir::test {
namespace {

// Holds any sum of the doubles below exactly.
using Exact =
    boost::multiprecision::number<boost::multiprecision::cpp_bin_float<300>, boost::multiprecision::et_off>;
using Bag = std::vector<Value>;
using Row = std::vector<Value>;    // the arguments
using History = std::vector<Row>;  // oldest first

std::vector<std::string> samples(TypeId type) {
  if (Type(type).is_vector()) return {"", "1", "1 2"};
  if (Type(type).is_array()) {
    const std::string item = samples(Type(type).element())[0];
    return {"{NULL}", "{" + item + "}"};
  }
  switch (type) {
    case TypeId::Boolean: return {"t", "f"};
    case TypeId::Oid: return {"0", "7", "4294967295"};
    case TypeId::SmallInt:
    case TypeId::Integer: return {"0", "1", "-7", "32767", "-32768"};
    case TypeId::BigInt: return {"0", "3", "-1", "9223372036854775807", "-9223372036854775808"};
    case TypeId::Numeric: return {"0.00", "1", "-1.5", "1.001", "123456789012345678901.25", "-0.0000001"};
    case TypeId::Real: return {"0", "0.1", "-0.1", "1e20", "-1e20", "2.5"};
    case TypeId::Double:
      return {"0",     "0.1",   "-0.1", "0.3", "1e17", "-1e17", "100000000000000016",
              "3e-40", "-7e60", "7e60", "-1"};
    case TypeId::Date:
    case TypeId::Timestamp:
    case TypeId::TimestampTz: return {"1969-12-31", "1970-01-01", "2025-06-01"};
    case TypeId::Interval: return {"1 month", "31 days", "-1 day 2 hours", "1 second"};
    default:
      return {"1", "\"\"", "\"é\"", "\"a text too long to be inline\"", "\"a text too long to be short\""};
  }
}

bool value_less(const Value& a, const Value& b) {
  // Of the samples, strings come before the one number.
  const auto json_order = [](const std::string& json) {
    return std::pair(json == "1", json.substr(1, json.size() - 2));
  };
  if (a.type.id == TypeId::Jsonb) return json_order(a.as<std::string>()) < json_order(b.as<std::string>());
  return dispatch(a.type.layout(), [&]<class T>() {
    if constexpr (std::is_same_v<T, Text>) {
      return a.as<std::string>() < b.as<std::string>();
    } else {
      return compare(a.as<T>(), b.as<T>()) < 0;
    }
  });
}

template <class T, class Divisor>
T sum_or_average(std::string_view name, const Bag& bag, Divisor count) {
  T sum{};
  for (const Value& value : bag) sum = add(sum, value.as<T>());
  return name == "sum" ? sum : divide(sum, count);
}

Exact exact(const Value& value) {
  return value.type.is_integer() ? Exact(value.as<int64_t>()) : Exact(value.as<double>());
}

Value moment(std::string_view name, const Bag& bag, TypeId result) {
  Exact sum = 0;
  for (const Value& value : bag) sum += exact(value);
  if (result == TypeId::Real) return {result, double{static_cast<float>(sum)}};
  if (result != TypeId::Double) return value_of(sum.str(), result);
  if (name == "sum") return {result, static_cast<double>(sum)};
  if (name == "avg") return {result, static_cast<double>(sum / bag.size())};
  const size_t freedom = name.ends_with("_pop") ? bag.size() : bag.size() - 1;
  if (freedom == 0) return Value::null(result);
  Exact variance = 0;
  for (const Value& value : bag) variance += pow(exact(value) - sum / bag.size(), 2) / freedom;
  return {result, static_cast<double>(name.starts_with("var") ? variance : sqrt(variance))};
}

// By one argument and then by the first, with NULLs last.
void sort_by(size_t arg, bool descending, History& rows) {
  const auto less = [](const Value& a, const Value& b) {
    return !a.is_null() && (b.is_null() || value_less(a, b));
  };
  std::ranges::sort(rows, [&](const Row& a, const Row& b) { return less(a[0], b[0]); });
  std::ranges::stable_sort(rows, [&](const Row& a, const Row& b) {
    return descending ? less(b[arg], a[arg]) : less(a[arg], b[arg]);
  });
}

Value percentile(std::string_view name, History rows) {
  const double fraction = rows[0][1].as<double>();
  sort_by(0, rows[0].size() > 2 && rows[0][2].as<bool>(), rows);
  const auto count = static_cast<double>(rows.size());
  if (name == "percentile_disc")
    return rows[static_cast<size_t>(std::max(std::ceil(fraction * count) - 1, 0.0))][0];
  const double position = fraction * (count - 1);
  const Value& low = rows[static_cast<size_t>(position)][0];
  const Value& high = rows[static_cast<size_t>(std::ceil(position))][0];
  const double part = position - std::floor(position);
  if (low.type == TypeId::Double)
    return {low.type, low.as<double>() + (high.as<double>() - low.as<double>()) * part};
  return {low.type,
          add(low.as<Interval>(), multiply(subtract(high.as<Interval>(), low.as<Interval>()), part))};
}

Value joined(History rows) {
  if (rows[0].size() > 2) sort_by(2, false, rows);
  std::string text = rows[0][0].as<std::string>();
  for (const Row& row : std::span(rows).subspan(1))
    text += row[1].as<std::string>() + row[0].as<std::string>();
  return Value::text(text);
}

Value appended(TypeId type, History rows) {
  std::erase_if(rows, [](const Row& row) { return row[0].is_null(); });
  if (rows.empty()) return Value::null(type);
  if (rows[0].size() > 1) sort_by(1, false, rows);
  std::string array;
  for (const Row& row : rows) array += row[0].as<std::string>();
  return {type, array};
}

Value joint_moment(std::string_view name, const History& rows) {
  // Over all pairs of rows, so that nothing is divided before the end.
  const auto spread = [&](size_t x, size_t y) {
    Exact total = 0;
    for (const Row& a : rows) {
      for (const Row& b : rows) total += (exact(a[x]) - exact(b[x])) * (exact(a[y]) - exact(b[y]));
    }
    return total / 2;
  };
  const Exact divisor = name == "corr" ? sqrt(spread(0, 0) * spread(1, 1))
                                       : Exact(rows.size() * (rows.size() - (name == "covar_samp" ? 1 : 0)));
  if (divisor == 0) return Value::null(TypeId::Double);
  return {TypeId::Double, static_cast<double>(spread(0, 1) / divisor)};
}

Value recompute_from_several(const Signature& signature, History rows) {
  const std::string& name = signature.name;
  const bool is_by_key = name.starts_with("arg_");
  std::erase_if(rows, [&](const Row& row) { return row[1].is_null() || (row[0].is_null() && !is_by_key); });
  if (rows.empty()) return Value::null(signature.result);
  if (name.starts_with("percentile")) return percentile(name, rows);
  if (name == "string_agg") return joined(rows);
  if (!is_by_key) return joint_moment(name, rows);
  sort_by(1, name == "arg_max", rows);
  return rows[0][0];
}

// The last two arguments are a row's stamp, which is taken off.
History in_order_of_stamps(History rows) {
  const auto number = [](const Value& value) { return value.is_null() ? 0 : value.as<int64_t>(); };
  std::ranges::stable_sort(
      rows, {}, [&](const Row& row) { return std::pair(number(row[row.size() - 2]), number(row.back())); });
  for (Row& row : rows) row.resize(row.size() - 2);
  return rows;
}

// Nothing stands for an error.
std::optional<Value> recompute(const Signature& signature, const History& rows) {
  if (constexpr std::string_view kStamped = " in order"; signature.name.ends_with(kStamped)) {
    Signature plain = signature;
    plain.name.resize(plain.name.size() - kStamped.size());
    plain.parameters.resize(plain.parameters.size() - 2);
    return recompute(plain, in_order_of_stamps(rows));
  }
  if (signature.name == "array_agg") return appended(signature.result, rows);
  if (signature.parameters.size() > 1) return recompute_from_several(signature, rows);
  Bag bag;
  for (const Row& row : rows) bag.push_back(row[0]);
  const std::string& name = signature.name;
  const TypeId result = signature.result;
  std::erase_if(bag, std::mem_fn(&Value::is_null));
  const int64_t count = std::ssize(bag);
  if (name == "count") return Value::bigint(count);
  if (bag.empty()) return Value::null(result);
  if (name == "first") return bag.front();
  if (name == "last") return bag.back();
  if (name == "max" || name == "bool_or") return std::ranges::max(bag, value_less);
  if (name == "min" || name == "bool_and" || name == "every" || name.ends_with("_value")) {
    return std::ranges::min(bag, value_less);
  }
  if (bag[0].type == TypeId::Numeric)
    return Value{result, sum_or_average<Decimal>(name, bag, Decimal(count, 0))};
  if (bag[0].type == TypeId::Interval) return Value{result, sum_or_average<Interval>(name, bag, count)};
  return moment(name, bag, result);
}

class RandomRun {
 public:
  RandomRun(const AggregateFunction& function, Retraction retraction, uint32_t seed)
      : function_(function),
        retraction_(retraction),
        random_(seed),
        saving_random_(~seed),
        accumulator_(function.make_accumulator(retraction)) {
    constexpr TypeId kAnyTypes[] = {TypeId::Text,    TypeId::BigInt,   TypeId::Double,
                                    TypeId::Numeric, TypeId::Interval, TypeId::Jsonb};
    any_type_ = kAnyTypes[saving_random_() % std::size(kAnyTypes)];
    accumulator_->grow(kGroups);
    if (function.signature.name.starts_with("string_agg")) constants_[1] = Value::text(", ");
    if (function.signature.name.starts_with("percentile")) {
      constants_[1] = {TypeId::Double, static_cast<double>(random_() % 11) / 10};
      constants_[2] = Value::boolean(random_() % 3 != 0);
    }
  }

  // Reads each row's group before and after it.
  void fold_batch() {
    const size_t count = 1 + random_() % 12;
    History rows;
    std::vector<GroupId> groups;
    std::vector<int8_t> weights;
    Selection before;
    Selection after;
    std::vector<History> expected;
    for (RowIndex row = 0; row < count; ++row) {
      History& history = histories_[groups.emplace_back(random_() % kGroups)];
      before.push_back(expected.size());
      expected.push_back(history);
      const auto [values, weight] = change(history);
      rows.push_back(values);
      weights.push_back(weight);
      after.push_back(expected.size());
      expected.push_back(history);
    }
    const ArgumentColumns arguments(rows);
    Column result(function_.signature.result, expected.size());
    RowErrors errors;
    accumulator_->fold({arguments.pointers, groups, weights, before, after, result, errors});
    check(result, errors, expected);
  }

  void read_all() {
    Column result(function_.signature.result, kGroups);
    RowErrors errors;
    accumulator_->read(row_range(0, kGroups), result, errors);
    check(result, errors, histories_);
  }

  void clear_a_group() {
    const GroupId group = random_() % kGroups;
    accumulator_->clear({&group, 1});
    histories_[group].clear();
  }

  void merge_two_groups() {
    if (!accumulator_->can_merge()) return;
    const GroupId from = random_() % kGroups;
    const GroupId into = (from + 1) % kGroups;
    // A second stage merges what a first has saved.
    one_in(2) ? copy_by_saving(*accumulator_, from, into) : accumulator_->merge({&from, 1}, {&into, 1});
    std::ranges::copy(histories_[from], std::back_inserter(histories_[into]));
  }

  void save_and_restore() {
    const std::unique_ptr<Accumulator> saved =
        std::exchange(accumulator_, function_.make_accumulator(retraction_));
    accumulator_->grow(kGroups);
    for (GroupId group = 0; group < kGroups; ++group) copy_by_saving(*saved, group, group);
  }

  bool one_in(uint32_t times) { return saving_random_() % times == 0; }

 private:
  static constexpr size_t kGroups = 3;

  std::vector<Type> arg_types() const {
    std::vector<Type> types;
    for (const TypeId parameter : function_.signature.parameters)
      types.emplace_back(parameter == TypeId::Unknown ? any_type_ : parameter);
    return types;
  }

  void copy_by_saving(const Accumulator& source, GroupId from, GroupId into) {
    const SavedForm form = source.saved_form(arg_types());
    GroupRows out(form.columns, [&](std::span<const GroupId> /*groups*/, const Rows& rows) {
      accumulator_->restore(std::vector(rows.count, into), rows);
    });
    source.save(from, arg_types().size(), out);
    EXPECT_TRUE(form.is_list || out.size() == 1);
    out.flush();
  }

  Row random_row() {
    Row row;
    for (const Type arg : arg_types()) {
      const TypeId type = arg.id;
      const std::vector<std::string> texts = samples(type);
      const Value value = value_of(random_() % 8 == 0 ? "NULL" : texts[random_() % texts.size()], type);
      row.push_back(constants_[row.size()].value_or(value));
    }
    return row;
  }

  std::pair<Row, int8_t> change(History& rows) {
    if (retraction_ != Retraction::None && !rows.empty() && random_() % 5 < 2) {
      const Row row = rows[retraction_ == Retraction::OldestFirst ? 0 : random_() % rows.size()];
      const auto text = [](const Value& value) { return format_value(value, {}); };
      rows.erase(std::ranges::find_if(
          rows, [&](const Row& held) { return std::ranges::equal(held, row, {}, text, text); }));
      return {row, -1};
    }
    if (random_() % 8 == 0) return {random_row(), 0};
    return {rows.emplace_back(random_row()), 1};
  }

  void check(const Column& result, const RowErrors& errors, const std::vector<History>& histories) const {
    // Only what is divided is rounded twice.
    const bool is_rounded = result.type() == TypeId::Double && function_.signature.name != "sum";
    for (RowIndex row = 0; row < histories.size(); ++row) {
      const std::optional<Value> expected = recompute(function_.signature, histories[row]);
      const std::string actual = text_of(result, errors, row);
      if (is_rounded && expected && !expected->is_null()) {
        EXPECT_DOUBLE_EQ(std::stod(actual), expected->as<double>());
      } else {
        EXPECT_EQ(actual, expected ? format_value(*expected, {}) : "21000");
      }
    }
  }

  const AggregateFunction& function_;
  Retraction retraction_;
  std::mt19937 random_;
  std::mt19937 saving_random_;
  std::unique_ptr<Accumulator> accumulator_;
  TypeId any_type_;  // for a parameter that takes every type
  std::vector<History> histories_{kGroups};
  std::array<std::optional<Value>, 4> constants_;  // the arguments that are the same in every row
};

TEST(Aggregates, MatchSlowModelThroughRemovalsMergesAndRestores) {
  uint32_t seed = 0;
  for (const AggregateFunction& function : aggregate_functions()) {
    if (function.signature.parameters.empty() || function.signature.sketching != Sketching::None) continue;
    for (const Retraction retraction : {Retraction::None, Retraction::OldestFirst, Retraction::Any}) {
      SCOPED_TRACE(fmt::format("{}({}), retraction {}, seed {}", function.signature.name,
                               Type(function.signature.parameters[0]).name(), static_cast<int>(retraction),
                               ++seed));
      RandomRun run(function, retraction, seed);
      for (int batch = 1; batch <= 20 && !HasFailure(); ++batch) {
        run.fold_batch();
        if (batch % 3 == 0) run.clear_a_group();
        if (batch % 5 == 0) run.merge_two_groups();
        if (run.one_in(3)) run.save_and_restore();
        run.read_all();
      }
    }
  }
}

}  // namespace
}  // namespace weir::test
