#pragma once

#include <vector>

#include "connectors/formats/buffered_decoder.h"
#include "connectors/formats/column_parser.h"
#include "connectors/formats/record.h"
#include "connectors/formats/scanner.h"

namespace weir {

// Cuts text into records for the formats that have lines. It passes over a byte-order mark and the
// lines to skip, takes LF, CRLF and CR alike, and counts lines as an editor shows them.
class LineDecoder : public BufferedDecoder {
 public:
  std::optional<uint64_t> whole_lines() const final {
    return unread().empty() ? std::optional(line_ - 1) : std::nullopt;
  }
  uint64_t lines_read() const final { return line_ - 1; }
  void skip_lines(uint64_t count) final { line_ += count; }

 protected:
  LineDecoder(Syntax syntax, uint64_t lines_to_skip);

  // Makes a fork expect no byte-order mark and no lines to skip.
  void start_midway() {
    at_start_ = false;
    lines_to_skip_ = 0;
  }

  // Up to `max_records` whole records, blank ones too, all from one block. They last until the next call.
  std::vector<Record>& next_records(size_t max_records);
  // The next lines, up to `max_rows`, if they make a grid of valid text. They are still to be taken.
  std::optional<Grid> peek_grid(size_t width, size_t max_rows);
  // Returns the number of its first line.
  uint64_t take(const Grid& grid);
  const Scanner& scanner() const { return scanner_; }

  // Reports the records that are not valid text, and marks them as malformed.
  void check_encoding(std::span<Record> records, RowErrors& errors) const;
  // Converts fields that lie in the block or in `holder`. A column of text shares both.
  template <class Fields>
  ColumnPtr parse_column(ColumnParser& parser, const Fields& fields, const Column& holder,
                         RowErrors& errors) const {
    Column values = parser.parse(fields, errors);
    if (values.type().is_string()) {
      lend_block_to(values);
      values.keep_text_of(holder);
    }
    return share(std::move(values));
  }

  // Gives the `absent` rows the column's `if_absent` value.
  static ColumnPtr fill_absent(ColumnPtr values, const InputColumn& column, const Selection& absent);

 private:
  bool skip_preamble();
  bool scan_more();
  size_t next_batch_lines(size_t max_rows) const;
  void collect_records(size_t max_records);
  bool completes_crlf(std::string_view line, char line_break);

  Scanner scanner_;
  std::vector<Record> records_;
  uint64_t lines_to_skip_;
  uint64_t line_ = 1;
  size_t lines_taken_ = 0;  // of the scanner's
  bool at_start_ = true;
  bool after_cr_ = false;
  bool last_line_ended_ = false;
};

}  // namespace weir
