#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>

#include "common/encoding/bytes.h"

namespace weir {

// Some rows of a sketch's arguments, in none of which the first is NULL.
struct Items {
  std::span<const Column* const> columns;
  const uint64_t* words;  // for every row of the columns; see words.h
  std::span<const RowIndex> rows;
};

// The first `size` bytes of a buffer, in which they never change.
struct SharedBytes {
  static SharedBytes of(std::string bytes) {
    const size_t size = bytes.size();
    return {std::make_shared<const std::string>(std::move(bytes)), size};
  }
  std::string_view view() const { return {buffer->data(), size}; }

  std::shared_ptr<const std::string> buffer;
  size_t size = 0;
};

using Answer = std::variant<std::monostate, int64_t, double, SharedBytes>;

// Sets a row of a function's result. Throws if the type cannot hold it.
void store(const Answer& answer, Column& result, size_t row);

// Stores the answer that `ask` gives. An error leaves the row NULL, and is added to `errors`.
template <class Ask>
void store_or_report(const Ask& ask, Column& result, RowIndex row, RowErrors& errors) {
  try {
    store(ask(), result, row);
  } catch (SqlError& error) {
    result.set_null(row);
    errors.push_back({row, std::move(error)});
  }
}

// A summary of the rows of one group, in bounded memory. It does not depend on how they are cut into `Items`.
class Sketch {
 public:
  virtual ~Sketch() = default;

  virtual void add(const Items& items) = 0;
  // Takes back rows that were added. Only the sketches of retracting.h can.
  virtual void remove(const Items& /*items*/) { WEIR_UNREACHABLE(); }
  // Adds the rows of a sketch with the same settings. Only a method with Sketching::Merges can.
  virtual void merge(const Sketch& /*other*/) { WEIR_UNREACHABLE(); }
  // The answer stays the same until the sketch changes. Throws SqlError if there is none.
  virtual Answer answer() = 0;
  // Gives up accuracy, so as to take about half the memory for each halving since it was made.
  virtual void shrink_to(int halvings) = 0;
  // No more rows will come, so it may make itself smaller and quicker to merge.
  virtual void seal() {}

  virtual size_t bytes() const = 0;
  // The bytes are stored, so a change to a sketch's form needs a new version of the tables that hold it.
  virtual void save(ByteWriter& out) const = 0;
  // Is called on a sketch that is new.
  virtual void restore(ByteReader& in) = 0;
};

// What a sketch needs to know of each value.
enum class Words : uint8_t { None, Hashes, Ranks };

// A method, with its settings.
struct SketchSpec {
  std::function<std::unique_ptr<Sketch>()> make;
  Words words = Words::None;
  size_t blocks = 64;  // the number of blocks in which a sliding window is kept
};

inline constexpr int kMostHalvings = 16;

}  // namespace weir
