#include "executor/sketches/retracting.h"

#include <map>

#include "common/encoding/tagged.h"
#include "common/encoding/value_bytes.h"
#include "executor/sketches/sliding.h"
#include "executor/sketches/words.h"

namespace weir {
namespace {

// The time of its blocks is the number of rows that have left.
class QueuedSketch final : public Sketch {
 public:
  explicit QueuedSketch(const SketchSpec& spec) : blocks_(make_sketch_blocks(spec, INT64_MAX)) {}

  void add(const Items& items) override {
    for (const RowIndex& row : items.rows) blocks_->add({items.columns, items.words, {&row, 1}}, ++added_);
  }
  void remove(const Items& items) override {
    for (size_t i = 0; i < items.rows.size(); ++i) {
      if (++removed_ >= blocks_->next_due()) blocks_->expire(removed_);
    }
  }

  Answer answer() override { return blocks_->answer(); }
  void shrink_to(int halvings) override { blocks_->shrink_to(halvings); }
  size_t bytes() const override { return sizeof *this + blocks_->bytes(); }

  void save(ByteWriter& out) const override {
    out.put(added_);
    out.put(removed_);
    blocks_->save(out);
  }
  void restore(ByteReader& in) override {
    added_ = in.get<Time>();
    removed_ = in.get<Time>();
    blocks_->restore(in);
  }

 private:
  std::unique_ptr<SlidingSummary> blocks_;
  Time added_ = 0;
  Time removed_ = 0;
};

class RebuiltSketch final : public Sketch {
 public:
  explicit RebuiltSketch(const SketchSpec& spec) : spec_(spec), sketch_(spec.make()) {}

  void add(const Items& items) override {
    count(items, 1);
    sketch_->add(items);
  }
  void remove(const Items& items) override {
    count(items, -1);
    stale_rows_ += std::ssize(items.rows);
  }

  Answer answer() override {
    if (stale_rows_ * static_cast<int64_t>(spec_.blocks) > rows_) rebuild();
    return sketch_->answer();
  }

  void shrink_to(int halvings) override { sketch_->shrink_to(halvings_ = halvings); }
  size_t bytes() const override { return sizeof *this + sketch_->bytes() + value_bytes_; }

  void save(ByteWriter& out) const override {
    encode(out, type_);
    encode(out, values_);
    out.put(stale_rows_);
    out.put(halvings_);
    sketch_->save(out);
  }
  void restore(ByteReader& in) override {
    decode(in, type_);
    decode(in, values_);
    for (const auto& [bytes, copies] : values_) {
      value_bytes_ += kBytesPerValue + bytes.size();
      rows_ += copies;
    }
    stale_rows_ = in.get<int64_t>();
    halvings_ = in.get<int>();
    sketch_->restore(in);
  }

 private:
  static constexpr size_t kBytesPerValue = 80;

  void count(const Items& items, int64_t diff) {
    type_ = items.columns[0]->type();
    for (const RowIndex row : items.rows) {
      const auto [value, is_new] = values_.try_emplace(std::string(bytes_at(*items.columns[0], row)->bytes));
      const size_t size = kBytesPerValue + value->first.size();
      if (is_new) value_bytes_ += size;
      rows_ += diff;
      if ((value->second += diff) != 0) continue;
      value_bytes_ -= size;
      values_.erase(value);
    }
  }

  void rebuild() {
    Column column(type_, values_.size());
    Selection rows;
    RowIndex row = 0;
    for (const auto& [bytes, copies] : values_) {
      ValueBytes{bytes}.store(column, row);
      rows.insert(rows.end(), copies, row++);
    }
    sketch_ = spec_.make();
    if (halvings_ > 0) sketch_->shrink_to(halvings_);
    const Column* const argument = &column;
    sketch_->add({{&argument, 1}, words_of(spec_.words, column, column.size()).data(), rows});
    stale_rows_ = 0;
  }

  const SketchSpec& spec_;
  std::unique_ptr<Sketch> sketch_;
  Type type_;
  std::map<std::string, int64_t> values_;
  size_t value_bytes_ = 0;
  int64_t rows_ = 0;
  int64_t stale_rows_ = 0;
  int halvings_ = 0;
};

}  // namespace

std::unique_ptr<Sketch> make_queued_sketch(const SketchSpec& spec) {
  return std::make_unique<QueuedSketch>(spec);
}
std::unique_ptr<Sketch> make_rebuilt_sketch(const SketchSpec& spec) {
  return std::make_unique<RebuiltSketch>(spec);
}

}  // namespace weir
