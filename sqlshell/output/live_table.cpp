#include "sqlshell/output/live_table.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>
#include <utility>

namespace weir::shell {
namespace {

constexpr size_t kSubscriptionColumns = 3;  // weir_position, weir_time and weir_diff

// A cell that sorts by its value if it is a number, and otherwise by its text.
struct SortableCell {
  auto operator<=>(const SortableCell&) const = default;

  double number = 0;
  std::optional<std::string> text;
};

size_t screen_lines() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : 24;
}

class LiveTable final : public Printer {
 public:
  LiveTable(std::vector<Heading> headings, std::ostream& out)
      : headings_(headings.begin() + kSubscriptionColumns, headings.end()),
        log_(make_printer(OutputFormat::Table, std::move(headings), out)),
        out_(out) {}

  void row(std::span<const Cell> cells) override {
    const bool removes = cells[2] == "-1";
    // A relation's first contents have no time.
    if (log_ && is_counting_ && (removes || !cells[1])) {
      if (log_->holds_until() == std::nullopt && rows_ > 0) out_ << '\n';
      log_.reset();
    }
    if (is_counting_) count(cells.subspan(kSubscriptionColumns), removes);
    if (log_) return log_->row(cells);
    is_whole_ = cells[0].has_value();
    is_stale_ = true;
    if (is_whole_ && Clock::now() >= next_draw_) release();
  }

  std::optional<Clock::time_point> holds_until() const override {
    if (log_) return log_->holds_until();
    return is_stale_ && is_whole_ ? std::optional(next_draw_) : std::nullopt;
  }

  void release() override {
    if (log_) return log_->release();
    if (is_stale_ && is_whole_) draw();
  }

  void finish() override { log_ ? log_->finish() : release(); }

 private:
  static constexpr size_t kMostRowsOfStream = 100'000;
  static constexpr auto kFrame = std::chrono::milliseconds(100);

  void count(std::span<const Cell> cells, bool removes) {
    std::vector<SortableCell> row;
    for (const Cell& cell : cells) {
      SortableCell& shown = row.emplace_back(SortableCell{.text = std::optional<std::string>(cell)});
      if (cell && headings_[row.size() - 1].kind == Heading::Kind::Number && cell != "NaN")
        shown.number = std::strtod(shown.text->c_str(), nullptr);
    }
    const auto entry = contents_.try_emplace(std::move(row)).first;
    rows_ += removes ? -1 : 1;
    if ((entry->second += removes ? -1 : 1) == 0) contents_.erase(entry);
    if (!log_ || contents_.size() <= kMostRowsOfStream) return;
    is_counting_ = false;
    contents_.clear();
  }

  void draw() {
    constexpr size_t kOtherLines = 5;
    const size_t room = std::max(screen_lines(), kOtherLines + 1) - kOtherLines;
    std::ostringstream frame;
    const std::unique_ptr<Printer> table = make_printer(OutputFormat::Table, headings_, frame);
    size_t shown = 0;
    for (auto entry = contents_.begin(); entry != contents_.end() && shown < room; ++entry) {
      std::vector<Cell> cells;
      for (const SortableCell& value : entry->first) cells.emplace_back(value.text);
      for (int64_t copy = 0; copy < entry->second && shown < room; ++copy, ++shown) table->row(cells);
    }
    table->release();
    frame << fmt::format("({}{} {})\n", std::cmp_less(shown, rows_) ? fmt::format("{} of ", shown) : "",
                         rows_, rows_ == 1 ? "row" : "rows");

    // A line that wrapped would spoil the count by which the cursor goes back up.
    if (drawn_lines_ > 0) out_ << fmt::format("\r\x1b[{}A\x1b[J", drawn_lines_);
    out_ << "\x1b[?7l" << frame.view() << "\x1b[?7h" << std::flush;
    drawn_lines_ = std::ranges::count(frame.view(), '\n');
    is_stale_ = false;
    next_draw_ = Clock::now() + kFrame;
  }

  std::vector<Heading> headings_;
  std::unique_ptr<Printer> log_;  // scrolls the rows until they prove to be a relation's
  std::ostream& out_;
  std::map<std::vector<SortableCell>, int64_t> contents_;
  int64_t rows_ = 0;
  bool is_counting_ = true;
  bool is_whole_ = true;  // the last row ended its step
  bool is_stale_ = false;
  Clock::time_point next_draw_;
  size_t drawn_lines_ = 0;
};

}  // namespace

bool is_subscription(const std::vector<Heading>& headings) {
  return headings.size() > kSubscriptionColumns && headings[0].name == "weir_position" &&
         headings[2].name == "weir_diff";
}

std::unique_ptr<Printer> make_live_table(std::vector<Heading> headings, std::ostream& out) {
  return std::make_unique<LiveTable>(std::move(headings), out);
}

}  // namespace weir::shell
