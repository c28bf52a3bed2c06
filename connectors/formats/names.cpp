#include "connectors/formats/names.h"

#include <utf8proc.h>

#include <algorithm>
#include <memory>

#include "common/strings.h"

namespace weir {

std::string folded_name(std::string_view name) {
  const bool is_ascii = std::ranges::all_of(name, [](char c) { return (c & 0x80) == 0; });
  const std::string text(name);
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.c_str());
  const std::unique_ptr<char, decltype(&free)> folded(
      is_ascii ? nullptr : reinterpret_cast<char*>(utf8proc_NFKC_Casefold(bytes)), free);
  return folded ? std::string(trim_space(folded.get())) : ascii_lower(trim_space(name));
}

}  // namespace weir
