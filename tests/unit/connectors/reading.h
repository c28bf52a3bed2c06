#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "common/encoding/text_form.h"
#include "connectors/source.h"

// Shows what a decoder or a source gives as lines of text, which are easy to compare.
namespace weir {

using Lines = std::vector<std::string>;
using Columns = std::vector<InputColumn>;
using Options = std::vector<Option>;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

inline std::string show(const SqlError& error) {
  return fmt::format("{} {} [{}]", error.code, error.message, error.hint);
}

// A good row is its values with | between them. A bad row stands in its place among them.
inline void show(const Decoded& decoded, Lines& lines) {
  auto bad = decoded.bad_rows.begin();
  for (size_t row = 0; row <= decoded.rows.count; ++row) {
    for (; bad != decoded.bad_rows.end() && bad->rows_before == row; ++bad) lines.push_back(show(bad->error));
    if (row == decoded.rows.count) break;
    std::string& line = lines.emplace_back();
    for (const ColumnPtr& column : decoded.rows.columns) {
      if (&column != decoded.rows.columns.data()) line += '|';
      line += format_value(column->get(row), {});
    }
  }
}

// The lines that `read` adds, and then the error that stops it, if any.
template <class Read>
Lines lines_of(Read read) {
  Lines lines;
  try {
    read(lines);
  } catch (const SqlError& error) {
    lines.push_back("stop: " + show(error));
  }
  return lines;
}

inline Lines read_source(const Options& given, const SourceContext& context, size_t max_rows = 1000) {
  return lines_of([&](Lines& lines) {
    OptionReader options(given);
    const auto source = make_source(options, context);
    options.refuse_unknown();
    std::vector<bool> needed;
    for (const InputColumn& column : context.columns) needed.push_back(column.needed);
    const auto reader = source->open(needed);
    while (const auto decoded = reader->read(max_rows, 0)) {
      EXPECT_LE(decoded->rows.count + decoded->bad_rows.size(), max_rows);
      show(*decoded, lines);
    }
    for (const Notice& notice : reader->notices()) lines.push_back(show(notice));
  });
}

}  // namespace weir
