#include "sqlshell/output/progress_line.h"

#include <unistd.h>

#include <iostream>
#include <utility>

#include "sqlshell/output/display.h"

namespace weir::shell {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

}  // namespace

bool ProgressLine::is_visible() { return isatty(STDERR_FILENO) != 0; }

void ProgressLine::show(std::string_view text) {
  if (has_made_way_ || !is_visible()) return;
  std::cerr << kEraseLine + escape_controls(text);
  is_shown_ = true;
}

void ProgressLine::erase() {
  if (std::exchange(is_shown_, false)) std::cerr << kEraseLine;
}

void ProgressLine::make_way_for_rows() {
  if (std::exchange(has_seen_rows_, true) || isatty(STDOUT_FILENO) == 0) return;
  erase();
  has_made_way_ = true;
}

}  // namespace weir::shell
