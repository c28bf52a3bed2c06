#include "connectors/formats/vector_values.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <regex>

#include "common/encoding/text_form.h"
#include "connectors/formats/buffered_decoder.h"

namespace weir {
namespace {

using VectorReader = bool (*)(const GridColumn&, int64_t*, InstructionSet);

// Each is a start of `pattern` with random digits for its #, and now and then a wrong character.
std::vector<std::string> spellings(std::string_view pattern, size_t shortest) {
  constexpr std::string_view kWrong = "-+ .:/e\xC3\xFF";
  std::mt19937 random(5);
  std::vector<std::string> fields(3000);
  for (std::string& field : fields) {
    field = pattern.substr(0, shortest + random() % (pattern.size() - shortest + 1));
    for (char& c : field) {
      if (c == '#') c = static_cast<char>('0' + random() % 10);
      if (random() % 80 == 0 && (&field - fields.data()) % 128 != 0) c = kWrong[random() % kWrong.size()];
    }
  }
  return fields;
}

// With every instruction set it reads just the usual spellings, and gets what the general parser does.
void check(VectorReader read, Type type, const std::vector<std::string>& fields, const std::regex& usual) {
  std::string text;
  std::vector<uint32_t> ends{UINT32_MAX};
  std::vector<int64_t> expected;
  for (const std::string& field : fields) {
    ends.push_back((text += field).size());
    text += ',';
    expected.push_back(std::regex_match(field, usual) ? parse_value(field, type, TimeZone()).as<int64_t>()
                                                      : kUnread);
  }
  text.append(kPaddingBytes, '\0');
  ASSERT_GT(std::ranges::count(expected, kUnread), 100);
  ASSERT_LT(std::ranges::count(expected, kUnread), fields.size() - 500);
  for (const InstructionSet instructions : instruction_sets()) {
    std::vector<int64_t> values(fields.size());
    EXPECT_FALSE(read({{text.data(), ends.data(), 1, fields.size()}, 0}, values.data(), instructions));
    EXPECT_EQ(values, expected);
  }
}

TEST(VectorValues, IntegersAreThoseOfTheGeneralParser) {
  check(read_short_integers, TypeId::BigInt, spellings("##########", 0), std::regex("\\d{1,8}"));
}

TEST(VectorValues, TimestampsAreThoseOfTheGeneralParser) {
  std::vector<std::string> fields = spellings("2026-02-28 23:59:##.#######Z", 17);
  // The first row of each run says which minute is usual.
  for (size_t row = 0; row < fields.size(); row += 128) fields[row] = "2026-02-28 23:59:00";
  check(read_close_timestamps, TypeId::Timestamp, fields,
        std::regex(R"(2026-02-28 23:59:[0-5]\d(\.\d{1,6})?)"));
}

}  // namespace
}  // namespace weir
