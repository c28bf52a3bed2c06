#pragma once

#include <re2/re2.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

// Whether the flags ask for every match.
bool is_global(std::string_view flags);
// Returns `flags`, or throws if they have g, which `function` does not take.
std::string_view without_global(std::string_view flags, std::string_view function);

// A regular expression in PostgreSQL's spelling, run by RE2, which finds a match in linear time.
class Regex {
 public:
  // Compiles unless the arguments are those of the last call. Throws for a bad pattern or flag.
  // The flag g is left to the caller.
  void compile(std::string_view pattern, std::string_view flags);

  size_t group_count() const { return compiled_->NumberOfCapturingGroups(); }
  bool occurs_in(std::string_view text) const { return RE2::PartialMatch(text, *compiled_); }

  // Finds the first match at or after `offset`, and moves `offset` to where the next search starts.
  // Groups after `last_group` are not looked for, which is quicker.
  bool find_next(std::string_view text, size_t& offset, size_t last_group = 0);
  // A group of the last match, where 0 is the whole match. None if there is no such group, or it took no
  // part.
  std::optional<std::string_view> group(size_t number) const;

 private:
  std::string pattern_;
  std::string flags_;
  std::shared_ptr<const RE2> compiled_;
  std::vector<re2::StringPiece> groups_;
};

}  // namespace weir
