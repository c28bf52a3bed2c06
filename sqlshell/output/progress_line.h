#pragma once

#include <string_view>

namespace weir::shell {

// How far one statement has got, on a line of standard error that is rewritten, if that is a terminal.
class ProgressLine {
 public:
  static bool is_visible();

  void show(std::string_view text);
  void erase();
  // Call before printing rows. If they go to a terminal too, they show progress enough, and the line is
  // dropped.
  void make_way_for_rows();

 private:
  bool is_shown_ = false;
  bool has_seen_rows_ = false;
  bool has_made_way_ = false;
};

}  // namespace weir::shell
