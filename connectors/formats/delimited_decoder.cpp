#include "connectors/formats/delimited_decoder.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "common/strings.h"
#include "connectors/formats/header.h"
#include "connectors/formats/line_decoder.h"

namespace weir {
namespace {

constexpr std::string_view kEndMarker = "\\.";

std::vector<uint32_t> fields_by_place(const std::vector<InputColumn>& columns) {
  std::vector<uint32_t> fields;
  fields.reserve(columns.size());
  for (const InputColumn& column : columns)
    fields.push_back((fields.empty() ? 0 : fields.back() + 1) + column.dropped_before);
  return fields;
}

size_t least_width_of(const std::vector<InputColumn>& columns, const std::vector<uint32_t>& fields) {
  size_t required = columns.size();
  while (required > 1 && columns[required - 1].if_absent) --required;
  return required == 0 ? 0 : fields[required - 1] + 1;
}

// The scanner has found every field of a block, so each needed column is converted in a loop of its own.
class DelimitedDecoder final : public LineDecoder {
 public:
  DelimitedDecoder(Dialect dialect, std::vector<InputColumn> columns, const TimeZone& zone)
      : LineDecoder(dialect.syntax, dialect.skip_rows),
        dialect_(std::move(dialect)),
        columns_(std::move(columns)),
        field_of_column_(fields_by_place(columns_)),
        width_(columns_.empty() ? 0 : field_of_column_.back() + 1 + columns_.back().dropped_after),
        least_width_(least_width_of(columns_, field_of_column_)),
        awaits_header_(dialect_.header != Header::None) {
    for (const InputColumn& column : columns_) parsers_.emplace_back(column, dialect_.values, zone);
  }

  std::optional<Decoded> next(size_t max_rows) override {
    while (!ended_) {
      if (const std::optional<Grid> grid = peek_tidy_rows(max_rows)) return decode(*grid);
      std::vector<Record>& records = next_records(awaits_header_ ? 1 : max_rows);
      if (records.empty()) return at_end_of_bytes();
      drop_non_rows(records);
      if (records.empty()) continue;
      if (!awaits_header_) return decode(records);
      read_header(records[0]);
    }
    consume(unread().size());
    return std::nullopt;
  }

  std::vector<Notice> notices() const override {
    std::vector<Notice> notices;
    if (dialect_.header == Header::None && first_row_width_ > width_) {
      notices.push_back(Notice(sqlstate::kNotice, "rows have {} fields, and those after field {} are ignored",
                               *first_row_width_, width_)
                            .with_hint(quoting_advice()));
    }
    if (line_of_empty_fields_) {
      notices.push_back(Notice(sqlstate::kNotice, "line {} has only empty fields, and is read as a row",
                               *line_of_empty_fields_)
                            .with_hint("If such lines are gaps between rows, set empty_rows = 'skip'."));
    }
    return notices;
  }

  std::unique_ptr<Decoder> fork() const override {
    if (!from_file() || !first_row_width_) return nullptr;
    auto fork = std::make_unique<DelimitedDecoder>(dialect_, columns_, TimeZone());
    fork->start_midway();
    fork->parsers_ = parsers_;
    fork->field_of_column_ = field_of_column_;
    fork->width_ = width_;
    fork->least_width_ = least_width_;
    fork->first_row_width_ = first_row_width_;
    fork->header_line_ = header_line_;
    fork->header_ends_in_cr_ = header_ends_in_cr_;
    fork->line_of_empty_fields_ = line_of_empty_fields_;
    fork->header_could_be_row_ = header_could_be_row_;
    fork->awaits_header_ = false;
    return fork;
  }

 private:
  bool from_file() const { return dialect_.values.origin == Origin::File; }

  std::nullopt_t at_end_of_bytes() const {
    if (finished() && awaits_header_ && dialect_.skip_rows > 0) {
      throw SqlError(sqlstate::kBadCopyFormat, "no header follows the {} skipped lines", dialect_.skip_rows)
          .with_hint("Lower skip_rows.");
    }
    return std::nullopt;
  }

  std::string_view raw_field(const Record& record, size_t field) const {
    const uint32_t* ends = scanner().field_ends().data() + record.first_field + field;
    const uint32_t start = ends[0] + 1;
    return {unread().data() + start, ends[1] - start};
  }

  // To COPY, an empty line can be one NULL.
  bool looks_blank(std::string_view raw) const {
    if (!from_file()) return raw.empty() && columns_.size() > 1 && !awaits_header_;
    return std::ranges::all_of(
        raw, [&](char c) { return c == dialect_.syntax.delimiter || c == ' ' || c == '\t'; });
  }

  bool has_usual_width(size_t fields) const { return fields >= least_width_ && fields <= width_; }
  bool has_required_column() const { return std::ranges::any_of(columns_, &InputColumn::is_required); }

  // Whether a line that looks blank has a row's number of fields.
  bool is_row_of_empty_fields(std::string_view raw) const {
    if (!from_file() || awaits_header_) return false;
    const size_t fields = std::ranges::count(raw, dialect_.syntax.delimiter) + 1;
    if (fields == 1 && has_required_column()) return false;  // it is merely a blank line
    if (dialect_.ignores_extra_fields) return fields >= least_width_;
    return first_row_width_.value_or(width_) == width_ ? has_usual_width(fields) : fields == first_row_width_;
  }

  // A line's break follows it in the block.
  static bool ends_in_cr(std::string_view raw) { return *(raw.data() + raw.size()) == '\r'; }

  // Most input is like its first row throughout, and needs no record for each line.
  std::optional<Grid> peek_tidy_rows(size_t max_rows) {
    if (!first_row_width_ || dialect_.skips_leading_spaces) return std::nullopt;
    const std::optional<Grid> grid = peek_grid(*first_row_width_, max_rows);
    return grid && has_only_rows(*grid) ? grid : std::nullopt;
  }

  bool has_only_rows(const Grid grid) const {
    std::array<bool, 256> may_start_non_row{};
    for (const char c : {' ', '\t', '\r', '\n', dialect_.syntax.delimiter, kEndMarker[0], kByteOrderMark[0],
                         header_line_[0]})
      may_start_non_row[static_cast<uint8_t>(c)] = true;
    for (size_t row = 0; row < grid.rows; ++row) {
      const std::string_view raw = grid.line(row);
      if (!may_start_non_row[static_cast<uint8_t>(*raw.data())]) continue;
      if (raw.empty() || looks_blank(raw) || raw == kEndMarker || repeats_header(raw)) return false;
    }
    return true;
  }

  bool repeats_header(std::string_view raw) const { return without_byte_order_mark(raw) == header_line_; }

  void drop_non_rows(std::vector<Record>& records) {
    if (!from_file()) {
      const auto marker = std::ranges::find(records, kEndMarker, &Record::raw);
      ended_ = marker != records.end();
      records.erase(marker, records.end());
    }
    std::erase_if(records, [&](const Record& record) {
      if (looks_blank(record.raw))
        return dialect_.empty_rows == LineRule::Skip || !is_row_of_empty_fields(record.raw);
      return !header_line_.empty() && repeats_header(record.raw) && skips_repeated_header(record.raw);
    });
  }

  // Files that were joined end to end repeat their header, and their byte-order mark.
  bool skips_repeated_header(std::string_view raw) const {
    if (dialect_.repeated_header != LineRule::Unsaid) return dialect_.repeated_header == LineRule::Skip;
    return !header_could_be_row_ || raw.starts_with(kByteOrderMark);
  }

  void check_doubtful_lines(std::span<const Record> records, RowErrors& errors) {
    for (RowIndex row = 0; row < records.size(); ++row) {
      const std::string_view raw = records[row].raw;
      if (looks_blank(raw)) {
        if (dialect_.empty_rows != LineRule::Unsaid) continue;
        // Delimiters alone are how a database writes a row of NULLs, and how a spreadsheet saves a gap
        // between rows. A spreadsheet ends its lines with a CR, but so do some other programs.
        if (!header_ends_in_cr_ && !ends_in_cr(raw) && !has_required_column()) {
          line_of_empty_fields_ = line_of_empty_fields_.value_or(records[row].line);
          continue;
        }
        errors.push_back(
            {row,
             SqlError(sqlstate::kBadCopyFormat,
                      "every field is empty, so it may be a row of NULLs or a gap between rows")
                 .with_hint("Set empty_rows = 'skip' if such lines are gaps, or 'read' if they are rows.")});
      } else if (dialect_.repeated_header == LineRule::Unsaid && repeats_header(raw)) {
        errors.push_back(
            {row,
             SqlError(sqlstate::kBadCopyFormat, "it is the same as the header, but could also be a row")
                 .with_hint("Set repeated_header = 'skip' if files were joined, or 'read' if it is a row.")});
      }
    }
  }

  void read_header(const Record& record) {
    if (dialect_.header == Header::Match) check_exact_match(split_header(record), columns_);
    if (dialect_.header == Header::ByName) {
      const HeaderLine header = split_header(record);
      field_of_column_ = match_by_name(header, columns_, dialect_.syntax.delimiter);
      header_could_be_row_ = could_be_row(header);
      header_line_ = record.raw;
      header_ends_in_cr_ = ends_in_cr(record.raw);
      least_width_ = width_ = record.fields;
      named_width_ = width_;
      while (named_width_ > 0 && trim_space(raw_field(record, named_width_ - 1)).empty()) --named_width_;
      dialect_.skips_leading_spaces = has_space_after_each_delimiter(record);
    }
    awaits_header_ = false;
  }

  bool could_be_row(const HeaderLine& header) {
    Column holder(TypeId::Text, 0);
    RowErrors errors;
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (const uint32_t field = field_of_column_[column]; field != kAbsentField)
        parsers_[column].parse(std::array{hold_field(header.names[field], holder)}, errors);
    }
    return errors.empty();
  }

  bool has_space_after_each_delimiter(const Record& record) const {
    for (size_t field = 1; field < named_width_; ++field) {
      if (!raw_field(record, field).starts_with(' ')) return false;
    }
    return named_width_ > 1;
  }

  HeaderLine split_header(const Record& record) const {
    constexpr size_t kFollowingBytes = 16 * limits::kKiB;
    const size_t end = record.raw.data() + record.raw.size() - unread().data();
    HeaderLine header{.record = record, .following = unread().substr(end, kFollowingBytes)};
    Column holder(TypeId::Text, 0);
    try {
      check_text(record.raw);
      for (size_t field = 0; field < record.fields; ++field) {
        const FieldText name = dialect_.read_field(raw_field(record, field), holder);
        header.names.emplace_back(name.data() ? name : dialect_.null);
      }
    } catch (SqlError& error) {
      error.message = fmt::format("line {}: {}", record.line, error.message);
      const std::string advice = delimiter_advice(record.raw, dialect_.syntax.delimiter);
      if (error.code == sqlstate::kBadCopyFormat && !advice.empty()) error.hint = advice;
      throw;
    }
    return header;
  }

  Decoded decode(const Grid& grid) {
    const uint64_t first_line = take(grid);
    RowErrors errors;
    std::vector<ColumnPtr> columns;
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (!columns_[column].needed) continue;
      const uint32_t field = field_of_column_[column];
      columns.push_back(field == kAbsentField
                            ? share(Column::repeated(*columns_[column].if_absent, grid.rows))
                            : decode_column({grid, field}, column, errors));
    }
    if (!errors.empty()) {
      std::vector<Record> records;
      for (size_t row = 0; row < grid.rows; ++row) records.push_back({grid.line(row), first_line + row});
      return assemble(records, std::move(columns), std::move(errors));
    }
    Decoded decoded{.rows = {std::move(columns), grid.rows}, .lines = std::vector<uint64_t>(grid.rows)};
    std::iota(decoded.lines.begin(), decoded.lines.end(), first_line);
    return decoded;
  }

  Decoded decode(std::span<Record> records) {
    RowErrors errors;
    check_encoding(records, errors);
    if (from_file()) check_doubtful_lines(records, errors);
    if (from_file() && scanner().may_have_text_after_quote()) check_quotes(records, errors);
    check_widths(records, errors);
    std::vector<ColumnPtr> columns;
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (columns_[column].needed) columns.push_back(decode_column(records, column, errors));
    }
    return assemble(records, std::move(columns), std::move(errors));
  }

  // Also in fields that are not needed: a quote that is left open there swallows the rows after it.
  void check_quotes(std::span<Record> records, RowErrors& errors) const {
    Column holder(TypeId::Text, 0);
    for (RowIndex row = 0; row < records.size(); ++row) {
      try {
        for (size_t field = 0; field < records[row].fields; ++field) {
          dialect_.read_field(raw_field(records[row], field), holder);
        }
      } catch (const SqlError& error) {
        errors.push_back({row, error});
        records[row].fields = 0;
      }
    }
  }

  void check_widths(std::span<Record> records, RowErrors& errors) {
    if (!first_row_width_) first_row_width_ = sets_width(records[0]) ? records[0].fields : width_;
    for (RowIndex row = 0; row < records.size(); ++row) {
      Record& record = records[row];
      if (has_usual_width(record.fields) || record.fields == *first_row_width_ || record.fields == 0)
        continue;
      if (columns_.empty() && record.raw.empty()) continue;
      if (dialect_.ignores_extra_fields && record.fields > width_) continue;
      errors.push_back({row, wrong_width(record)});
      record.fields = 0;
    }
  }

  // A file's rows may all have undeclared fields, or differ from the header by trailing delimiters.
  // The first row shows that; a later one that differs has more likely lost its quotes.
  bool sets_width(const Record& record) const {
    if (!from_file()) return false;
    if (dialect_.header == Header::None) return record.fields > width_;
    for (size_t field = width_; field < record.fields; ++field) {
      if (!trim_space(raw_field(record, field)).empty()) return false;
    }
    return record.fields >= named_width_;
  }

  std::string quoting_advice() const {
    const bool may_be_decimal_comma = from_file() && dialect_.syntax.delimiter == ',' &&
                                      !dialect_.values.decimal_comma &&
                                      std::ranges::any_of(columns_, has_fraction, &InputColumn::type);
    return fmt::format("A value that holds the delimiter must be quoted.{}",
                       may_be_decimal_comma ? " A decimal comma also needs decimal_separator = ','." : "");
  }

  SqlError wrong_width(const Record& record) const {
    const auto missing = std::ranges::find_if(
        field_of_column_, [&](uint32_t field) { return field != kAbsentField && field >= record.fields; });
    std::string cause = record.fields > width_ ? "extra data after last expected column" : "missing data";
    if (missing != field_of_column_.end()) {
      cause += " for column " + quote_name(columns_[missing - field_of_column_.begin()].name);
    }
    std::string hint = delimiter_advice(record.raw, dialect_.syntax.delimiter);
    if (hint.empty() && record.fields > width_ && dialect_.is_csv()) hint = quoting_advice();
    return SqlError(sqlstate::kBadCopyFormat, "{}: expected {} fields, found {} in \"{}\"", cause, width_,
                    record.fields, printable(record.raw, 100))
        .with_hint(std::move(hint));
  }

  ColumnPtr decode_column(std::span<const Record> records, size_t column, RowErrors& errors) {
    Column holder(TypeId::Text, 0);
    collect_fields(records, field_of_column_[column]);
    if (!fields_are_literal() || !dialect_.null.empty()) {
      interpret_fields(columns_[column], holder, errors);
    }
    Selection absent;
    for (RowIndex row = 0; columns_[column].if_absent && row < records.size(); ++row) {
      if (field_of_column_[column] >= records[row].fields) absent.push_back(row);
    }
    return fill_absent(parse_column(parsers_[column], fields_, holder, errors), columns_[column], absent);
  }

  ColumnPtr decode_column(const GridColumn& fields, size_t column, RowErrors& errors) {
    Column holder(TypeId::Text, 0);
    if (dialect_.null.empty()) return parse_column(parsers_[column], fields, holder, errors);
    fields_.resize(fields.size());
    for (size_t row = 0; row < fields.size(); ++row) fields_[row] = fields.raw(row);
    interpret_fields(columns_[column], holder, errors);
    return parse_column(parsers_[column], fields_, holder, errors);
  }

  bool fields_are_literal() const { return !scanner().may_have_quoting() && !dialect_.skips_leading_spaces; }

  void collect_fields(std::span<const Record> records, size_t field) {
    fields_.resize(records.size());
    const char* text = unread().data();
    const uint32_t* ends = scanner().field_ends().data();
    const bool empty_is_null = dialect_.null.empty();
    FieldText* out = fields_.data();
    for (const Record& record : records) {
      if (field >= record.fields) [[unlikely]] {
        *out++ = {};
        continue;
      }
      const uint32_t* bounds = ends + record.first_field + field;
      const uint32_t start = bounds[0] + 1;
      const uint32_t size = bounds[1] - start;
      *out++ = {size == 0 && empty_is_null ? nullptr : text + start, size};
    }
  }

  void interpret_fields(const InputColumn& column, Column& holder, RowErrors& errors) {
    const bool are_literal = fields_are_literal();
    for (RowIndex row = 0; row < fields_.size(); ++row) {
      FieldText& field = fields_[row];
      if (field.data() == nullptr || (are_literal && field != dialect_.null)) continue;
      try {
        field = dialect_.read_field(field, holder);
      } catch (const SqlError& error) {
        errors.push_back({row, value_error(error, column, "")});
        field = {};
      }
    }
  }

  Dialect dialect_;
  std::vector<InputColumn> columns_;
  std::vector<ColumnParser> parsers_;
  std::vector<uint32_t> field_of_column_;
  std::vector<FieldText> fields_;  // of the column in hand
  size_t width_;                   // the number of fields in a row
  size_t least_width_;             // `width_` less the last columns that a line with no header may lack
  size_t named_width_ = 0;         // `width_` less any fields that end the header and have no name
  std::optional<size_t> first_row_width_;
  std::string header_line_;  // of a file
  bool header_could_be_row_ = false;
  std::optional<uint64_t> line_of_empty_fields_;  // the first
  bool header_ends_in_cr_ = false;
  bool awaits_header_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Decoder> delimited_decoder(Dialect dialect, std::vector<InputColumn> columns,
                                           const TimeZone& zone) {
  return std::make_unique<DelimitedDecoder>(std::move(dialect), std::move(columns), zone);
}

}  // namespace weir
