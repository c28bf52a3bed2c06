#include "executor/sketches/quantile_summary.h"

#include <algorithm>
#include <cmath>

namespace weir {

QuantileSummary::QuantileSummary(std::span<const int64_t> sorted) : marks_(sorted.size()) {
  for (int64_t i = 0; i < std::ssize(sorted); ++i) marks_[i] = {sorted[i], i + 1, i + 1};
}

QuantileSummary QuantileSummary::merged_with(const QuantileSummary& other) const {
  // A mark moves up by the rows of the other summary that come before it.
  const auto moved = [](const Mark& mark, const QuantileSummary& among, size_t marks_before) {
    const std::vector<Mark>& marks = among.marks_;
    const int64_t least = marks_before == 0 ? 0 : marks[marks_before - 1].least_place;
    const int64_t most = marks_before == marks.size() ? among.rows() : marks[marks_before].most_place - 1;
    return Mark{mark.value, mark.least_place + least, mark.most_place + most};
  };
  QuantileSummary all;
  all.marks_.resize(marks_.size() + other.marks_.size());
  for (size_t own = 0, theirs = 0; own + theirs < all.marks_.size();) {
    Mark& next = all.marks_[own + theirs];
    if (theirs == other.marks_.size() ||
        (own < marks_.size() && marks_[own].value <= other.marks_[theirs].value)) {
      next = moved(marks_[own++], other, theirs);
    } else {
      next = moved(other.marks_[theirs++], *this, own);
    }
  }
  return all;
}

void QuantileSummary::thin(double epsilon) {
  if (marks_.size() < 3) return;
  const auto widest = static_cast<int64_t>(2 * epsilon * static_cast<double>(rows()));
  size_t last = 0;
  for (size_t i = 1; i < marks_.size(); ++i) {
    if (i + 1 == marks_.size() || marks_[i + 1].most_place - marks_[last].least_place > widest)
      marks_[++last] = marks_[i];
  }
  marks_.resize(last + 1);
  marks_.shrink_to_fit();
}

int64_t QuantileSummary::value_at(double fraction) const {
  const auto place = static_cast<int64_t>(std::ceil(fraction * static_cast<double>(rows())));
  const auto next = std::ranges::partition_point(
      marks_, [&](const Mark& mark) { return mark.least_place + mark.most_place < 2 * place; });
  if (next == marks_.begin()) return next->value;
  return place - next[-1].least_place < next->most_place - place ? next[-1].value : next->value;
}

int64_t QuantileSummary::rows_up_to(int64_t value) const {
  const auto next = std::ranges::upper_bound(marks_, value, {}, &Mark::value);
  if (next == marks_.end()) return rows();
  return next == marks_.begin() ? 0 : (next[-1].least_place + next->most_place - 1) / 2;
}

void BufferedQuantiles::merge(const BufferedQuantiles& other) {
  shrink_to(other.halvings_);
  if (other.summary_.rows() > 0) {
    summary_ = summary_.merged_with(other.summary_);
    summary_.thin(std::ldexp(epsilon_, halvings_));
  }
  // Whether the other's buffer happens to be sorted must make no difference.
  buffer_.insert(buffer_.end(), other.buffer_.begin(), other.buffer_.end());
  if (buffer_.size() >= most_buffered_) flush();
}

void BufferedQuantiles::shrink_to(int halvings) {
  const bool shrinks = halvings > halvings_;
  halvings_ = std::max(halvings_, halvings);
  most_buffered_ = static_cast<uint32_t>(std::max(8.0, 3 / std::ldexp(epsilon_, halvings_)));
  if (!shrinks || (summary_.rows() == 0 && buffer_.size() < most_buffered_)) return;
  flush();
  buffer_.shrink_to_fit();
}

void BufferedQuantiles::seal() {
  // A mark takes the room of three values.
  if (summary_.rows() > 0 || buffer_.size() > most_buffered_ / 2) flush();
  buffer_.shrink_to_fit();
}

void BufferedQuantiles::sort_buffer() {
  std::sort(buffer_.begin() + sorted_, buffer_.end());
  std::inplace_merge(buffer_.begin(), buffer_.begin() + sorted_, buffer_.end());
  sorted_ = buffer_.size();
}

QuantileSummary BufferedQuantiles::summary() {
  sort_buffer();
  return summary_.merged_with(QuantileSummary(buffer_));
}

void BufferedQuantiles::flush() {
  summary_ = summary();
  summary_.thin(std::ldexp(epsilon_, halvings_));
  buffer_.clear();
  sorted_ = 0;
}

void BufferedQuantiles::save(ByteWriter& out) const {
  out.put(halvings_);
  summary_.save(out);
  out.put_vector(buffer_);
}

void BufferedQuantiles::restore(ByteReader& in) {
  shrink_to(in.get<int>());
  summary_.restore(in);
  buffer_ = in.get_vector<int64_t>();
}

}  // namespace weir
