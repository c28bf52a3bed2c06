#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/encoding/bytes.h"
#include "common/random/random_sequence.h"

namespace weir {

// Counts of the values that come most often, by their words. One that has no counter has come at most `floor`
// times. Lossy counting and Space-Saving differ only in when they raise that.
class Counters {
 public:
  struct Counter {
    int64_t least() const { return most - doubt; }

    uint64_t word;
    int64_t most;
    int64_t doubt;  // the floor when it was made
    std::string value;
  };

  // Returns the counter's place, which holds until any are dropped. `value_of` is called for a new one.
  template <class ValueOf>
  uint32_t count(uint64_t word, const ValueOf& value_of) {
    ++rows_;
    uint32_t place = find(word);
    if (place == kNone) place = insert({word, floor_, floor_, std::string(value_of())});
    ++counters_[place].most;
    return place;
  }
  void merge(const Counters& other);
  // Drops the counters that are no higher than it.
  void raise_floor(int64_t floor);
  void keep_highest(size_t count);

  const std::vector<Counter>& all() const { return counters_; }
  int64_t rows() const { return rows_; }
  int64_t floor() const { return floor_; }

  size_t bytes() const {
    return counters_.capacity() * sizeof(Counter) + index_.capacity() * sizeof(uint32_t) + text_bytes_;
  }
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  uint32_t find(uint64_t word) const {
    if (index_.empty()) return kNone;
    return index_[slot_of(word)];
  }
  size_t slot_of(uint64_t word) const {
    const size_t mask = index_.size() - 1;
    size_t slot = RandomSequence::mix(word) & mask;
    while (index_[slot] != kNone && counters_[index_[slot]].word != word) slot = (slot + 1) & mask;
    return slot;
  }
  uint32_t insert(Counter counter);
  void make_index(size_t for_counters);

  std::vector<Counter> counters_;
  std::vector<uint32_t> index_;  // open addressing; at most half full
  int64_t rows_ = 0;
  int64_t floor_ = 0;
  size_t text_bytes_ = 0;
};

}  // namespace weir
