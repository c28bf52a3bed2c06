#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"

namespace weir {

// One `name = value` of a WITH list or of COPY. The name is lower case; one with no value has "true".
struct Option {
  static void fields(auto& self, auto&& field) {
    field(1, self.name), field(2, self.value), field(3, self.variable);
  }

  std::string name;
  std::string value;
  SourceOffset offset = 0;
  std::string variable;      // NAME, if it is written env('NAME')
  bool is_revealed = false;  // `value` has been read from that variable
};

// Hands out options by name, and remembers the names asked for, so that it can refuse the others.
class OptionReader {
 public:
  // Throws if a name is given twice.
  explicit OptionReader(std::vector<Option> options);

  std::optional<std::string> text(std::string_view name);
  std::optional<bool> boolean(std::string_view name);
  std::optional<int64_t> integer(std::string_view name, int64_t least, int64_t greatest = INT64_MAX);
  // One of `choices`, which are lower case, in any letter case.
  std::optional<std::string> choice(std::string_view name, const std::vector<std::string>& choices);
  // '90 seconds', '1 day' or '0'.
  std::optional<int64_t> duration_micros(std::string_view name);
  // '1000', '64 MB' or '1GiB'. All units are powers of 1024.
  std::optional<int64_t> byte_size(std::string_view name);

  // The options whose names start with `prefix`, which is removed from the names.
  std::vector<std::pair<std::string, std::string>> with_prefix(std::string_view prefix);

  // An error that points at the option and says `why` its value will not do.
  SqlError invalid(std::string_view name, std::string_view why) const;
  // Throws for an option that nobody has asked for, and suggests the nearest.
  void refuse_unknown() const;

 private:
  std::vector<Option> options_;
  std::vector<std::string> known_;
};

// The value as the SQL spells it: a literal, or env('NAME') and never that variable's value.
std::string value_as_written(const Option& option);

// A size as `byte_size` reads it, in the greatest unit that divides it.
std::string size_text(size_t bytes);

}  // namespace weir
