#pragma once

#include <span>
#include <vector>

#include "common/encoding/bytes.h"

namespace weir {

// Some of the values in order, each with bounds on its place among all (Greenwald and Khanna, 2001).
// The least and the greatest are always there.
class QuantileSummary {
 public:
  struct Mark {
    int64_t value;
    int64_t least_place;  // from 1
    int64_t most_place;
  };

  QuantileSummary() = default;
  // An exact summary of these values.
  explicit QuantileSummary(std::span<const int64_t> sorted);

  // The result's error, in places, is the sum of the two summaries'.
  QuantileSummary merged_with(const QuantileSummary& other) const;
  // Drops as many marks as leaves every place known to within epsilon * rows.
  void thin(double epsilon);

  int64_t rows() const { return marks_.empty() ? 0 : marks_.back().most_place; }
  const std::vector<Mark>& marks() const { return marks_; }
  // The summary must have rows.
  int64_t value_at(double fraction) const;
  int64_t rows_up_to(int64_t value) const;

  size_t bytes() const { return marks_.capacity() * sizeof(Mark); }
  void save(ByteWriter& out) const { out.put_vector(marks_); }
  void restore(ByteReader& in) { marks_ = in.get_vector<Mark>(); }

 private:
  std::vector<Mark> marks_;
};

// A summary that takes values in any order. They wait in a buffer, and are merged in together.
class BufferedQuantiles {
 public:
  explicit BufferedQuantiles(double epsilon) : epsilon_(epsilon) { shrink_to(0); }

  void add(int64_t value) {
    buffer_.push_back(value);
    if (buffer_.size() >= most_buffered_) flush();
  }
  void merge(const BufferedQuantiles& other);
  void shrink_to(int halvings);
  void seal();

  int64_t rows() const { return summary_.rows() + std::ssize(buffer_); }
  // A summary of all the rows, with those that are still in the buffer.
  QuantileSummary summary();

  size_t bytes() const { return summary_.bytes() + buffer_.capacity() * sizeof(int64_t); }
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  void flush();
  void sort_buffer();

  double epsilon_;
  int halvings_ = 0;
  uint32_t most_buffered_ = 0;
  uint32_t sorted_ = 0;  // of the first in the buffer
  QuantileSummary summary_;
  std::vector<int64_t> buffer_;
};

}  // namespace weir
