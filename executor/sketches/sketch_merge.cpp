#include <algorithm>

#include "common/encoding/tagged.h"
#include "executor/sketches/cell_sketch.h"
#include "executor/sketches/methods.h"

namespace weir {
namespace {

// The union of stored sketches. After one that does not fit, it has only that error to give.
class MergedSketches final : public Sketch {
 public:
  void add(const Items& items) override {
    for (const RowIndex row : items.rows) take(items.columns[0]->values<Text>()[row].view());
  }

  void merge(const Sketch& sketch) override {
    const auto& other = static_cast<const MergedSketches&>(sketch);
    if (!fault_) fault_ = other.fault_;
    if (other.all_) take(other.all_->stored());
  }

  Answer answer() override {
    if (fault_)
      throw SqlError(sqlstate::kInvalidParameter, "{}", fault_->message)
          .with_detail(fault_->detail)
          .with_hint(fault_->hint);
    return all_ ? all_->answer() : Answer();
  }

  void shrink_to(int halvings) override {
    halvings_ = std::max(halvings_, halvings);
    if (all_) all_->shrink_to(halvings);
  }

  size_t bytes() const override { return sizeof *this + (all_ ? all_->bytes() : 0); }

  void save(ByteWriter& out) const override {
    out.put(halvings_);
    encode(out, fault_);
    out.put(all_.has_value());
    if (all_) all_->save(out);
  }

  void restore(ByteReader& in) override {
    halvings_ = in.get<int>();
    fault_ = decode<std::optional<Fault>>(in);
    if (in.get<bool>()) all_.emplace(StoredHeader{.width = 1}).restore(in);
  }

 private:
  struct Fault {
    static void fields(auto& self, auto&& field) {
      field(1, self.message), field(2, self.detail), field(3, self.hint);
    }

    std::string message;
    std::string detail;
    std::string hint;
  };

  void take(std::string_view sketch) {
    if (fault_) return;
    try {
      StoredHeader header = StoredHeader::read(sketch);
      if (header.kind == StoredKind::Wavelet || header.kind == StoredKind::Tree) {
        throw SqlError(sqlstate::kInvalidParameter, "sketches of {}() cannot be merged", name_of(header.kind))
            .with_hint("Those of hll, count_min and bloom can.");
      }
      const CellView view = CellView::of(sketch, header);
      header.has_cells = 0;
      if (!all_) all_.emplace(header).shrink_to(halvings_);
      all_->merge(view);
    } catch (const SqlError& error) {
      fault_ = {error.message, error.detail, error.hint};
    }
  }

  std::optional<CellSketch> all_;
  std::optional<Fault> fault_;
  int halvings_ = 0;
};

}  // namespace

SketchSpec sketch_merge_spec(const SketchSettings& /*settings*/) {
  return spec_of<MergedSketches>(Words::None);
}

}  // namespace weir
