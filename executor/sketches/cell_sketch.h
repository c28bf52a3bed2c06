#pragma once

#include "executor/sketches/sketch.h"
#include "executor/sketches/stored.h"

namespace weir {

// The bytes of a HyperLogLog, a Count-Min sketch or a Bloom filter: a header, cells, and a journal of the
// hashes that are not in the cells yet. A small group has only the journal.
struct CellView {
  // Throws 22023 unless they are whole.
  static CellView of(std::string_view sketch, const StoredHeader& header);

  size_t journal_size() const { return journal.size() / sizeof(uint64_t); }
  uint64_t journal_at(size_t place) const { return load_at<uint64_t>(journal, place * sizeof(uint64_t)); }

  StoredHeader header;
  std::string_view cells;
  std::string_view journal;
};

// A CellSketch keeps just the bytes that are its answer. A row only appends to them, so a view that reads it
// after each row shares one buffer among many answers.
class CellSketch final : public Sketch {
 public:
  explicit CellSketch(const StoredHeader& header);

  void add(const Items& items) override;
  void merge(const Sketch& other) override { merge(static_cast<const CellSketch&>(other).view()); }
  // Throws 22023 if it is unlike this one.
  void merge(const CellView& other);
  Answer answer() override;
  void shrink_to(int halvings) override;

  size_t bytes() const override { return sizeof *this + sizeof(std::string) + bytes_->capacity(); }
  void save(ByteWriter& out) const override { out.put_string(*bytes_); }
  void restore(ByteReader& in) override { replace(std::string(in.get_string())); }

  std::string_view stored() const { return *bytes_; }
  CellView view() const { return CellView::of(*bytes_, load_at<StoredHeader>(*bytes_, 0)); }

 private:
  void take(uint64_t hash);
  void empty_journal();
  char* cells_to_write();
  void replace(std::string bytes);

  std::shared_ptr<std::string> bytes_;
  size_t full_size_ = 0;  // with a journal that is full
  bool is_lent_ = false;
};

}  // namespace weir
