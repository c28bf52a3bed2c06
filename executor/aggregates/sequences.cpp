// Aggregates that take their rows in some order: first, last, string_agg and array_agg. Each has a form
// "in order" for the planner, whose last two arguments stamp a row with its time and its position.

#include <list>
#include <ranges>

#include "common/limits.h"
#include "common/types/constrain.h"
#include "executor/aggregates/ordered_values.h"
#include "executor/aggregates/registry.h"
#include "executor/aggregates/state_accumulator.h"
#include "executor/functions/borrowed_rows.h"
#include "executor/state/key_decoder.h"
#include "executor/state/keys.h"

namespace weir {
namespace {

enum class Side : uint8_t { First, Last };

// Without retraction, only the answer is kept.
class KeptBytes {
 public:
  explicit KeptBytes(Arena& arena) : bytes_(&arena) {}

  std::optional<ValueBytes> result() const {
    if (!has_value_) return std::nullopt;
    return ValueBytes{bytes_};
  }

  void for_each(const auto& visit) const {
    if (has_value_) visit(1, std::string_view(bytes_));
  }

 protected:
  std::pmr::string bytes_;
  bool has_value_ = false;
};

template <Side kSide>
class Outermost : public KeptBytes {
 public:
  using KeptBytes::KeptBytes;

  void update(std::string_view bytes, int /*weight*/) {
    if (kSide == Side::Last || !has_value_) bytes_ = bytes;
    has_value_ = true;
  }
};

// Values in the order of their arrival. A retraction takes back the oldest that has the same bytes.
class Arrivals {
 public:
  explicit Arrivals(Arena& arena) : in_order_(&arena), places_(&arena) {}
  // A copy would point into the original.
  Arrivals(Arrivals&&) noexcept = default;

  void update(std::string_view bytes, int weight) {
    if (weight > 0) {
      // A multimap puts a key after its equals.
      auto& [held, place] = *places_.emplace(bytes, Order::iterator());
      place = in_order_.insert(in_order_.end(), held);
      return;
    }
    const auto oldest = places_.lower_bound(bytes);
    WEIR_ASSERT(oldest != places_.end() && oldest->first == bytes);
    in_order_.erase(oldest->second);
    places_.erase(oldest);
  }

  const auto& in_order() const { return in_order_; }

  template <Side kSide>
  std::optional<ValueBytes> at() const {
    if (in_order_.empty()) return std::nullopt;
    return ValueBytes{kSide == Side::First ? in_order_.front() : in_order_.back()};
  }

  void for_each(const auto& visit) const {
    for (const std::string_view bytes : in_order_) visit(1, bytes);
  }

 private:
  using Order = std::pmr::list<std::string_view>;

  Order in_order_;  // views of the keys of places_
  std::pmr::multimap<std::pmr::string, Order::iterator, Precedes> places_;
};

struct Stamp {
  auto operator<=>(const Stamp&) const = default;

  int64_t time = 0;
  int64_t position = 0;
};

// Without retraction, only the answer and its stamp are kept.
template <Side kSide>
class OutermostByStamp : public KeptBytes {
 public:
  using KeptBytes::KeptBytes;

  void update(Stamp stamp, std::string_view bytes, int /*weight*/) {
    if (has_value_ && (stamp < stamp_) == (kSide == Side::Last)) return;
    stamp_ = stamp;
    bytes_ = bytes;
    has_value_ = true;
  }

  void for_each(const auto& visit) const {
    if (has_value_) visit(1, stamp_, std::string_view(bytes_));
  }

 private:
  Stamp stamp_;
};

// Values in the order of their stamps, and then of their arrival.
class StampedValues {
 public:
  explicit StampedValues(Arena& arena) : values_(&arena) {}

  void update(Stamp stamp, std::string_view bytes, int weight) {
    if (weight > 0) {
      values_.emplace_hint(values_.end(), stamp, bytes);
      return;
    }
    // Only the rows of one step share a stamp, and those mostly leave in the order in which they came.
    auto leaving = values_.lower_bound(stamp);
    while (leaving != values_.end() && leaving->first == stamp && leaving->second != bytes) ++leaving;
    WEIR_ASSERT(leaving != values_.end() && leaving->first == stamp);
    values_.erase(leaving);
  }

  auto in_order() const { return std::views::values(values_); }

  template <Side kSide>
  std::optional<ValueBytes> at() const {
    if (values_.empty()) return std::nullopt;
    return ValueBytes{kSide == Side::First ? values_.begin()->second : values_.rbegin()->second};
  }

  void for_each(const auto& visit) const {
    for (const auto& [stamp, bytes] : values_) visit(1, stamp, std::string_view(bytes));
  }

 private:
  std::pmr::multimap<Stamp, std::pmr::string> values_;
};

// A *piece* is what a state keeps of a row. That of first and last is the value's bytes.
class ValuePieces {
 public:
  explicit ValuePieces(const Fold& fold) : values_(*fold.args[0]) {}

  std::optional<std::string_view> at(size_t row) const {
    return values_.is_null(row) ? std::nullopt : std::optional(bytes_at(values_, row)->bytes);
  }
  static void save(std::string_view piece, RowBuilder& out) { out.add(ValueBytes{piece}); }

 private:
  const Column& values_;
};

// A piece of string_agg is its text, a NUL, which no text holds, and its separator.
// Pieces sort as their texts do.
class TextPieces {
 public:
  explicit TextPieces(const Fold& fold) : text_(*fold.args[0]), separator_(*fold.args[1]) {}

  std::optional<std::string_view> at(size_t row) {
    if (text_.is_null(row)) return std::nullopt;
    piece_ = text_.values<Text>()[row].view();
    return (piece_ += '\0') += separator_.values<Text>()[row].view();
  }
  // Text that is already joined is saved as one piece, with no separator.
  static void save(std::string_view piece, RowBuilder& out) {
    const size_t text_size = std::min(piece.find('\0'), piece.size());
    out.add(piece.substr(0, text_size), piece.substr(std::min(text_size + 1, piece.size())));
  }

  // A separator goes before its text, so the first is left out.
  template <class String>
  static void append(std::string_view piece, bool is_first, String& out) {
    const size_t text_size = piece.find('\0');
    if (!is_first) out += piece.substr(text_size + 1);
    out += piece.substr(0, text_size);
  }

 private:
  const Column& text_;
  const Column& separator_;
  std::string piece_;
};

// A piece of array_agg is an array of one element, which the planner makes so that a NULL is a value too.
class ArrayPieces {
 public:
  explicit ArrayPieces(const Fold& fold) : arrays_(*fold.args[0]) {}

  std::optional<std::string_view> at(size_t row) const {
    return arrays_.is_null(row) ? std::nullopt : std::optional(arrays_.values<Text>()[row].view());
  }
  static void save(std::string_view piece, RowBuilder& out) { out.add(piece); }

  template <class String>
  static void append(std::string_view piece, bool /*is_first*/, String& out) {
    out += piece;
  }

 private:
  const Column& arrays_;
};

template <class Pieces>
struct PlainPieces {
  explicit PlainPieces(const Fold& fold) : pieces(fold) {}

  template <class State>
  void apply(size_t row, int weight, State& state) {
    if (weight == 0) return;
    if (const auto piece = pieces.at(row)) state.update(*piece, weight);
  }
  static void save(size_t /*arity*/, RowBuilder& out, std::string_view piece) { Pieces::save(piece, out); }

  Pieces pieces;
};

template <class Pieces>
class StampedPieces {
 public:
  explicit StampedPieces(const Fold& fold)
      : pieces_(fold),
        times_(fold.args.last(2)[0]->values<int64_t>()),
        positions_(fold.args.back()->values<int64_t>()) {}

  template <class State>
  void apply(size_t row, int weight, State& state) {
    if (weight == 0) return;
    if (const auto piece = pieces_.at(row)) state.update({times_[row], positions_[row]}, *piece, weight);
  }
  static void save(size_t /*arity*/, RowBuilder& out, Stamp stamp, std::string_view piece) {
    Pieces::save(piece, out);
    out.add(stamp.time, stamp.position);
  }

 private:
  Pieces pieces_;
  const int64_t* times_;
  const int64_t* positions_;
};

template <Side kSide>
AggregateRegistry::Method outermost() {
  return {.retracting = make_accumulator<Arrivals, &Arrivals::at<kSide>, PlainPieces<ValuePieces>>,
          .adding = make_accumulator<Outermost<kSide>, &Outermost<kSide>::result, PlainPieces<ValuePieces>>,
          .order_matters = true};
}

template <Side kSide>
AggregateRegistry::Method outermost_by_stamp() {
  using Kept = OutermostByStamp<kSide>;
  return {
      .retracting = make_accumulator<StampedValues, &StampedValues::at<kSide>, StampedPieces<ValuePieces>>,
      .adding = make_accumulator<Kept, &Kept::result, StampedPieces<ValuePieces>>,
      .order_matters = true};
}

using SortedPieces = OrderedValues<std::string_view>;

// Pieces that are sorted by the last argument, which holds the key of their ORDER BY.
template <class Pieces>
class KeyedPieces {
 public:
  explicit KeyedPieces(const Fold& fold)
      : pieces_(fold), keys_(borrow_rows(fold.args, fold.groups.size()), {{.index = fold.args.size() - 1}}) {}

  void apply(size_t row, int weight, SortedPieces& state) {
    if (weight == 0) return;
    if (const auto piece = pieces_.at(row))
      state.update(make_entry(keys_[row], ValueBytes{*piece}, entry_), weight);
  }
  static void save(size_t /*arity*/, RowBuilder& out, std::string_view entry) {
    Pieces::save(payload_of(entry)->bytes, out);
    const auto [column, row] = out.next_cell();
    decode_key_part(entry, {}, column, row);
  }

 private:
  Pieces pieces_;
  Keys keys_;
  std::string entry_;
};

template <class Pieces>
class Joiner {
 public:
  void add(std::string_view piece) {
    const bool is_first = !text_;
    Pieces::append(piece, is_first, is_first ? text_.emplace() : *text_);
    constrain_size(text_->size());
  }
  std::optional<std::string> take() && { return std::move(text_); }

 private:
  std::optional<std::string> text_;
};

template <class Pieces, class State>
std::optional<std::string> join_in_order(const State& pieces) {
  Joiner<Pieces> joiner;
  for (const std::string_view piece : pieces.in_order()) joiner.add(piece);
  return std::move(joiner).take();
}

template <class Pieces>
std::optional<std::string> join_by_key(const SortedPieces& pieces) {
  Joiner<Pieces> joiner;
  for (const auto& [entry, rows] : pieces.rows()) {
    for (int64_t row = 0; row < rows; ++row) joiner.add(payload_of(entry)->bytes);
  }
  return std::move(joiner).take();
}

// The text stops growing once it is too large to read.
template <class Pieces>
class Joined : public KeptBytes {
 public:
  using KeptBytes::KeptBytes;

  void update(std::string_view piece, int /*weight*/) {
    if (bytes_.size() <= limits::kValueBytes) Pieces::append(piece, !has_value_, bytes_);
    has_value_ = true;
  }

  std::optional<ValueBytes> text() const {
    constrain_size(bytes_.size());
    return result();
  }
};

template <class Pieces>
AggregateRegistry::Method joining_by_arrival() {
  return {.retracting = make_accumulator<Arrivals, join_in_order<Pieces, Arrivals>, PlainPieces<Pieces>>,
          .adding = make_accumulator<Joined<Pieces>, &Joined<Pieces>::text, PlainPieces<Pieces>>,
          .can_fail = true,
          .order_matters = true,
          .keeps_values = true};
}

template <class Pieces>
AggregateRegistry::Method joining_by_stamp() {
  return {.retracting =
              make_accumulator<StampedValues, join_in_order<Pieces, StampedValues>, StampedPieces<Pieces>>,
          .can_fail = true,
          .order_matters = true,
          .keeps_values = true};
}

template <class Pieces>
AggregateRegistry::Method joining_by_key() {
  return {.retracting = make_accumulator<SortedPieces, join_by_key<Pieces>, KeyedPieces<Pieces>>,
          .can_fail = true,
          .keeps_values = true};
}

}  // namespace

void add_sequences(AggregateRegistry& registry) {
  using enum TypeId;
  for (const TypeId type : argument_types()) {
    registry.add("first", {type}, type, outermost<Side::First>());
    registry.add("last", {type}, type, outermost<Side::Last>());
    registry.add("first in order", {type, BigInt, BigInt}, type, outermost_by_stamp<Side::First>());
    registry.add("last in order", {type, BigInt, BigInt}, type, outermost_by_stamp<Side::Last>());
  }
  registry.add("string_agg", {Text, Text}, Text, joining_by_arrival<TextPieces>());
  registry.add("string_agg", {Text, Text, Bytea}, Text, joining_by_key<TextPieces>());
  registry.add("string_agg in order", {Text, Text, BigInt, BigInt}, Text, joining_by_stamp<TextPieces>());
  for (const TypeId array : array_types()) {
    if (Type(array).is_vector()) continue;
    registry.add("array_agg", {array}, array, joining_by_arrival<ArrayPieces>());
    registry.add("array_agg", {array, Bytea}, array, joining_by_key<ArrayPieces>());
    registry.add("array_agg in order", {array, BigInt, BigInt}, array, joining_by_stamp<ArrayPieces>());
  }
}

}  // namespace weir
