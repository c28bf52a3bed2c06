#include "connectors/generators/datagen.h"

#include <algorithm>
#include <numeric>

#include "common/strings.h"
#include "common/time/datetime.h"
#include "connectors/generators/column_generator.h"
#include "connectors/generators/pace.h"

namespace weir {
namespace {

struct DatagenRecipe {
  Pace pace;
  std::vector<InputColumn> columns;
  std::vector<std::optional<ColumnGenerator>> generators;  // none for the time column, or an added one
  int64_t time_step = kMicrosPerSecond;                    // if it is not live
};

class DatagenReader final : public SourceReader {
 public:
  DatagenReader(DatagenRecipe recipe, std::vector<bool> needed)
      : recipe_(std::move(recipe)), needed_(std::move(needed)), pacer_(recipe_.pace) {}

  std::optional<Decoded> read(size_t max_rows, int64_t now) override {
    if (next_row_ == recipe_.pace.rows) return std::nullopt;
    const size_t count = std::min<size_t>(max_rows, pacer_.rows_due(now) - next_row_);
    Decoded decoded{.rows = {.count = count}, .lines = std::vector<uint64_t>(count)};
    std::iota(decoded.lines.begin(), decoded.lines.end(), next_row_ + 1);
    for (size_t i = 0; i < needed_.size(); ++i) {
      if (!needed_[i]) continue;
      const auto& generator = recipe_.generators[i];
      const InputColumn& column = recipe_.columns[i];
      decoded.rows.columns.push_back(share(column.if_absent ? Column::repeated(*column.if_absent, count)
                                           : generator      ? generator->generate(next_row_, count)
                                                            : times(column.type, count)));
    }
    next_row_ += static_cast<int64_t>(count);
    return decoded;
  }

  int64_t next_due() const override { return pacer_.due_time(next_row_); }
  int64_t offset() const override { return next_row_; }
  void seek(int64_t offset) override { pacer_.start_at(next_row_ = offset); }

 private:
  int64_t time_of_row(int64_t row) const {
    if (recipe_.pace.rows_per_second) return pacer_.due_time(row);
    if (recipe_.pace.is_live()) return pacer_.clock();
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

  DatagenRecipe recipe_;
  std::vector<bool> needed_;
  Pacer pacer_;
  int64_t next_row_ = 0;
};

class DatagenSource final : public Source {
 public:
  explicit DatagenSource(DatagenRecipe recipe) : recipe_(std::move(recipe)) {}

  bool is_live() const override { return recipe_.pace.is_live(); }
  bool is_finite() const override { return recipe_.pace.rows.has_value(); }
  std::unique_ptr<SourceReader> open(const std::vector<bool>& needed) const override {
    return std::make_unique<DatagenReader>(recipe_, needed);
  }

 private:
  DatagenRecipe recipe_;
};

}  // namespace

std::unique_ptr<Source> datagen_source(OptionReader& options, const SourceContext& context) {
  DatagenRecipe recipe{.pace = Pace::from(options), .columns = context.columns};
  const int64_t seed = options.integer("seed", INT64_MIN).value_or(0);
  for (size_t i = 0; i < context.columns.size(); ++i) {
    const InputColumn& column = context.columns[i];
    auto& generator = recipe.generators.emplace_back();
    if (column.if_absent) continue;
    if (i != context.time_column) {
      generator.emplace(options, column, seed, context.zone);
    } else if (column.type.is_timestamp() && !recipe.pace.is_live()) {
      recipe.time_step =
          options.duration_micros(ascii_lower(column.name) + ".step").value_or(recipe.time_step);
    }
  }
  return std::make_unique<DatagenSource>(std::move(recipe));
}

}  // namespace weir
