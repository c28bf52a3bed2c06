#include "connectors/formats/line_decoder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/strings.h"

namespace weir {
namespace {

uint64_t count_line_breaks(std::string_view text) {
  uint64_t count = 0;
  char previous = '\0';
  for (const char c : text) {
    count += static_cast<uint64_t>(c == '\r' || (c == '\n' && previous != '\r'));
    previous = c;
  }
  return count;
}

}  // namespace

LineDecoder::LineDecoder(Syntax syntax, uint64_t lines_to_skip)
    : scanner_(syntax), lines_to_skip_(lines_to_skip) {}

std::vector<Record>& LineDecoder::next_records(size_t max_records) {
  WEIR_ASSERT(max_records > 0);
  records_.clear();
  if (!skip_preamble()) return records_;
  while (records_.empty() && (lines_taken_ < scanner_.line_ends().size() || scan_more())) {
    collect_records(max_records);
  }
  return records_;
}

std::optional<Grid> LineDecoder::peek_grid(size_t width, size_t max_rows) {
  if (!skip_preamble()) return std::nullopt;
  while (lines_taken_ == scanner_.line_ends().size()) {
    if (!scan_more()) return std::nullopt;
  }
  if (scanner_.may_have_quoting()) return std::nullopt;
  const uint32_t first = lines_taken_ == 0 ? 0 : scanner_.line_ends()[lines_taken_ - 1];
  const Grid grid{unread().data(), scanner_.field_ends().data() + first, width, next_batch_lines(max_rows)};
  uint32_t expected = first;
  uint32_t differences = 0;
  for (const uint32_t last : scanner_.line_ends().subspan(lines_taken_, grid.rows)) {
    expected += static_cast<uint32_t>(width);
    differences |= last ^ expected;
  }
  if (differences != 0) return std::nullopt;
  const bool is_valid = !scanner_.may_have_nul_or_non_ascii() || is_text(grid.between(0, grid.rows * width));
  return is_valid ? std::optional(grid) : std::nullopt;
}

uint64_t LineDecoder::take(const Grid& grid) {
  lines_taken_ += grid.rows;
  after_cr_ = grid.text[grid.ends[grid.rows * grid.width]] == '\r';
  return std::exchange(line_, line_ + grid.rows);
}

// A block's lines are shared out evenly, since a small batch costs more for each row.
size_t LineDecoder::next_batch_lines(size_t max_rows) const {
  const size_t lines = scanner_.line_ends().size() - lines_taken_;
  const size_t batches = (lines - 1) / max_rows + 1;
  return (lines - 1) / batches + 1;
}

// Skipped lines are not scanned, since a title may hold a lone quote.
bool LineDecoder::skip_preamble() {
  if (at_start_) {
    if (unread().starts_with(kByteOrderMark)) {
      consume(kByteOrderMark.size());
    } else if (kByteOrderMark.starts_with(unread()) && !finished()) {
      return false;
    }
    at_start_ = false;
  }
  while (line_ <= lines_to_skip_) {
    const std::string_view text = unread();
    const size_t end = text.find_first_of("\r\n");
    if (end == std::string_view::npos) {
      consume(text.size());
      after_cr_ = after_cr_ && text.empty();
      return false;
    }
    if (!completes_crlf(text.substr(0, end), text[end])) ++line_;
    consume(end + 1);
  }
  return true;
}

bool LineDecoder::scan_more() {
  consume(scanner_.drop_lines());
  lines_taken_ = 0;
  if (scanner_.scanned() > limits::kValueBytes) {
    throw row_too_long(line_).with_hint(scanner_.in_quotes() ? "A quote on that line is not closed." : "");
  }
  if (scanner_.scanned() == unread().size()) {
    if (!finished() || unread().empty()) return false;
    if (last_line_ended_) {
      throw SqlError(sqlstate::kBadCopyFormat, "line {}: {}", line_,
                     scanner_.in_quotes() ? "unterminated CSV quoted field" : "the data ends in a backslash")
          .with_detail(fmt::format("The row starts: {}", printable(unread(), 100)));
    }
    feed("\n");
    last_line_ended_ = true;
  }
  scanner_.scan(unread().substr(0, std::min(scanner_.scanned() + kBlockBytes, limits::kValueBytes + 1)));
  return true;
}

void LineDecoder::collect_records(size_t max_records) {
  const char* text = unread().data();
  const uint32_t* field_ends = scanner_.field_ends().data();
  const std::span<const uint32_t> line_ends = scanner_.line_ends();
  const bool may_span_lines = scanner_.may_have_hidden_breaks();
  records_.resize(std::min(max_records, line_ends.size() - lines_taken_));
  Record* out = records_.data();
  Record* const full = out + records_.size();
  size_t taken = lines_taken_;
  uint64_t line = line_;
  for (uint32_t first = taken == 0 ? 0 : line_ends[taken - 1]; out != full && taken < line_ends.size();) {
    const uint32_t last = line_ends[taken++];
    const uint32_t start = field_ends[first] + 1;
    const std::string_view raw(text + start, field_ends[last] - start);
    if (!completes_crlf(raw, text[field_ends[last]])) {
      *out++ = {raw, line, first, last - first};
      line += 1 + (may_span_lines ? count_line_breaks(raw) : 0);
    }
    first = last;
  }
  records_.resize(out - records_.data());
  lines_taken_ = taken;
  line_ = line;
}

// A line ends at its CR, so that it does not wait for an LF that may never come.
bool LineDecoder::completes_crlf(std::string_view line, char line_break) {
  const bool completes = after_cr_ && line.empty() && line_break == '\n';
  after_cr_ = line_break == '\r';
  return completes;
}

void LineDecoder::check_encoding(std::span<Record> records, RowErrors& errors) const {
  if (!scanner_.may_have_nul_or_non_ascii()) return;
  for (RowIndex row = 0; row < records.size(); ++row) {
    try {
      check_text(records[row].raw);
    } catch (const SqlError& error) {
      errors.push_back({row, error});
      records[row].fields = 0;
    }
  }
}

ColumnPtr LineDecoder::fill_absent(ColumnPtr values, const InputColumn& column, const Selection& absent) {
  if (absent.empty()) return values;
  const Column filler = Column::repeated(column.if_absent.value(), 1);
  std::vector<RowPlace> places;
  for (RowIndex row = 0; row < values->size(); ++row) places.push_back({0, row});
  for (const RowIndex row : absent) places[row] = {1, 0};
  return share(gather(std::array{values.get(), &filler}, places));
}

}  // namespace weir
