#pragma once

#include "common/columns/timeline.h"
#include "executor/sketches/sketch.h"

namespace weir {

// A summary of a group's rows in a sliding window, which keeps none of them. A row is in the window until it
// is *due*: at a time, or at a count of rows. No row is due before an earlier one.
class SlidingSummary {
 public:
  virtual ~SlidingSummary() = default;

  virtual void add(const Items& row, Time due) = 0;
  // When it next has something to forget; kEndOfTime if it is empty.
  virtual Time next_due() const = 0;
  virtual void expire(Time now) = 0;

  // These do what the methods of Sketch with the same names do.
  virtual Answer answer() = 0;
  virtual void shrink_to(int halvings) = 0;
  virtual size_t bytes() const = 0;
  virtual void save(ByteWriter& out) const = 0;
  virtual void restore(ByteReader& in) = 0;
};

// A sketch for each block of rows, and one for all. A block goes when its last row is due, so the answer is
// for the window and a little that has left it. The spec must outlive it.
std::unique_ptr<SlidingSummary> make_sketch_blocks(const SketchSpec& spec, int64_t window);

// Exponential histograms (Datar and others, 2002). The sum takes numbers of any type.
std::unique_ptr<SlidingSummary> make_sliding_count(double epsilon);
std::unique_ptr<SlidingSummary> make_sliding_sum(double epsilon, bool is_whole);

}  // namespace weir
