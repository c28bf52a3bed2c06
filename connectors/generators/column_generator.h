#pragma once

#include <string>

#include "common/random/random_sequence.h"
#include "common/time/datetime.h"
#include "connectors/formats/format.h"

namespace weir {

inline constexpr int64_t kFirstGeneratedDate = days_from_civil({2020, 1, 1});

// Makes up the values of one column. Each depends only on the seed, the column's name and the row's number.
//
// A value is one of `span_` choices, drawn at random or in sequence: an entry of a list, or a point
// of a range, in the type's own units.
class ColumnGenerator {
 public:
  // Takes the column's options: NAME.kind, NAME.values, NAME.min and NAME.max.
  ColumnGenerator(OptionReader& options, const InputColumn& column, int64_t seed, const TimeZone& zone);

  Column generate(uint64_t first_row, size_t count) const;

 private:
  void read_range(OptionReader& options, const std::string& prefix, const TimeZone& zone);
  int64_t units_of(const Value& value) const;
  uint64_t choice_for(uint64_t row) const;

  Type type_;
  RandomSequence draws_;
  bool is_sequence_ = false;
  ColumnPtr list_;
  int64_t least_ = 0;
  UInt128 span_ = 1;
  int scale_ = 0;     // a number with a fraction counts units of 10^-scale_
  int64_t step_ = 1;  // in such units
};

}  // namespace weir
