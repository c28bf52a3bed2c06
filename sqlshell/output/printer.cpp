#include "sqlshell/output/printer.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/encoding/text_form.h"
#include "common/limits.h"
#include "common/strings.h"
#include "sqlshell/output/display.h"

namespace weir::shell {
namespace {

// Aligns the rows that come together. If later ones need wider columns, the heading is written again.
class TablePrinter final : public Printer {
 public:
  TablePrinter(std::vector<Heading> headings, std::ostream& out) : headings_(std::move(headings)), out_(out) {
    for (const Heading& heading : headings_) {
      names_.push_back(escape_controls(heading.name));
      widths_.push_back(std::max(display_width(names_.back()), heading.least_width));
    }
  }

  void row(std::span<const Cell> cells) override {
    if (held_.empty()) holds_until_ = Clock::now() + (rows_ == 0 ? kFirstWait : Clock::duration::zero());
    std::vector<std::string>& shown = held_.emplace_back();
    for (size_t i = 0; i < cells.size(); ++i) {
      shown.push_back(escape_controls(cells[i].value_or("NULL")));
      held_bytes_ += shown.back().size();
      const size_t width = std::min(display_width(shown.back()), kWidestColumn);
      needs_heading_ |= width > widths_[i];
      widths_[i] = std::max(widths_[i], width);
    }
    ++rows_;
    if (held_.size() >= kHeldRows || held_bytes_ >= kHeldBytes) release();
  }

  std::optional<Clock::time_point> holds_until() const override {
    return held_.empty() ? std::nullopt : std::optional(holds_until_);
  }

  void release() override {
    if (needs_heading_) write_heading();
    for (const std::vector<std::string>& cells : held_) write_line(cells);
    held_.clear();
    held_bytes_ = 0;
  }

  void finish() override {
    release();
    out_ << fmt::format("({} {})\n\n", rows_, rows_ == 1 ? "row" : "rows");
  }

 private:
  static constexpr Clock::duration kFirstWait = std::chrono::milliseconds(200);
  static constexpr size_t kHeldRows = 1000;
  static constexpr size_t kHeldBytes = 4 * limits::kMiB;
  static constexpr size_t kWidestColumn = 200;  // a longer value runs over, and pads no other row

  void write_heading() {
    write_line(names_);
    std::vector<std::string> rules;
    rules.reserve(widths_.size());
    for (const size_t width : widths_) rules.emplace_back(width + 2, '-');
    out_ << join(rules, "+") << '\n';
    needs_heading_ = false;
  }

  void write_line(const std::vector<std::string>& cells) {
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) {
      const size_t padding = widths_[i] - std::min(widths_[i], display_width(cells[i]));
      const bool to_the_right = headings_[i].kind == Heading::Kind::Number;
      line += i == 0 ? " " : " | ";
      if (to_the_right) line.append(padding, ' ');
      line += cells[i];
      if (!to_the_right && i + 1 < cells.size()) line.append(padding, ' ');
    }
    out_ << line << '\n';
  }

  std::vector<Heading> headings_;
  std::ostream& out_;
  std::vector<std::string> names_;
  std::vector<size_t> widths_;
  std::vector<std::vector<std::string>> held_;
  size_t held_bytes_ = 0;
  Clock::time_point holds_until_;
  size_t rows_ = 0;
  bool needs_heading_ = true;
};

class CsvPrinter final : public Printer {
 public:
  CsvPrinter(const std::vector<Heading>& headings, std::ostream& out) : out_(out) {
    std::vector<Cell> names;
    names.reserve(headings.size());
    for (const Heading& heading : headings) names.emplace_back(heading.name);
    CsvPrinter::row(names);
  }

  void row(std::span<const Cell> cells) override {
    line_.clear();
    for (size_t i = 0; i < cells.size(); ++i) {
      if (i > 0) line_ += ',';
      if (const Cell& cell = cells[i]) append(*cell);
    }
    out_ << line_ << '\n';
  }

 private:
  // Unquoted, an empty string would read back as NULL, and `\.` as the end of the data.
  void append(std::string_view value) {
    const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\r' || c == '\n'; };
    if (!value.empty() && value != "\\." && std::ranges::none_of(value, is_special)) {
      line_ += value;
      return;
    }
    line_ += '"';
    for (const char c : value) line_.append(c == '"' ? 2 : 1, c);
    line_ += '"';
  }

  std::ostream& out_;
  std::string line_;
};

void append_json_string(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else if (c == '\n') {
      out += "\\n";
    } else if (static_cast<uint8_t>(c) < ' ') {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += '"';
}

void append_json_value(const Cell& cell, const Heading& heading, std::string& out) {
  const Heading::Kind kind = heading.kind;
  if (!cell) {
    out += "null";
  } else if (heading.type.is_array()) {
    format_as_jsonb(Column::repeated(parse_value(*cell, heading.type, TimeZone()), 1), 0, TimeZone(), out);
  } else if (kind == Heading::Kind::Boolean) {
    out += *cell == "t" ? "true" : "false";
  } else if (kind == Heading::Kind::Json ||
             (kind == Heading::Kind::Number && *cell != "NaN" && !cell->ends_with("Infinity"))) {
    out += *cell;
  } else {
    append_json_string(*cell, out);
  }
}

class JsonPrinter final : public Printer {
 public:
  JsonPrinter(std::vector<Heading> headings, std::ostream& out) : headings_(std::move(headings)), out_(out) {}

  void row(std::span<const Cell> cells) override {
    line_ = "{";
    for (size_t i = 0; i < cells.size(); ++i) {
      if (i > 0) line_ += ',';
      append_json_string(headings_[i].name, line_);
      line_ += ':';
      append_json_value(cells[i], headings_[i], line_);
    }
    out_ << line_ << "}\n";
  }

 private:
  std::vector<Heading> headings_;
  std::ostream& out_;
  std::string line_;
};

}  // namespace

std::unique_ptr<Printer> make_printer(OutputFormat format, std::vector<Heading> headings, std::ostream& out) {
  if (format == OutputFormat::Csv) return std::make_unique<CsvPrinter>(headings, out);
  if (format == OutputFormat::Json) return std::make_unique<JsonPrinter>(std::move(headings), out);
  return std::make_unique<TablePrinter>(std::move(headings), out);
}

}  // namespace weir::shell
