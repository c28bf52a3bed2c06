#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/types/types.h"

namespace weir::shell {

enum class OutputFormat : uint8_t { Table, Csv, Json };

struct Heading {
  enum class Kind : uint8_t { Text, Number, Boolean, Json };

  std::string name;
  Kind kind = Kind::Text;
  size_t least_width = 0;
  Type type;
};

// A value in PostgreSQL's text form, or NULL.
using Cell = std::optional<std::string_view>;

// Writes one result as its rows come, in bounded memory.
class Printer {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~Printer() = default;

  virtual void row(std::span<const Cell> cells) = 0;
  // A printer may hold rows back to learn their widths. If it holds any, this is when to call `release`.
  virtual std::optional<Clock::time_point> holds_until() const { return std::nullopt; }
  // Writes the rows that have been held back.
  virtual void release() {}
  virtual void finish() {}
};

std::unique_ptr<Printer> make_printer(OutputFormat format, std::vector<Heading> headings, std::ostream& out);

}  // namespace weir::shell
