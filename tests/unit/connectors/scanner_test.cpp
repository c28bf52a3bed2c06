#include "connectors/formats/scanner.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "connectors/formats/buffered_decoder.h"

namespace weir {
namespace {

struct Found {
  std::vector<uint32_t> field_ends;
  std::vector<uint32_t> line_ends;
  bool in_quotes = false;
  bool operator==(const Found&) const = default;
};

Found scan(const std::string& text, Syntax syntax, InstructionSet instructions, size_t step) {
  const std::string padded = text + std::string(kPaddingBytes, ',');
  Scanner scanner(syntax, instructions);
  while (scanner.scanned() < text.size()) {
    scanner.scan({padded.data(), std::min(text.size(), scanner.scanned() + step)});
  }
  return {{scanner.field_ends().begin(), scanner.field_ends().end()},
          {scanner.line_ends().begin(), scanner.line_ends().end()},
          scanner.in_quotes()};
}

Found scan_slowly(const std::string& text, Syntax syntax) {
  Found found{.field_ends = {UINT32_MAX}};
  bool may_open = true;
  for (uint32_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool is_break = c == '\n' || c == '\r';
    if (c != '\0' && c == syntax.quote && (found.in_quotes || may_open || syntax.quotes_open_anywhere)) {
      found.in_quotes = !found.in_quotes;
      may_open = true;
    } else if (c != syntax.quote && c == syntax.escape && (found.in_quotes || syntax.quote == '\0')) {
      ++i;
    } else {
      may_open = is_break || c == syntax.delimiter;
      if (may_open && !found.in_quotes) {
        if (is_break) found.line_ends.push_back(found.field_ends.size());
        found.field_ends.push_back(i);
      }
    }
  }
  return found;
}

TEST(Scanner, EveryInstructionSetMatchesSlowModelForAnyCut) {
  std::mt19937 random(1);
  const std::string_view special{",\n\r\"\\\0\xC3", 7};
  for (int round = 0; round < 300; ++round) {
    std::string text(random() % (round % 50 == 0 ? 9000 : 400), 'a');
    const size_t rarity = 1 + random() % 30;
    for (char& c : text) c = random() % rarity == 0 ? special[random() % special.size()] : c;
    for (const Syntax& syntax :
         {Syntax{',', '"', '"', true}, Syntax{',', '"', '"', false}, Syntax{',', '"', '\\', true},
          Syntax{',', '"', '\\', false}, Syntax{',', '\0', '\\'}}) {
      const Found expected = scan_slowly(text, syntax);
      for (const InstructionSet instructions : instruction_sets()) {
        ASSERT_EQ(scan(text, syntax, instructions, text.size()), expected) << round;
        ASSERT_EQ(scan(text, syntax, instructions, 1 + random() % 100), expected) << round;
      }
    }
  }
}

}  // namespace
}  // namespace weir
