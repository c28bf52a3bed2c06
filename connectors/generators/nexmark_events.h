#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "common/columns/column.h"

// Nexmark's auction site as one series of events, numbered from 0, which three streams share out.
// Every value is a function of its event's number, so the streams agree without knowing of each other.
namespace weir::nexmark {

// What three streams must have in common to agree.
struct Site {
  int64_t seed = 0;
  // In event time, so many events take so many microseconds.
  int64_t events = 1;
  int64_t micros = 100;
};

using Events = std::span<const int64_t>;

struct Attribute {
  std::string_view name;
  TypeId type;
  // Sets a value of the column for each event.
  void (*fill)(const Site& site, Events events, Column& column);
};

// Person, auction or bid.
struct Kind {
  // The event that is this kind's row number `row`, from 0.
  int64_t event_of(int64_t row) const;
  // How many of the first `events` events are of this kind.
  int64_t rows_among(int64_t events) const;

  std::string_view name;
  // Events come in rounds of 50, of which this kind has `share`, from `first` on.
  int64_t first;
  int64_t share;
  std::span<const Attribute> attributes;
};

std::span<const Kind> kinds();

}  // namespace weir::nexmark
