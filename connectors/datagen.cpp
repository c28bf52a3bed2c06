#include "connectors/datagen.h"

#include <algorithm>
#include <numeric>

#include "common/datetime.h"
#include "common/strings.h"
#include "connectors/column_generator.h"

namespace weir {
namespace {

constexpr int64_t kMaxRate = 1'000'000'000;

struct Recipe {
  bool is_live() const { return !rows || rows_per_second; }

  std::optional<int64_t> rows;
  std::optional<int64_t> rows_per_second;
  std::vector<Type> types;
  std::vector<std::optional<ColumnGenerator>> generators;  // none for the time column
  int64_t time_step = kMicrosPerSecond;                    // if it is not live
};

class DatagenReader final : public SourceReader {
 public:
  DatagenReader(Recipe recipe, std::vector<bool> needed)
      : recipe_(std::move(recipe)), needed_(std::move(needed)) {}

  std::optional<Decoded> read(size_t max_rows, int64_t now) override {
    if (next_row_ == recipe_.rows) return std::nullopt;
    if (!started_) started_ = now;
    clock_ = std::max(clock_, now);
    const auto count = static_cast<size_t>(std::min<Int128>(max_rows, rows_due() - next_row_));
    Decoded decoded{.rows = {.count = count}, .lines = std::vector<uint64_t>(count)};
    std::iota(decoded.lines.begin(), decoded.lines.end(), next_row_ + 1);
    for (size_t i = 0; i < needed_.size(); ++i) {
      if (!needed_[i]) continue;
      const auto& generator = recipe_.generators[i];
      decoded.rows.columns.push_back(
          share(generator ? generator->generate(next_row_, count) : times(recipe_.types[i], count)));
    }
    next_row_ += static_cast<int64_t>(count);
    return decoded;
  }

  int64_t next_due() const override { return started_ && recipe_.rows_per_second ? due_time(next_row_) : 0; }

 private:
  // How many rows there should have been by now.
  Int128 rows_due() const {
    const Int128 all = recipe_.rows.value_or(INT64_MAX);
    if (!recipe_.rows_per_second) return all;
    return std::min(all, Int128{clock_ - *started_} * *recipe_.rows_per_second / kMicrosPerSecond + 1);
  }

  int64_t due_time(int64_t row) const {
    const int64_t rate = *recipe_.rows_per_second;
    return *started_ + static_cast<int64_t>((Int128{row} * kMicrosPerSecond + rate - 1) / rate);
  }

  int64_t time_of_row(int64_t row) const {
    if (recipe_.rows_per_second) return due_time(row);
    if (recipe_.is_live()) return clock_;
    return checked_timestamp(kFirstGeneratedDate * kMicrosPerDay + Int128{row} * recipe_.time_step);
  }

  Column times(Type type, size_t count) const {
    Column column(type, count);
    int64_t row = next_row_;
    for (int64_t& time : std::span(column.values<int64_t>(), count)) {
      time = type.is_timestamp() ? time_of_row(row) : row;
      ++row;
    }
    return column;
  }

  Recipe recipe_;
  std::vector<bool> needed_;
  int64_t next_row_ = 0;
  std::optional<int64_t> started_;
  int64_t clock_ = INT64_MIN;  // never goes back
};

class DatagenSource final : public Source {
 public:
  explicit DatagenSource(Recipe recipe) : recipe_(std::move(recipe)) {}

  bool is_live() const override { return recipe_.is_live(); }
  bool is_finite() const override { return recipe_.rows.has_value(); }
  std::unique_ptr<SourceReader> open(const std::vector<bool>& needed) const override {
    return std::make_unique<DatagenReader>(recipe_, needed);
  }

 private:
  Recipe recipe_;
};

}  // namespace

std::unique_ptr<Source> datagen_source(OptionReader& options, const SourceContext& context) {
  Recipe recipe{.rows = options.integer("rows", 0),
                .rows_per_second = options.integer("rows_per_second", 1, kMaxRate)};
  const int64_t seed = options.integer("seed", INT64_MIN).value_or(0);
  for (size_t i = 0; i < context.columns.size(); ++i) {
    const InputColumn& column = context.columns[i];
    recipe.types.push_back(column.type);
    auto& generator = recipe.generators.emplace_back();
    if (i != context.time_column) {
      generator.emplace(options, column, seed, context.zone);
    } else if (column.type.is_timestamp() && !recipe.is_live()) {
      recipe.time_step =
          options.duration_micros(ascii_lower(column.name) + ".step").value_or(recipe.time_step);
    }
  }
  return std::make_unique<DatagenSource>(std::move(recipe));
}

}  // namespace weir
