#include "upgrade/operators/sketch_images.h"

#include "upgrade/operators/images.h"

namespace weir::format1 {
namespace {

// An image does not say how long a sketch is, so each kind's fields are walked. Most are copied as they are.
class SketchCopier {
 public:
  SketchCopier(std::string_view function, ByteReader& in) : function_(function), in_(in) {}

  std::string take() && { return out_.bytes(); }

  void sketch() {
    if (function_ == "approx_count_distinct") return distinct_count();
    if (function_ == "hll" || function_ == "count_min" || function_ == "bloom") return strings(1);
    if (function_ == "sketch_merge") return merged_sketches();
    if (function_ == "frequent_items" || function_ == "approx_top_k") return frequent_values();
    if (function_ == "approx_moment") return record(kInt, 3);
    if (function_ == "reservoir_sample") return reservoir();
    if (function_ == "wavelet") return record(2 * kWord, 2);
    if (function_ == "approx_percentile") return percentile();
    if (function_ == "histogram") return histogram();
    if (function_ == "approx_inversions") return record(kWord + kInt, 2);
    require(function_ == "hoeffding_tree");
    tree();
  }

  void blocks() {
    bytes(kInt);  // halvings
    sketch();
    for (size_t left = count(); left > 0; --left) {
      bytes(3 * kWord);  // the first and last due times, and the rows
      sketch();
    }
  }

  void queued() {
    bytes(2 * kWord);  // rows added and removed
    blocks();
  }

  void rebuilt() {
    out_.put_type(in_.get_type());
    for (size_t left = count(); left > 0; --left) {
      strings(1);
      bytes(kWord);  // the value's copies
    }
    in_.get_bytes(2 * kWord);  // the bytes and the rows of the values, which follow from them
    bytes(kWord + kInt);       // stale rows, and halvings
    sketch();
  }

  void exponential_histogram() {
    bytes(kInt);  // halvings
    // The buckets of positive values, and those of negative ones.
    record(2 * kWord, 1);
    record(2 * kWord, 1);
  }

 private:
  static constexpr size_t kInt = 4;
  static constexpr size_t kWord = 8;

  void bytes(size_t size) { out_.put_bytes(in_.get_bytes(size)); }
  // An array of numbers was stored as a string too.
  void strings(size_t count) {
    for (; count > 0; --count) out_.put_string(in_.get_string());
  }
  void record(size_t fixed_bytes, size_t string_count) {
    bytes(fixed_bytes);
    strings(string_count);
  }
  size_t count() {
    const size_t count = in_.get_count();
    out_.put<uint64_t>(count);
    return count;
  }
  bool flag() {
    const bool is_set = in_.get<bool>();
    out_.put(is_set);
    return is_set;
  }

  void quantiles() { record(kInt, 2); }
  void counters() {
    bytes(2 * kWord);  // rows, and the floor
    for (size_t left = count(); left > 0; --left) record(3 * kWord, 1);
  }

  void distinct_count() {
    record(1, 1);  // the precision, and the hashes while they are few
    if (flag()) strings(1);
  }

  void merged_sketches() {
    bytes(kInt);  // halvings
    if (flag()) {
      // An error's message, detail and hint, which are tagged fields today.
      for (const uint8_t tag : {1, 2, 3}) {
        out_.put(tag);
        strings(1);
      }
      out_.put<uint8_t>(0);
    }
    if (flag()) strings(1);
  }

  void frequent_values() {
    bytes(kInt + kWord);  // halvings, and when it next drops counters
    counters();
  }

  void reservoir() {
    bytes(5 * kWord);
    strings(count());
  }

  void percentile() {
    quantiles();
    bytes(2 * kWord);  // the last reading
  }

  void histogram() {
    bytes(kInt);  // halvings
    quantiles();
    counters();
    strings(1);    // the buckets that are shown
    bytes(kWord);  // the rows when they were laid out
  }

  void tree() {
    constexpr size_t kNodeBytes = 24;
    bytes(3 * kWord);
    strings(count());  // labels
    const std::string_view nodes = in_.get_string();
    out_.put_string(nodes);
    for (size_t left = nodes.size() / kNodeBytes; left > 0; --left) record(kWord, 1);
  }

  std::string_view function_;
  ByteReader& in_;
  ByteWriter out_;
};

std::string copied(std::string_view function, ByteReader& in, void (SketchCopier::*copy)()) {
  SketchCopier copier(function, in);
  (copier.*copy)();
  return std::move(copier).take();
}

}  // namespace

std::string convert_sketch(std::string_view function, ByteReader& in) {
  return copied(function, in, &SketchCopier::sketch);
}

std::string convert_queued_sketch(std::string_view function, ByteReader& in) {
  return copied(function, in, &SketchCopier::queued);
}

std::string convert_rebuilt_sketch(std::string_view function, ByteReader& in) {
  return copied(function, in, &SketchCopier::rebuilt);
}

std::string convert_sliding_summary(std::string_view function, ByteReader& in) {
  const bool is_sketch = function != "count" && function != "sum";
  return copied(function, in, is_sketch ? &SketchCopier::blocks : &SketchCopier::exponential_histogram);
}

}  // namespace weir::format1
