#include "executor/aggregates/sketch_accumulator.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "executor/sketches/retracting.h"
#include "executor/sketches/words.h"

namespace weir {
namespace {

template <class T>
bool are_alike(std::span<const T> values) {
  return std::memcmp(values.data(), values.data() + 1, values.size_bytes() - sizeof(T)) == 0;
}

class SketchAccumulator final : public Accumulator {
 public:
  SketchAccumulator(const Accumulators::Call& call, Retraction retraction)
      : spec_(call.sketch),
        retraction_(retraction),
        can_merge_(retraction == Retraction::None && call.function->signature.sketching == Sketching::Merges),
        empty_(spec_->make()) {}

  void grow(size_t count) override {
    if (count > sketches_.size()) sketches_.resize(count);
  }

  void fold(const Fold& fold) override {
    const Column& values = *fold.args[0];
    const size_t count = fold.groups.size();
    const std::vector<uint64_t> words = words_of(spec_->words, values, count);
    Selection run = row_range(0, count);
    if (count > 0 && fold.result.size() == 0 && !values.nulls() && fold.weights[0] > 0 &&
        are_alike(fold.weights) && are_alike(fold.groups))
      return change(fold.groups[0], [&](Sketch& sketch) { sketch.add({fold.args, words.data(), run}); });

    // A run is rows of one group that all come, or all go, with no reading among them.
    for (RowIndex first = 0, end = 0; first < count; first = end) {
      const GroupId group = fold.groups[first];
      read_into(group, fold.result, fold.read_before[first], fold.errors);
      size_t size = 0;
      do {
        run[size] = end;
        size += values.is_null(end++) ? 0 : 1;
      } while (end < count && fold.groups[end] == group && fold.weights[end] == fold.weights[first] &&
               (fold.read_after[end - 1] & fold.read_before[end]) == kNoRow);
      const Items items{fold.args, words.data(), {run.data(), size}};
      if (size > 0 && fold.weights[first] != 0)
        change(group,
               [&](Sketch& sketch) { fold.weights[first] > 0 ? sketch.add(items) : sketch.remove(items); });
      read_into(group, fold.result, fold.read_after[end - 1], fold.errors);
    }
  }

  void read(std::span<const GroupId> groups, Column& result, RowErrors& errors) override {
    for (RowIndex row = 0; row < groups.size(); ++row) read_into(groups[row], result, row, errors);
  }

  void clear(std::span<const GroupId> groups) override {
    for (const GroupId group : groups) {
      if (sketches_[group]) sketch_bytes_ -= std::exchange(sketches_[group], nullptr)->bytes();
    }
  }

  bool can_merge() const override { return can_merge_; }
  void merge(std::span<const GroupId> from, std::span<const GroupId> into) override {
    for (size_t i = 0; i < from.size(); ++i) {
      if (sketches_[from[i]]) change(into[i], [&](Sketch& sketch) { sketch.merge(*sketches_[from[i]]); });
    }
  }

  // A row for each group that has a sketch, which is in the form that Sketch::save writes.
  SavedForm saved_form(const std::vector<Type>& /*arg_types*/) const override {
    return {{TypeId::Bytea}, true};
  }

  void save(GroupId group, size_t /*arity*/, GroupRows& out) const override {
    if (!sketches_[group]) return;
    ByteWriter bytes;
    sketches_[group]->save(bytes);
    out.add(bytes.bytes());
  }

  void restore(std::span<const GroupId> groups, const Rows& saved) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      std::unique_ptr<Sketch> restored = new_sketch();
      ByteReader in(saved.columns[0]->values<Text>()[row].view());
      restored->restore(in);
      require_sound(in.at_end() && (can_merge_ || !sketches_[groups[row]]));
      if (sketches_[groups[row]]) {
        change(groups[row], [&](Sketch& sketch) { sketch.merge(*restored); });
      } else {
        sketch_bytes_ += restored->bytes();
        sketches_[groups[row]] = std::move(restored);
      }
    }
  }

  void shrink_to(int halvings) override {
    if (std::exchange(halvings_, halvings) == halvings) return;
    for (GroupId group = 0; group < sketches_.size(); ++group) {
      if (sketches_[group]) change(group, [&](Sketch& sketch) { sketch.shrink_to(halvings); });
    }
  }

  size_t bytes() const override { return sketches_.capacity() * sizeof(sketches_[0]) + sketch_bytes_; }

 private:
  template <class Change>
  void change(GroupId group, const Change& apply) {
    std::unique_ptr<Sketch>& sketch = sketches_[group];
    const size_t before = sketch ? sketch->bytes() : 0;
    if (!sketch) {
      sketch = new_sketch();
      if (halvings_ > 0) sketch->shrink_to(halvings_);
    }
    apply(*sketch);
    sketch_bytes_ += sketch->bytes() - before;
  }

  std::unique_ptr<Sketch> new_sketch() const {
    if (retraction_ == Retraction::None) return spec_->make();
    return retraction_ == Retraction::OldestFirst ? make_queued_sketch(*spec_) : make_rebuilt_sketch(*spec_);
  }

  void read_into(GroupId group, Column& result, RowIndex row, RowErrors& errors) {
    if (row == kNoRow) return;
    if (!sketches_[group]) return store(empty_->answer(), result, row);
    // A sketch may keep its answer.
    change(group,
           [&](Sketch& sketch) { store_or_report([&] { return sketch.answer(); }, result, row, errors); });
  }

  std::shared_ptr<const SketchSpec> spec_;
  Retraction retraction_;
  bool can_merge_;
  int halvings_ = 0;
  std::unique_ptr<Sketch> empty_;
  std::vector<std::unique_ptr<Sketch>> sketches_;
  size_t sketch_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Accumulator> make_sketch_accumulator(const Accumulators::Call& call, Retraction retraction) {
  WEIR_ASSERT(retraction == Retraction::None || call.function->signature.sketching == Sketching::Merges);
  return std::make_unique<SketchAccumulator>(call, retraction);
}

}  // namespace weir
