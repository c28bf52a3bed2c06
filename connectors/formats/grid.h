#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weir {

// Lines that follow one another, each with the same number of fields and no quoting. A field is found by
// arithmetic on the scanner's list, so nothing is written down for each line.
struct Grid {
  std::string_view line(size_t row) const { return between(row * width, (row + 1) * width); }
  std::string_view field(size_t row, size_t column) const {
    return between(row * width + column, row * width + column + 1);
  }
  std::string_view between(size_t first, size_t end) const {
    const uint32_t start = ends[first] + 1;
    return {text + start, ends[end] - start};
  }

  const char* text;
  const uint32_t* ends;  // as Scanner::field_ends(), from the entry before the first line
  size_t width;
  size_t rows;
};

// One field of each line. An empty one is a NULL, and so has no data().
struct GridColumn {
  size_t size() const { return grid.rows; }
  std::string_view raw(size_t row) const { return grid.field(row, column); }
  std::string_view operator[](size_t row) const { return raw(row).empty() ? std::string_view() : raw(row); }

  Grid grid;
  size_t column;
};

}  // namespace weir
