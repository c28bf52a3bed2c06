#include <gtest/gtest.h>

#include "tests/unit/functions/call.h"

namespace weir::test {
namespace {

Arg json(std::string_view text) { return {TypeId::Jsonb, text}; }

TEST(JsonAccess, OneArrowGivesJsonAndTwoGiveText) {
  const Arg object = json(R"({"text": "a rather long\nline", "none": null, "list": [1, 2]})");
  EXPECT_EQ(call("->", {object, "text"}), R"("a rather long\nline")");
  EXPECT_EQ(call("->>", {object, "text"}), "a rather long\nline");
  EXPECT_EQ(call("->", {object, "none"}), "null");
  EXPECT_EQ(call("->>", {object, "none"}), "NULL");
  EXPECT_EQ(call("->>", {object, "list"}), "[1, 2]");
  EXPECT_EQ(call("->>", {json(R"(["a", "b"])"), -1}), "b");
}

TEST(JsonAccess, AMissingPartIsNull) {
  EXPECT_EQ(call("->", {json(R"({"a": 1})"), "b"}), "NULL");
  EXPECT_EQ(call("->", {json(R"({"a": 1})"), 0}), "NULL");
  EXPECT_EQ(call("->>", {json("[]"), 0}), "NULL");
}

TEST(JsonBuild, ObjectsAreCanonical) {
  EXPECT_EQ(call("jsonb_build_object", {"bb", 1, 7, json("[]"), "bb", Value::null(TypeId::Text)}),
            R"({"7": [], "bb": null})");
  EXPECT_EQ(call("jsonb_build_object", {}), "{}");
}

TEST(JsonBuild, ObjectsNeedAKeyForEachValue) {
  EXPECT_EQ(call("jsonb_build_object", {"a"}), "22023: argument list must have even number of elements");
  EXPECT_EQ(call("jsonb_build_object", {Value::null(TypeId::Text), 1}),
            "22023: an object's key must not be null");
}

TEST(JsonBuild, EachTypeHasAJsonForm) {
  EXPECT_EQ(call("jsonb_build_array", {Value::boolean(true), "a\"", 1e17, {TypeId::Double, "NaN"}}),
            R"([true, "a\"", 100000000000000000, "NaN"])");
  EXPECT_EQ(call("to_jsonb", {{TypeId::TimestampTz, "2025-06-01 07:15"}}), R"("2025-06-01T07:15:00+00:00")");
  EXPECT_EQ(call("to_jsonb", {Value::null(TypeId::Integer)}), "NULL");
}

TEST(JsonInspect, TellsKindAndLength) {
  EXPECT_EQ(call("jsonb_typeof", {json("-1.5")}), "number");
  EXPECT_EQ(call("jsonb_array_length", {json("[1, [2, 3]]")}), "2");
  EXPECT_EQ(call("jsonb_array_length", {json("{}")}), "22023: cannot get array length of a non-array");
}

}  // namespace
}  // namespace weir::test
