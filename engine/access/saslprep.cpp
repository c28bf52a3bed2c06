#include "engine/access/saslprep.h"

#include <stringprep.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <memory>

// libidn's own stringprep() will not do. libpq looks for prohibited characters before it normalises, and not
// after, and it normalises by today's Unicode. So only the tables of RFC 3454 come from libidn.
namespace weir::scram {
namespace {

// A table's ranges are in order, and an entry of zeros ends it.
bool is_in(const Stringprep_table_element* table, char32_t code) {
  for (; (table->start != 0 || table->end != 0) && table->start <= code; ++table) {
    if (code <= std::max(table->start, table->end)) return true;
  }
  return false;
}

bool is_prohibited(char32_t code) {
  const std::array tables = {&stringprep_rfc3454_A_1[0],   &stringprep_rfc3454_C_2_1[0],
                             &stringprep_rfc3454_C_2_2[0], &stringprep_rfc3454_C_3[0],
                             &stringprep_rfc3454_C_4[0],   &stringprep_rfc3454_C_5[0],
                             &stringprep_rfc3454_C_6[0],   &stringprep_rfc3454_C_7[0],
                             &stringprep_rfc3454_C_8[0],   &stringprep_rfc3454_C_9[0]};
  return std::ranges::any_of(tables, [&](const auto* table) { return is_in(table, code); });
}

// Text with a right-to-left letter must begin and end with one, and have no left-to-right letter.
bool mixes_directions(std::u32string_view codes) {
  const auto is_right_to_left = [](char32_t code) { return is_in(stringprep_rfc3454_D_1, code); };
  const auto is_left_to_right = [](char32_t code) { return is_in(stringprep_rfc3454_D_2, code); };
  return std::ranges::any_of(codes, is_right_to_left) &&
         (!is_right_to_left(codes.front()) || !is_right_to_left(codes.back()) ||
          std::ranges::any_of(codes, is_left_to_right));
}

// SASLprep's mapping: each space becomes an ASCII one, and invisible characters go. Empty unless `text` is
// UTF-8.
std::u32string mapped_codes(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), text.size(), &code);
    if (size < 0) return {};
    text.remove_prefix(size);
    if (is_in(stringprep_rfc3454_C_1_2, code)) {
      codes += U' ';
    } else if (!is_in(stringprep_rfc3454_B_1, code)) {
      codes += static_cast<char32_t>(code);
    }
  }
  return codes;
}

std::string in_form_kc(std::u32string_view codes) {
  std::string text;
  for (const char32_t code : codes) {
    std::array<utf8proc_uint8_t, 4> bytes;
    text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
  }
  const std::unique_ptr<utf8proc_uint8_t, decltype(&free)> normal(
      utf8proc_NFKC(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), free);
  if (!normal) throw std::bad_alloc();
  return reinterpret_cast<const char*>(normal.get());
}

}  // namespace

std::string saslprep(std::string_view password) {
  const std::u32string codes = mapped_codes(password);
  if (codes.empty() || std::ranges::any_of(codes, is_prohibited) || mixes_directions(codes))
    return std::string(password);
  return in_form_kc(codes);
}

}  // namespace weir::scram
