#include "executor/state/key_decoder.h"

#include <gtest/gtest.h>

#include "common/encoding/text_form.h"

namespace weir {
namespace {

// The texts of some values after they have been made into keys and decoded. A column follows each, so that a
// part that is taken too short or too long shows. A NULL is added, and must come back as one.
std::vector<std::string> decoded(TypeId type, const std::vector<std::string>& texts, KeyColumn part = {}) {
  const std::vector<Type> types = {type, TypeId::BigInt};
  std::vector<std::vector<Value>> values;
  for (const std::string& text : texts) values.push_back({parse_value(text, type, {}), Value::bigint(-7)});
  values.push_back({Value::null(type), Value::bigint(-7)});
  const KeyLayout layout = {part, {.index = 1}};
  const Keys keys(Rows::from_values(types, values), layout);
  std::vector<std::string_view> views;
  for (size_t row = 0; row < keys.size(); ++row) views.push_back(keys[row]);

  const Rows rows = decode_keys(views, types, layout);
  std::vector<std::string> result;
  for (size_t row = 0; row < rows.count; ++row) {
    EXPECT_EQ(rows.columns[1]->values<int64_t>()[row], -7);
    EXPECT_EQ(rows.columns[0]->is_null(row), row == texts.size());
    if (row < texts.size()) result.push_back(format_value(rows.columns[0]->get(row), {}));
  }
  return result;
}

using Texts = std::vector<std::string>;

TEST(KeyDecoder, ValuesWithOneSpellingComeBackAsTheyWere) {
  const std::pair<TypeId, Texts> cases[] = {
      {TypeId::Boolean, {"t", "f"}},
      {TypeId::BigInt, {"0", "-1", "9223372036854775807", "-9223372036854775808"}},
      {TypeId::Double, {"0", "-1.5", "1e+300", "NaN", "-Infinity"}},
      {TypeId::Numeric, {"0", "100", "-1.5", std::string(38, '9'), "0." + std::string(37, '0') + "1"}},
      {TypeId::Interval, {"00:00:00", "3 days 04:00:00", "-00:00:01"}},
      {TypeId::Text, {"", "é", "a text too long to be inline"}},
      {TypeId::Bytea, {"\\x", "\\x000102ff", "\\x00000000000000000001"}},
      {TypeId::Jsonb,
       {"null", "[]", "{}", "0", "-120", "0.005", R"("a\"\n")",
        R"({"a": [[], true, -1.25], "bb": {"c": false}})"}},
      {array_of(TypeId::BigInt), {"{}", "{0,NULL,256}"}},
      {array_of(TypeId::Text), {"{}", "{\"\",NULL,a}"}},
      {array_of(TypeId::Bytea), {R"({"\\x0000",NULL})"}},
      {array_of(TypeId::Numeric), {"{}", "{-1.5,NULL,100}"}},
      {array_of(TypeId::Interval), {"{01:00:00,NULL}"}},
      {array_of(TypeId::Jsonb), {"{1.5,NULL,[]}"}},
  };
  for (const auto& [type, texts] : cases) {
    for (const KeyColumn part : {KeyColumn{}, {.descending = true, .nulls_first = true}, {.exact = true}})
      EXPECT_EQ(decoded(type, texts, part), texts) << Type(type).name();
  }
}

TEST(KeyDecoder, OnlyAnExactKeyKeepsASpelling) {
  const std::tuple<TypeId, std::string, std::string> cases[] = {
      {TypeId::Numeric, "1.500", "1.5"},
      {TypeId::Numeric, "0.00", "0"},
      {TypeId::Interval, "1 mon -1 days", "29 days"},
      {TypeId::Jsonb, "[1.0, 10.50]", "[1, 10.5]"},
      {array_of(TypeId::Numeric), "{2.00}", "{2}"},
  };
  for (const auto& [type, spelt, equal] : cases) {
    EXPECT_EQ(decoded(type, {spelt}), Texts{equal});
    EXPECT_EQ(decoded(type, {spelt}, {.exact = true}), Texts{format_value(parse_value(spelt, type, {}), {})});
  }
}

TEST(KeyDecoder, AnIntervalOfMoreDaysThanFitKeepsItsLength) {
  const std::string longest = "2147483647 months 2147483647 days 100 hours";
  const std::string back = decoded(TypeId::Interval, {longest})[0];
  EXPECT_EQ(compare(parse_value(back, TypeId::Interval, {}).as<Interval>(),
                    parse_value(longest, TypeId::Interval, {}).as<Interval>()),
            0);
}

}  // namespace
}  // namespace weir
