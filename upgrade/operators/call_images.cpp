#include "upgrade/operators/call_images.h"

#include <algorithm>

#include "executor/state/state_table.h"
#include "upgrade/operators/key_images.h"
#include "upgrade/operators/sketch_images.h"

namespace weir::format1 {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

// An entry was a key, a payload, and the payload's size, which for a NULL was all ones.
std::optional<std::string_view> payload_of_entry(std::string_view entry) {
  require(entry.size() >= sizeof(uint32_t));
  const size_t end = entry.size() - sizeof(uint32_t);
  const auto size = ByteReader(entry.substr(end)).get<uint32_t>();
  if (size == UINT32_MAX) return std::nullopt;
  require(size <= end);
  return entry.substr(end - size, size);
}

// A struct of 128-bit totals and then a number of rows, padded to 16 bytes.
void read_wide_totals(size_t count, ByteReader& in, RowBuilder& out) {
  std::vector<Int128> totals(count);
  for (Int128& total : totals) total = in.get<Int128>();
  out.add(in.get<int64_t>());
  in.get<int64_t>();
  for (const Int128 total : totals) out.add(Decimal(total, 0));
}

void read_numeric_sum(ByteReader& in, RowBuilder& out) {
  struct Part {
    int64_t low;
    int64_t high;
    int64_t wraps;
    int64_t rows;
    int32_t scale;
    int32_t padding[3];
  };
  in.get<int64_t>();  // the rows of all the parts
  for (const Part& part : in.get_vector<Part>())
    out.add(part.scale, part.rows, part.wraps, part.high, part.low);
}

void read_exact_sum(ByteReader& in, RowBuilder& out) {
  out.add(int64_t{in.get<int32_t>()} * 64);
  out.add(in.get_string());
}

void read_float_sum(ByteReader& in, RowBuilder& out) {
  // The rows, and the infinities in either direction.
  for (int left = 3; left > 0; --left) out.add(in.get<int64_t>());
  read_exact_sum(in, out);
}

void read_float_spread(ByteReader& in, RowBuilder& out) {
  read_float_sum(in, out);
  read_exact_sum(in, out);
}

void read_joint_spread(ByteReader& in, RowBuilder& out) {
  read_float_spread(in, out);
  read_float_spread(in, out);
  read_exact_sum(in, out);
}

}  // namespace

bool is_sketch(const plan::AggregateCall& call) { return call.function->sketching != Sketching::None; }

CallDecoder::CallDecoder(const plan::AggregateCall& call, const plan::Columns& input, Retraction retraction)
    : call_(call),
      name_(call.function->name),
      arg_types_(call.merges_states_of ? *call.merges_states_of
                                       : plan::types_at(input, plan::indexes_of(input, call.args))),
      retraction_(call.distinct && retraction == Retraction::OldestFirst ? Retraction::Any : retraction),
      is_keyed_((name_ == "string_agg" && arg_types_.size() == 3) ||
                (name_ == "array_agg" && arg_types_.size() == 2)),
      state_(state_of_function()) {
  if (is_among(name_, {"first", "last"})) piece_ = Piece::ValueBytes;
  if (is_among(name_, {"arg_min", "arg_max"})) piece_ = Piece::ValueByKey;
  if (name_ == "string_agg") piece_ = Piece::TextAndSeparator;
}

CallDecoder::State CallDecoder::state_of_function() const {
  if (is_sketch(call_)) return State::Sketch;
  if (name_ == "count") return State::Count;
  if (is_among(name_, {"sum", "avg"})) {
    switch (Type(call_.function->parameters[0]).layout()) {
      case Layout::Int: return State::IntegerSum;
      case Layout::Interval: return State::IntervalSum;
      case Layout::Decimal: return State::NumericSum;
      default: return State::FloatSum;
    }
  }
  if (name_.starts_with("var") || name_.starts_with("stddev")) return State::FloatSpread;
  if (name_.starts_with("covar") || name_ == "corr") return State::JointSpread;
  if (name_.starts_with("percentile")) return State::Percentile;
  if (is_keyed_) return State::CountedValues;
  if (is_among(name_, {"first", "last", "string_agg", "array_agg"}))
    return retraction_ == Retraction::None ? State::KeptBytes : State::Candidates;
  require(is_among(name_, {"min", "max", "any_value", "bool_and", "bool_or", "every", "arg_min", "arg_max"}));
  if (retraction_ == Retraction::None) return State::Best;
  return retraction_ == Retraction::OldestFirst ? State::Candidates : State::CountedValues;
}

std::vector<Type> CallDecoder::columns() const {
  using enum TypeId;
  const std::vector<Type> spread = {BigInt, BigInt, BigInt, BigInt, Bytea, BigInt, Bytea};
  switch (state_) {
    case State::Count: return {BigInt};
    case State::IntegerSum: return {BigInt, Numeric};
    case State::IntervalSum: return {BigInt, Numeric, Numeric, Numeric};
    case State::NumericSum: return {BigInt, BigInt, BigInt, BigInt, BigInt};
    case State::FloatSum: return {BigInt, BigInt, BigInt, BigInt, Bytea};
    case State::FloatSpread: return spread;
    case State::JointSpread:
      return followed_by(spread, {BigInt, BigInt, BigInt, BigInt, Bytea, BigInt, Bytea, BigInt, Bytea});
    case State::Sketch: return {Bytea};
    default: return followed_by(arg_types_, {BigInt});
  }
}

bool CallDecoder::is_list() const {
  if (state_ == State::Best) return holds_strings();
  return state_ == State::NumericSum || state_ > State::Best;
}

bool CallDecoder::can_merge() const {
  if (call_.distinct) return false;
  if (state_ != State::Sketch) return state_ <= State::Best;
  return !is_among(name_, {"reservoir_sample", "wavelet", "approx_inversions", "hoeffding_tree"});
}

std::optional<size_t> CallDecoder::struct_bytes() const {
  if (state_ == State::Count) return 8;
  if (state_ == State::IntegerSum) return 32;
  if (state_ == State::IntervalSum) return 64;
  if (state_ != State::Best || holds_strings()) return std::nullopt;
  // The value, and a flag that was padded to the value's alignment.
  return value_bytes() + std::min<size_t>(value_bytes(), 8);
}

void CallDecoder::read_group(ByteReader& in, RowBuilder& out) const {
  switch (state_) {
    case State::Count: return out.add(in.get<int64_t>());
    case State::IntegerSum: return read_wide_totals(1, in, out);
    case State::IntervalSum: return read_wide_totals(3, in, out);
    case State::NumericSum: return read_numeric_sum(in, out);
    case State::FloatSum: return read_float_sum(in, out);
    case State::FloatSpread: return read_float_spread(in, out);
    case State::JointSpread: return read_joint_spread(in, out);
    case State::Best:
    case State::KeptBytes: return read_best(in, out);
    case State::Candidates:
    case State::CountedValues: return read_values(in, out);
    case State::Percentile: return read_percentile(in, out);
    case State::Sketch: return read_sketch(in, out);
  }
}

std::string_view CallDecoder::read_piece(ByteReader& in) const {
  return holds_strings() ? in.get_string() : in.get_bytes(value_bytes());
}

void CallDecoder::add_value(std::optional<std::string_view> bytes, RowBuilder& out) const {
  if (!bytes) return out.add(std::nullopt);
  require(arg_types_[0].layout() == Layout::Text || bytes->size() == value_bytes());
  out.add(ValueBytes{*bytes});
}

void CallDecoder::add_arguments(std::string_view piece, RowBuilder& out) const {
  const bool is_entry = is_keyed_ || piece_ == Piece::ValueByKey;
  const std::optional<std::string_view> payload = is_entry ? payload_of_entry(piece) : piece;
  if (piece_ == Piece::TextAndSeparator) {
    // A NUL lay between the two. Text that was already joined had neither that nor a separator.
    const std::string_view both = payload.value_or("");
    const size_t text_size = std::min(both.find('\0'), both.size());
    out.add(both.substr(0, text_size), both.substr(std::min(text_size + 1, both.size())));
  } else {
    add_value(payload, out);
  }
  if (!is_entry) return;
  const auto [column, row] = out.next_cell();
  decode_first_part(piece, name_ == "arg_max", column, row);
}

void CallDecoder::read_best(ByteReader& in, RowBuilder& out) const {
  bool has_value = state_ == State::KeptBytes && in.get<bool>();
  const std::string piece(read_piece(in));
  if (state_ == State::Best) has_value = in.get<bool>();
  if (const auto size = struct_bytes()) in.get_bytes(*size - value_bytes() - 1);
  if (has_value) {
    add_arguments(piece, out);
    out.add(1);
  } else if (!is_list()) {
    out.add(std::nullopt, 0);
  }
}

void CallDecoder::read_values(ByteReader& in, RowBuilder& out) const {
  for (size_t left = in.get_count(); left > 0; --left) {
    add_arguments(read_piece(in), out);
    out.add(state_ == State::CountedValues ? in.get<int64_t>() : 1);
  }
}

void CallDecoder::read_percentile(ByteReader& in, RowBuilder& out) const {
  std::vector<std::pair<std::string, int64_t>> values;
  for (size_t left = in.get_count(); left > 0; --left) {
    std::string value(read_piece(in));
    values.emplace_back(std::move(value), in.get<int64_t>());
  }
  in.get<int64_t>();  // the rows of all the values
  const auto fraction = in.get<double>();
  const auto descending = in.get<bool>();
  for (const auto& [value, copies] : values) {
    out.add(ValueBytes{value}, fraction);
    if (arg_types_.size() > 2) out.add(descending);
    out.add(copies);
  }
}

void CallDecoder::read_sketch(ByteReader& in, RowBuilder& out) const {
  if (!in.get<bool>()) return;
  if (retraction_ == Retraction::None) return out.add(convert_sketch(name_, in));
  out.add(retraction_ == Retraction::OldestFirst ? convert_queued_sketch(name_, in)
                                                 : convert_rebuilt_sketch(name_, in));
}

std::string convert_first_stage_state(const plan::AggregateCall& call, std::string_view state) {
  const CallDecoder decoder(call, {}, Retraction::None);
  RowBuilder rows(decoder.columns());
  ByteReader in(state);
  decoder.read_group(in, rows);
  require(in.at_end());
  ByteWriter out;
  if (rows.size() > 0) out.put_rows(rows.take());
  return out.bytes();
}

}  // namespace weir::format1
