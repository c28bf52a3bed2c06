#pragma once

#include <cstdint>
#include <string>

namespace weir::http {

// Puts each object of a JSON array, or of a run of objects, on a line of its own. It checks only what lies
// between the objects, and throws 22P02 for that.
class JsonLines {
 public:
  // Converts the next part of the input in place. The input may be cut anywhere.
  void convert(std::string& bytes);
  void finish() const;

 private:
  enum class Expects : uint8_t { Start, FirstElement, Element, Comma, Nothing, AnotherObject };

  void take_between(char c);
  // Returns whether the object has ended.
  bool take_inside(char c);

  Expects expects_ = Expects::Start;
  size_t objects_ = 0;
  size_t depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};

}  // namespace weir::http
