#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "executor/state/row_builder.h"
#include "planner/logical/plan.h"
#include "upgrade/operators/images.h"

namespace weir::format1 {

// Which rows an accumulator of Weir 0.1 could take back. That decided what it kept.
enum class Retraction : uint8_t { None, OldestFirst, Any };

bool is_sketch(const plan::AggregateCall& call);

// Reads the states that one aggregate call had, as rows of the columns in which today's accumulator saves
// them.
class CallDecoder {
 public:
  CallDecoder(const plan::AggregateCall& call, const plan::Columns& input, Retraction retraction);

  const std::vector<Type>& arg_types() const { return arg_types_; }
  std::vector<Type> columns() const;
  // Whether a group has any number of rows, and not exactly one.
  bool is_list() const;
  // Whether Weir 0.1 could merge two of the call's states.
  bool can_merge() const;
  // The size of a group's state, if the states were saved as one array.
  std::optional<size_t> struct_bytes() const;
  void read_group(ByteReader& in, RowBuilder& out) const;

 private:
  enum class State : uint8_t {
    Count,
    IntegerSum,
    IntervalSum,
    NumericSum,
    FloatSum,
    FloatSpread,
    JointSpread,
    Best,           // the one value that is the answer
    Candidates,     // values in order, one for each row
    CountedValues,  // values in order, each with its number of rows
    Percentile,
    KeptBytes,  // one piece, or none
    Sketch,
  };
  // What a state kept of a row.
  enum class Piece : uint8_t { Value, ValueBytes, ValueByKey, TextAndSeparator };

  State state_of_function() const;
  size_t value_bytes() const { return width_of(arg_types_[0].layout()); }
  bool holds_strings() const { return piece_ != Piece::Value || arg_types_[0].layout() == Layout::Text; }
  std::string_view read_piece(ByteReader& in) const;
  void add_arguments(std::string_view piece, RowBuilder& out) const;
  void add_value(std::optional<std::string_view> bytes, RowBuilder& out) const;
  void read_best(ByteReader& in, RowBuilder& out) const;
  void read_values(ByteReader& in, RowBuilder& out) const;
  void read_percentile(ByteReader& in, RowBuilder& out) const;
  void read_sketch(ByteReader& in, RowBuilder& out) const;

  const plan::AggregateCall& call_;
  std::string_view name_;
  std::vector<Type> arg_types_;
  Retraction retraction_;
  bool is_keyed_;  // a string_agg or array_agg with ORDER BY
  Piece piece_ = Piece::Value;
  State state_;
};

// Converts a value that the first stage of a two-stage aggregate sent, for this call of the second stage.
std::string convert_first_stage_state(const plan::AggregateCall& call, std::string_view state);

}  // namespace weir::format1
