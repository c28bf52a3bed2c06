#pragma once

#include <algorithm>
#include <string_view>

namespace weir {

// Steps through the commonest kind of line: one object whose values are plain numbers, words, and strings
// with no escapes. It judges nothing else, and a line break or padding must follow the line.
class PlainJson {
 public:
  explicit PlainJson(std::string_view line) : next_(line.data()), end_(line.data() + line.size()) {}

  static bool needs_no_escape(char c) {
    return static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\';
  }

  bool at_end() const { return next_ == end_; }

  bool take(char c) {
    if (next_ == end_ || *next_ != c) return false;
    next_ += next_ + 1 != end_ && next_[1] == ' ' ? 2 : 1;
    return true;
  }

  // With its quotes and its colon. The name needs no escapes.
  bool take_key(std::string_view name) {
    if (static_cast<size_t>(end_ - next_) < name.size() + 3 || *next_ != '"' ||
        next_[name.size() + 1] != '"' || std::string_view(next_ + 1, name.size()) != name)
      return false;
    next_ += name.size() + 2;
    return take(':');
  }

  // Its JSON; empty if it is not plain.
  std::string_view take_value() {
    const char* const start = next_;
    const char* const end = *start == '"' ? end_of_string() : *start > '9' ? end_of_word() : end_of_number();
    next_ = end <= end_ ? end : start;
    return {start, next_};
  }

 private:
  static const char* end_of_digits(const char* place) {
    while (*place >= '0' && *place <= '9') ++place;
    return place;
  }

  const char* end_of_string() const {
    const char* place = next_ + 1;
    while (needs_no_escape(*place)) ++place;
    return *place == '"' ? place + 1 : next_;
  }

  const char* end_of_word() const {
    for (const std::string_view word : {"null", "true", "false"}) {
      if (std::string_view(next_, end_).starts_with(word)) return next_ + word.size();
    }
    return next_;
  }

  const char* end_of_number() const {
    constexpr ptrdiff_t kMostDigits = 40;
    const char* const first = next_ + static_cast<int>(*next_ == '-');
    const char* const point = end_of_digits(first);
    if (point == first || point - first > kMostDigits || (*first == '0' && point != first + 1)) return next_;
    if (*point != '.') return point;
    const char* const end = end_of_digits(point + 1);
    return end == point + 1 ? next_ : end;
  }

  const char* next_;
  const char* end_;
};

}  // namespace weir
