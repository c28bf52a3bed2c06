#include <algorithm>

#include "common/encoding/tagged.h"
#include "common/random/random_sequence.h"
#include "executor/sketches/json_list.h"
#include "executor/sketches/methods.h"
#include "executor/sketches/words.h"

namespace weir {
namespace {

// Algorithm L (Li, 1994). Each row has a random key, and the sample is those with the least. The keys are
// never drawn: it keeps only the greatest in the sample, from which follows how many rows to skip.
class Reservoir final : public Sketch {
 public:
  Reservoir(Type type, size_t k) : type_(type), k_(k) {}

  void add(const Items& items) override {
    for (std::span rows = items.rows; !rows.empty();) {
      const size_t skipped = std::min<size_t>(state_.to_skip, rows.size());
      state_.to_skip -= skipped;
      if (skipped == rows.size()) return;
      if (values_.empty()) seed(items, rows[skipped]);
      take(bytes_at(*items.columns[0], rows[skipped])->bytes);
      rows = rows.subspan(skipped + 1);
    }
  }

  Answer answer() override {
    if (answer_.buffer) return answer_;
    JsonList list(type_);
    for (const std::string& value : values_) list.next().value(ValueBytes{value});
    return answer_ = std::move(list).finish();
  }

  void shrink_to(int halvings) override {
    if (halvings <= state_.halvings) return;
    const bool was_full = values_.size() == size();
    state_.halvings = halvings;
    if (values_.size() < size()) return;
    if (!was_full) lower_greatest_key();
    while (values_.size() > size()) {
      std::swap(values_[pick()], values_.back());
      state_.text_bytes -= values_.back().size();
      values_.pop_back();
      lower_greatest_key();
    }
    values_.shrink_to_fit();
    answer_ = {};
  }

  size_t bytes() const override {
    return sizeof *this + values_.capacity() * sizeof(std::string) + state_.text_bytes + answer_.size;
  }

  void save(ByteWriter& out) const override {
    out.put(state_);
    encode(out, values_);
  }
  void restore(ByteReader& in) override {
    state_ = in.get<State>();
    values_ = decode<std::vector<std::string>>(in);
  }

 private:
  struct State {
    uint64_t random = 0;
    uint64_t to_skip = 0;
    double greatest_key = 1;
    int64_t halvings = 0;
    uint64_t text_bytes = 0;
  };

  size_t size() const { return std::max<size_t>(1, k_ >> state_.halvings); }

  // The seed comes from the first row, so that a replay draws the same sample and another group draws its
  // own.
  void seed(const Items& items, RowIndex row) {
    for (const Column* column : items.columns)
      state_.random = RandomSequence::mix(state_.random + (column->is_null(row) ? 1 : hash_at(*column, row)));
  }
  uint64_t draw() { return RandomSequence::mix(state_.random += RandomSequence::kGoldenRatio); }
  double uniform() { return (static_cast<double>(draw() >> 12) + 0.5) * 0x1p-52; }
  size_t pick() { return static_cast<size_t>(UInt128{draw()} * values_.size() >> 64); }

  void take(std::string_view value) {
    std::string& held = values_.size() < size() ? values_.emplace_back() : values_[pick()];
    state_.text_bytes += value.size() - held.size();
    held = value;
    answer_ = {};
    if (values_.size() == size()) lower_greatest_key();
  }

  void lower_greatest_key() {
    state_.greatest_key *= std::exp(std::log(uniform()) / static_cast<double>(values_.size()));
    state_.to_skip =
        static_cast<uint64_t>(std::min(0x1p62, std::log(uniform()) / std::log1p(-state_.greatest_key)));
  }

  Type type_;
  size_t k_;
  State state_;
  std::vector<std::string> values_;
  SharedBytes answer_;
};

}  // namespace

SketchSpec reservoir_spec(const SketchSettings& settings) {
  const int64_t k = settings.integer(0, "k", 1, INT64_MAX);
  SketchSettings::check_size(static_cast<double>(k) * (sizeof(std::string) + sizeof(int64_t)));
  return spec_of<Reservoir>(Words::None, settings.input, static_cast<size_t>(k));
}

}  // namespace weir
