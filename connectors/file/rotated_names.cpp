#include "connectors/file/rotated_names.h"

#include <algorithm>
#include <array>

#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "connectors/formats/extensions.h"

namespace weir {
namespace {

bool is_name_separator(char c) { return c == '.' || c == '_' || c == '-'; }

// -20250301 or .2025-03-01T12
bool is_date_mark(std::string_view mark) {
  constexpr int kFewestDigits = 6;
  const auto is_in_date = [](char c) { return is_digit(c) || is_name_separator(c) || c == 'T'; };
  return std::ranges::all_of(mark, is_in_date) && std::ranges::count_if(mark, is_digit) >= kFewestDigits;
}

// .1 to .999
bool is_count_mark(std::string_view mark) {
  return mark.size() >= 2 && mark.size() <= 4 && mark[0] == '.' &&
         std::ranges::all_of(mark.substr(1), is_digit);
}

}  // namespace

bool is_archive(std::string_view name) {
  return is_packed(name) || std::ranges::any_of(std::array{".bz2", ".xz", ".lz4", ".lzma", ".zip", ".Z"},
                                                [&](const char* end) { return name.ends_with(end); });
}

std::string_view without_archive_extension(std::string_view name) {
  return is_archive(name) ? name.substr(0, name.rfind('.')) : name;
}

std::vector<OriginalName> original_names(std::string_view rotated) {
  std::vector<OriginalName> names;
  const size_t extension = std::min(rotated.rfind('.'), rotated.size());
  for (size_t cut = 1; cut + 1 < rotated.size(); ++cut) {
    if (!is_name_separator(rotated[cut]) || !is_digit(rotated[cut + 1])) continue;
    const std::string stem(rotated.substr(0, cut));
    names.push_back({stem});
    const std::string_view mark = rotated.substr(cut, extension - std::min(cut, extension));
    if (extension < rotated.size() && (is_count_mark(mark) || is_date_mark(mark)))
      names.push_back({stem + std::string(rotated.substr(extension)), true});
  }
  return names;
}

}  // namespace weir
