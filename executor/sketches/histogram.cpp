// The four histograms. Values are ranks here.

#include <algorithm>

#include "common/strings.h"
#include "executor/sketches/counters.h"
#include "executor/sketches/json_list.h"
#include "executor/sketches/methods.h"
#include "executor/sketches/quantile_summary.h"
#include "executor/sketches/words.h"

namespace weir {
namespace {

enum class HistogramKind : uint8_t { EquiDepth, EquiWidth, EndBiased, VOptimal };
constexpr std::string_view kKindNames[] = {"equi_depth", "equi_width", "end_biased", "v_optimal"};

constexpr size_t kMostExactValues = 1000;

struct Bucket {
  int64_t low;
  int64_t high;
  int64_t count;
};

using Buckets = std::vector<Bucket>;

Buckets by_depth(const QuantileSummary& values, size_t count, bool is_float) {
  const std::vector<QuantileSummary::Mark>& marks = values.marks();
  Buckets buckets;
  for (size_t i = 1; i <= count; ++i) {
    const int64_t high = values.value_at(static_cast<double>(i) / static_cast<double>(count));
    if (buckets.empty()) {
      buckets.push_back({marks[0].value, high, values.rows_up_to(high)});
    } else if (const int64_t before = buckets.back().high; high > before) {
      const auto next = std::ranges::upper_bound(marks, before, {}, &QuantileSummary::Mark::value);
      const bool hides_rows = next->most_place - next[-1].least_place > 1;
      buckets.push_back({hides_rows && !is_float ? before + 1 : next->value, high,
                         values.rows_up_to(high) - values.rows_up_to(before)});
    }
  }
  return buckets;
}

Buckets by_width(const QuantileSummary& values, size_t count, bool is_float) {
  const int64_t least = values.marks().front().value;
  const int64_t most = values.marks().back().value;
  if (is_float && !std::isfinite(double_of(most) - double_of(least)))
    return by_depth(values, count, is_float);
  const auto start_of = [&](size_t i) {
    if (is_float)
      return rank_of(
          std::lerp(double_of(least), double_of(most), static_cast<double>(i) / static_cast<double>(count)));
    return static_cast<int64_t>(least + ((Int128{most} - least) * i + count - 1) / count);
  };
  Buckets buckets;
  int64_t counted = 0;
  for (size_t i = 0; i < count; ++i) {
    if (i + 1 < count && start_of(i) == start_of(i + 1)) continue;
    const int64_t high = i + 1 == count ? most : start_of(i + 1) - 1;
    counted += buckets.emplace_back(Bucket{start_of(i), high, values.rows_up_to(high) - counted}).count;
  }
  return buckets;
}

// The most frequent values in order, and then the rest.
Buckets by_frequency(Buckets counted, const QuantileSummary& values, size_t count) {
  std::ranges::sort(counted, {}, [](const Bucket& one) { return std::pair(-one.count, one.low); });
  Buckets buckets(counted.begin(),
                  counted.begin() + static_cast<ptrdiff_t>(std::min(count - 1, counted.size())));
  std::ranges::sort(buckets, {}, &Bucket::low);
  Bucket rest{INT64_MAX, INT64_MIN, values.rows()};
  const auto widen = [&](int64_t value) {
    if (!std::ranges::binary_search(buckets, value, {}, &Bucket::low))
      rest = {std::min(rest.low, value), std::max(rest.high, value), rest.count};
  };
  for (const Bucket& one : counted) widen(one.low);
  for (const QuantileSummary::Mark& mark : values.marks()) widen(mark.value);
  for (const Bucket& single : buckets) rest.count -= single.count;
  if (rest.low <= rest.high) buckets.push_back(rest);
  return buckets;
}

// Joins neighbouring cells so that their counts differ least from their bucket's mean (Jagadish and others,
// 1998).
Buckets by_least_error(const Buckets& cells, size_t count) {
  const size_t size = cells.size();
  if (size <= count) return cells;
  std::vector<double> sums(size + 1);
  std::vector<double> squares(size + 1);
  for (size_t i = 0; i < size; ++i) {
    const auto rows = static_cast<double>(cells[i].count);
    sums[i + 1] = sums[i] + rows;
    squares[i + 1] = squares[i] + rows * rows;
  }
  const auto error_of = [&](size_t first, size_t end) {
    const double sum = sums[end] - sums[first];
    return squares[end] - squares[first] - sum * sum / static_cast<double>(end - first);
  };
  // For each number of buckets and of first cells: the least error, and where the last bucket starts.
  std::vector<double> errors(size + 1);
  std::vector<std::vector<uint16_t>> starts(count, std::vector<uint16_t>(size + 1));
  for (size_t end = 1; end <= size; ++end) errors[end] = error_of(0, end);
  for (size_t b = 1; b < count; ++b) {
    for (size_t end = size - (count - 1 - b); end > b; --end) {
      errors[end] = HUGE_VAL;
      for (size_t first = end - 1; first >= b; --first) {
        const double own = error_of(first, end);
        if (own >= errors[end]) break;
        if (errors[first] + own >= errors[end]) continue;
        errors[end] = errors[first] + own;
        starts[b][end] = first;
      }
    }
  }
  Buckets buckets(count);
  for (size_t b = count, end = size; b-- > 0; end = starts[b][end])
    buckets[b] = {cells[starts[b][end]].low, cells[end - 1].high,
                  std::llround(sums[end] - sums[starts[b][end]])};
  return buckets;
}

// A view has an answer after each row, so between layouts it counts new rows into the buckets that it has.
class Histogram final : public Sketch {
 public:
  Histogram(Type type, size_t count, HistogramKind kind) : type_(type), kind_(kind), count_(count) {}

  void add(const Items& items) override {
    for (const RowIndex row : items.rows) {
      values_.add(rank_in(items.words[row]));
      if (!shown_.empty()) count_into_shown(rank_in(items.words[row]));
      if (kind_ < HistogramKind::EndBiased) continue;
      counters_.count(items.words[row], [] { return std::string_view(); });
      drop_counters();
    }
  }

  void merge(const Sketch& sketch) override {
    const auto& other = static_cast<const Histogram&>(sketch);
    values_.merge(other.values_);
    counters_.merge(other.counters_);
    drop_counters();
    shown_.clear();
  }

  Answer answer() override {
    if (shown_.empty() && values_.rows() > 0) {
      shown_ = lay_out();
      laid_out_at_ = values_.rows();
    }
    JsonList list(type_);
    for (const auto& [low, high, count] : shown_) {
      list.next()
          .text("{\"low\": ")
          .value(answer_of(low, type_))
          .text(", \"high\": ")
          .value(answer_of(high, type_));
      list.text(", \"count\": ").number(count).text("}");
    }
    return std::move(list).finish();
  }

  void shrink_to(int halvings) override {
    halvings_ = std::max(halvings_, halvings);
    values_.shrink_to(halvings);
    drop_counters();
  }

  size_t bytes() const override {
    return sizeof *this + values_.bytes() + counters_.bytes() + shown_.capacity() * sizeof(Bucket);
  }

  void save(ByteWriter& out) const override {
    out.put(halvings_);
    values_.save(out);
    counters_.save(out);
    out.put_vector(shown_);
    out.put(laid_out_at_);
  }
  void restore(ByteReader& in) override {
    halvings_ = in.get<int>();
    values_.restore(in);
    counters_.restore(in);
    shown_ = in.get_vector<Bucket>();
    laid_out_at_ = in.get<int64_t>();
  }

 private:
  static constexpr double kEpsilon = 0.003;
  static constexpr int64_t kRowsPerStaleRow = 128;
  static constexpr size_t kCheapValues = 64;

  void drop_counters() {
    const size_t capacity = std::max<size_t>(2048 >> halvings_, 2 * count_);
    if (counters_.all().size() >= capacity) counters_.keep_highest(capacity / 2);
  }

  Buckets lay_out() {
    const QuantileSummary values = values_.summary();
    const bool is_float = type_.layout() == Layout::Float;
    if (kind_ == HistogramKind::EquiDepth) return by_depth(values, count_, is_float);
    if (kind_ == HistogramKind::EquiWidth) return by_width(values, count_, is_float);
    Buckets counted;
    for (const Counters::Counter& counter : counters_.all())
      counted.push_back({rank_in(counter.word), rank_in(counter.word), counter.least()});
    if (kind_ == HistogramKind::EndBiased) return by_frequency(std::move(counted), values, count_);
    if (counters_.floor() > 0 || counted.size() > kMostExactValues)
      return by_least_error(by_width(values, std::max<size_t>(200, count_), is_float), count_);
    std::ranges::sort(counted, {}, &Bucket::low);
    return by_least_error(counted, count_);
  }

  void count_into_shown(int64_t value) {
    const bool is_cheap = kind_ >= HistogramKind::EndBiased && counters_.all().size() <= kCheapValues;
    if (is_cheap || (values_.rows() - laid_out_at_) * kRowsPerStaleRow > values_.rows())
      return shown_.clear();
    const auto is_its = [&](const Bucket& bucket) {
      return kind_ == HistogramKind::EndBiased ? value == bucket.low : value <= bucket.high;
    };
    Bucket& bucket = *std::find_if(shown_.begin(), shown_.end() - 1, is_its);
    bucket = {std::min(bucket.low, value), std::max(bucket.high, value), bucket.count + 1};
  }

  Type type_;
  HistogramKind kind_;
  int halvings_ = 0;
  size_t count_;
  BufferedQuantiles values_{kEpsilon};
  Counters counters_;
  Buckets shown_;
  int64_t laid_out_at_ = 0;  // rows
};

}  // namespace

SketchSpec histogram_spec(const SketchSettings& settings) {
  const int64_t count = settings.integer(0, "the number of buckets", 1, kMostExactValues);
  const std::string name = ascii_lower(settings.text(1, kKindNames[0]));
  const auto* kind = std::ranges::find(kKindNames, name);
  if (kind == std::end(kKindNames)) {
    throw SqlError(sqlstate::kInvalidParameter, "there is no histogram of kind \"{}\"", name)
        .with_hint("The kinds are 'equi_depth', 'equi_width', 'end_biased' and 'v_optimal'.");
  }
  SketchSpec spec = spec_of<Histogram>(Words::Ranks, settings.input, static_cast<size_t>(count),
                                       static_cast<HistogramKind>(kind - kKindNames));
  spec.blocks = 128;
  return spec;
}

}  // namespace weir
