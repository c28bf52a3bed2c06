#include <algorithm>

#include "executor/sketches/sliding.h"

namespace weir {
namespace {

class SketchBlocks final : public SlidingSummary {
 public:
  SketchBlocks(const SketchSpec& spec, int64_t window)
      : spec_(spec),
        longest_(std::max<int64_t>(1, window / static_cast<int64_t>(spec.blocks))),
        all_(spec.make()) {}

  void add(const Items& row, Time due) override {
    if (blocks_.empty() || is_full(blocks_.back().extent, due)) {
      open_block(due);
    }
    Block& block = blocks_.back();
    block.extent.last_due = due;
    ++block.extent.rows;
    ++rows_;
    block.sketch->add(row);
    all_->add(row);
  }

  Time next_due() const override { return blocks_.empty() ? kEndOfTime : blocks_.front().extent.last_due; }

  void expire(Time now) override {
    if (std::erase_if(blocks_, [&](const Block& block) { return block.extent.last_due <= now; }) == 0) return;
    all_ = new_sketch();
    for (const Block& block : blocks_) all_->merge(*block.sketch);
    recount();
  }

  Answer answer() override { return all_->answer(); }

  void shrink_to(int halvings) override {
    halvings_ = halvings;
    all_->shrink_to(halvings);
    for (const Block& block : blocks_) block.sketch->shrink_to(halvings);
    recount();
  }

  size_t bytes() const override {
    return sizeof *this + blocks_.capacity() * sizeof(Block) + all_->bytes() + closed_bytes_ +
           (blocks_.empty() ? 0 : blocks_.back().sketch->bytes());
  }

  void save(ByteWriter& out) const override {
    out.put(halvings_);
    all_->save(out);
    out.put<uint64_t>(blocks_.size());
    for (const Block& block : blocks_) {
      out.put(block.extent);
      block.sketch->save(out);
    }
  }

  void restore(ByteReader& in) override {
    halvings_ = in.get<int>();
    all_->restore(in);
    for (size_t left = in.get_count(); left > 0; --left)
      blocks_.emplace_back(Block{in.get<Extent>(), spec_.make()}).sketch->restore(in);
    recount();
  }

 private:
  struct Extent {
    Time first_due;
    Time last_due;
    int64_t rows;
  };

  struct Block {
    Extent extent;
    std::unique_ptr<Sketch> sketch;
  };

  // A block is a small part of the window's length, and of its rows. Rows that leave together are never
  // parted.
  bool is_full(const Extent& block, Time due) const {
    if (due == block.last_due) return false;
    const bool is_long = due >= saturating_add(block.first_due, longest_);
    return is_long || (block.rows + 1) * static_cast<int64_t>(spec_.blocks) > rows_;
  }

  void open_block(Time due) {
    if (!blocks_.empty()) {
      blocks_.back().sketch->seal();
      closed_bytes_ += blocks_.back().sketch->bytes();
    }
    const bool has_many = blocks_.size() > 2 * spec_.blocks;
    if (has_many) join_small_blocks();
    blocks_.push_back({{due, due, 0}, new_sketch()});
    if (has_many) recount();
  }

  // Joins the blocks that were made while the window had few rows. Each costs a merge of all the others when
  // it leaves.
  void join_small_blocks() {
    std::vector<Block> joined;
    for (Block& block : blocks_) {
      Extent* last = joined.empty() ? nullptr : &joined.back().extent;
      if (!last || is_full({last->first_due, last->last_due, last->rows + block.extent.rows - 1},
                           block.extent.last_due)) {
        joined.push_back(std::move(block));
        continue;
      }
      *last = {last->first_due, block.extent.last_due, last->rows + block.extent.rows};
      joined.back().sketch->merge(*block.sketch);
      joined.back().sketch->seal();
    }
    blocks_ = std::move(joined);
  }

  std::unique_ptr<Sketch> new_sketch() const {
    std::unique_ptr<Sketch> sketch = spec_.make();
    if (halvings_ > 0) sketch->shrink_to(halvings_);
    return sketch;
  }

  void recount() {
    rows_ = 0;
    closed_bytes_ = 0;
    for (const Block& block : blocks_) {
      rows_ += block.extent.rows;
      if (&block != &blocks_.back()) closed_bytes_ += block.sketch->bytes();
    }
  }

  const SketchSpec& spec_;
  int64_t longest_;
  int halvings_ = 0;
  std::unique_ptr<Sketch> all_;
  std::vector<Block> blocks_;  // oldest first
  int64_t rows_ = 0;
  size_t closed_bytes_ = 0;
};

}  // namespace

std::unique_ptr<SlidingSummary> make_sketch_blocks(const SketchSpec& spec, int64_t window) {
  return std::make_unique<SketchBlocks>(spec, window);
}

}  // namespace weir
