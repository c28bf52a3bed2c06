#include "connectors/formats/format.h"

#include <algorithm>
#include <ranges>

#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "connectors/formats/binary_format.h"
#include "connectors/formats/delimited_decoder.h"
#include "connectors/formats/encoding.h"
#include "connectors/formats/input_format.h"
#include "connectors/formats/json_encoder.h"

namespace weir {
namespace {

class DelimitedEncoder final : public Encoder {
 public:
  DelimitedEncoder(Dialect dialect, Schema schema, std::vector<bool> force_quotes, TimeZone zone,
                   bool is_for_file = false)
      : dialect_(std::move(dialect)),
        schema_(std::move(schema)),
        force_quotes_(std::move(force_quotes)),
        zone_(std::move(zone)) {
    if (is_for_file) header(header_line_);
  }

  void header(std::string& out) override {
    if (dialect_.header == Header::None) return;
    for (size_t i = 0; i < schema_.size(); ++i) {
      if (i > 0) out += dialect_.syntax.delimiter;
      value_ = schema_[i].name;
      escape_formula();
      write(value_, false, out);
    }
    out += '\n';
  }

  void row(const Rows& rows, size_t index, std::string& out) override {
    const size_t start = out.size();
    write_row(rows, index, false, out);
    if (std::string_view(out).substr(start) != header_line_) return;
    // Quotes tell it from the header of a file that was joined to this one.
    out.resize(start);
    write_row(rows, index, true, out);
  }

  void trailer(std::string&) override {}

 private:
  void write_row(const Rows& rows, size_t index, bool quotes_all, std::string& out) {
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      if (i > 0) out += dialect_.syntax.delimiter;
      if (rows.columns[i]->is_null(index)) {
        out += dialect_.null;
        continue;
      }
      value_.clear();
      format_into(*rows.columns[i], index, zone_, value_);
      if (schema_[i].type.is_string()) escape_formula();
      write(value_, quotes_all || force_quotes_[i], out);
    }
    out += '\n';
  }

  // A spreadsheet shows what follows an apostrophe as text.
  void escape_formula() {
    if (dialect_.escapes_formulas && value_.find_first_of("=+-@\t\r") == 0) value_.insert(0, 1, '\'');
  }

  void write(std::string_view value, bool force_quotes, std::string& out) const {
    const bool looks_like_end_marker = schema_.size() == 1 && value == "\\.";
    dialect_.write_field(value, force_quotes || looks_like_end_marker, out);
  }

  Dialect dialect_;
  Schema schema_;
  std::vector<bool> force_quotes_;
  TimeZone zone_;
  std::string value_;
  std::string header_line_;  // empty for COPY, which writes as PostgreSQL does
};

Header read_header_option(OptionReader& options) {
  if (equals_ignoring_case(options.text("header").value_or(""), "match")) return Header::Match;
  return options.boolean("header").value_or(false) ? Header::Skip : Header::None;
}

class DelimitedFormat final : public Format {
 public:
  DelimitedFormat(OptionReader& options, bool is_csv)
      : dialect_(read_dialect(options, is_csv, is_csv ? ',' : '\t', Origin::Copy)),
        encoding_(options),
        force_quote_(options.text("force_quote")) {
    dialect_.header = read_header_option(options);
    dialect_.escapes_formulas = is_csv && options.boolean("escape_formulas").value_or(false);
  }

  bool is_binary() const override { return false; }

  std::unique_ptr<Decoder> decoder(std::vector<InputColumn> columns, TimeZone zone) const override {
    if (force_quote_) throw SqlError(sqlstate::kNotSupported, "FORCE_QUOTE cannot be used with COPY FROM");
    return encoding_.wrap(delimited_decoder(dialect_, std::move(columns), zone));
  }

  std::unique_ptr<Encoder> encoder(Schema schema, TimeZone zone) const override {
    if (dialect_.header == Header::Match) {
      throw SqlError(sqlstate::kNotSupported, "HEADER MATCH cannot be used with COPY TO");
    }
    return encoding_.wrap(std::make_unique<DelimitedEncoder>(dialect_, schema, forced_columns(schema), zone));
  }

 private:
  // FORCE_QUOTE is "*", or names with commas between them.
  std::vector<bool> forced_columns(const Schema& schema) const {
    std::vector<bool> forced(schema.size(), force_quote_ == "*");
    if (!force_quote_ || force_quote_ == "*") return forced;
    for (const auto part : std::views::split(*force_quote_, ',')) {
      const std::string_view name = trim_space({part.begin(), part.end()});
      const auto found = std::ranges::find(schema, name, &Field::name);
      if (found == schema.end()) {
        throw SqlError(sqlstate::kInvalidColumnReference, "FORCE_QUOTE column {} not referenced by COPY",
                       quote_name(name));
      }
      forced[found - schema.begin()] = true;
    }
    return forced;
  }

  Dialect dialect_;
  Encoding encoding_;
  std::optional<std::string> force_quote_;
};

// JSON lines, or CSV as a file source reads it.
class NamedFormat final : public Format {
 public:
  explicit NamedFormat(OptionReader& options) : options_(options) { input(options, {}, TimeZone()); }

  bool is_binary() const override { return false; }

  std::unique_ptr<Decoder> decoder(std::vector<InputColumn> columns, TimeZone zone) const override {
    OptionReader options = options_;
    return input(options, std::move(columns), zone).decoder();
  }

  std::unique_ptr<Encoder> encoder(Schema schema, TimeZone zone) const override {
    OptionReader options = options_;
    return output_format(options, zone)(std::move(schema));
  }

 private:
  static InputFormat input(OptionReader& options, std::vector<InputColumn> columns, const TimeZone& zone) {
    return {options, InputFormat::Framing::File, "", std::move(columns), zone};
  }

  OptionReader options_;
};

void refuse_options(OptionReader& options, std::initializer_list<std::string_view> names,
                    std::string_view format) {
  for (const std::string_view name : names) {
    if (!options.text(name)) continue;
    throw SqlError(sqlstate::kNotSupported, "COPY's {} cannot be used with FORMAT {}", ascii_upper(name),
                   format);
  }
}

}  // namespace

std::string Decoded::place_of(size_t row) const {
  if (origins.empty()) return fmt::format("{} {}", line_word, lines[row]);
  return fmt::format("{}, {} {}", origins[origins.size() == 1 ? 0 : origin_of_row[row]], line_word,
                     lines[row]);
}

Decoded concatenate(std::vector<Decoded> parts) {
  if (parts.size() == 1) return std::move(parts[0]);
  Decoded all;
  std::vector<Rows> rows;
  for (Decoded& part : parts) {
    for (BadRow& bad : part.bad_rows)
      all.bad_rows.emplace_back(std::move(bad)).rows_before += all.lines.size();
    all.lines.insert(all.lines.end(), part.lines.begin(), part.lines.end());
    all.edits.insert(all.edits.end(), part.edits.begin(), part.edits.end());
    rows.push_back(std::move(part.rows));
  }
  all.rows = concatenate(rows);
  return all;
}

EncoderMaker output_format(OptionReader& options, const TimeZone& zone, OutputDefaults defaults) {
  const Encoding encoding(options);
  if (options.choice("format", {"csv", "json"}).value_or(defaults.is_json ? "json" : "csv") == "json")
    return [=](Schema schema) { return encoding.wrap(json_encoder(std::move(schema), zone)); };
  Dialect dialect = read_dialect(options, true, defaults.delimiter, Origin::File);
  dialect.escapes_formulas = options.boolean("escape_formulas").value_or(false);
  if (defaults.may_have_header && options.boolean("header").value_or(true)) dialect.header = Header::Skip;
  return [=](Schema schema) {
    std::vector<bool> force_quotes(schema.size());
    return encoding.wrap(
        std::make_unique<DelimitedEncoder>(dialect, std::move(schema), std::move(force_quotes), zone, true));
  };
}

std::unique_ptr<Format> copy_format(OptionReader& options) {
  const std::string format = options.choice("format", {"text", "csv", "binary", "json"}).value_or("text");
  if (format == "json" || (format == "csv" && options.boolean("by_name").value_or(false)))
    return std::make_unique<NamedFormat>(options);
  if (format != "csv") refuse_options(options, {"quote", "escape", "force_quote"}, format);
  if (format != "binary") return std::make_unique<DelimitedFormat>(options, format == "csv");
  refuse_options(options, {"delimiter", "null", "header", "encoding"}, format);
  return binary_format();
}

}  // namespace weir
