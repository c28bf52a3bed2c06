#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "common/columns/batch.h"
#include "executor/state/synopsis.h"

namespace weir {

// A row of two columns: a key that may be NULL, and a number.
using Sample = std::pair<std::optional<std::string>, int64_t>;
using Samples = std::vector<Sample>;

inline std::vector<Type> sample_types() { return {TypeId::Text, TypeId::BigInt}; }

inline Rows rows_of(const Samples& samples) {
  std::vector<std::vector<Value>> values;
  for (const auto& [key, number] : samples) {
    values.push_back({key ? Value::text(*key) : Value::null(TypeId::Text), Value::bigint(number)});
  }
  return Rows::from_values(sample_types(), values);
}

inline Samples samples_of(const Rows& rows) {
  Samples samples(rows.count);
  for (size_t row = 0; row < rows.count; ++row) {
    const Value key = rows.columns[0]->get(row);
    if (!key.is_null()) samples[row].first = key.as<std::string>();
    samples[row].second = rows.columns[1]->get(row).as<int64_t>();
  }
  return samples;
}

inline Samples sorted(Samples samples) {
  std::sort(samples.begin(), samples.end());
  return samples;
}

inline Batch batch_of(const Samples& samples, std::vector<int8_t> diffs) {
  Batch batch = Batch::in_step(rows_of(samples), share(Timeline{Step::initial()}));
  batch.diffs = std::make_shared<const std::vector<int8_t>>(std::move(diffs));
  return batch;
}

// Keys of every size that is stored differently: in place, in a page, and in a block of their own.
inline std::string key_number(size_t number) {
  constexpr size_t kPadding[] = {0, 14, 40, 1100};
  return std::to_string(number) + std::string(kPadding[number % 4], '.');
}

// Rows that no other generation has, and that take as much room as any other's.
inline Samples generation(size_t number) {
  Samples samples;
  for (size_t row = 0; row < 100; ++row) samples.emplace_back(key_number(100'000 + number * 100 + row), row);
  return samples;
}

// A bag of rows that changes at random, with many repeats.
class RandomBag {
 public:
  size_t below(size_t end) { return random_() % end; }

  Sample any_sample() {
    Sample sample{std::nullopt, static_cast<int64_t>(below(7)) - 3};
    if (below(8) != 0) sample.first = key_number(below(12));
    return sample;
  }

  Batch change(bool retracts = true) {
    Samples samples;
    std::vector<int8_t> diffs;
    for (size_t count = below(20); count > 0; --count) {
      const bool removes = retracts && below(100) < rows_.size();
      diffs.push_back(removes ? -1 : 1);
      if (removes) {
        std::swap(rows_[below(rows_.size())], rows_.back());
        samples.push_back(rows_.back());
        rows_.pop_back();
      } else {
        samples.push_back(rows_.emplace_back(any_sample()));
      }
    }
    return batch_of(samples, std::move(diffs));
  }

  Samples rows() const { return sorted(rows_); }

 private:
  std::mt19937 random_{7};
  Samples rows_;
};

inline void copy_tables(const StateTables& from, const StateTables& to) {
  for (size_t i = 0; i < from.size(); ++i) {
    from[i].save([&](const Rows& part) {
      if (part.count > 0) to[i].restore(part);
    });
  }
  for (const StateTable& table : to) {
    if (table.finish) table.finish();
  }
}

// Replaces a synopsis by a new one that is restored from its tables. `tables_of` gives one table or several.
template <class T, class TablesOf, class... Arguments>
void reopen(std::unique_ptr<T>& synopsis, const TablesOf& tables_of, const Arguments&... arguments) {
  auto restored = std::make_unique<T>(arguments...);
  copy_tables(StateTables{std::invoke(tables_of, *synopsis)}, StateTables{std::invoke(tables_of, *restored)});
  synopsis = std::move(restored);
}

// Freed memory is kept for reuse, so a synopsis frees its keys if it stops growing as they come and go.
template <class AddAndRemove>
size_t growth_under_churn(const Synopsis& synopsis, const AddAndRemove& add_and_remove) {
  for (size_t number = 0; number < 3; ++number) add_and_remove(generation(number));
  const size_t settled = synopsis.bytes();
  for (size_t number = 3; number < 40; ++number) add_and_remove(generation(number));
  return synopsis.bytes() - settled;
}

}  // namespace weir
