#include <simdjson.h>

#include <algorithm>
#include <vector>

#include "common/limits.h"
#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "common/types/constrain.h"
#include "common/types/jsonb.h"

namespace weir {
namespace {

namespace ondemand = simdjson::ondemand;

// PostgreSQL's bounds on the digits before and after a number's point.
constexpr int64_t kMaxWholeDigits = 131'072;
constexpr int64_t kMaxFractionDigits = 16'383;

// JSON is stricter than SQL: 01, 1. and .5 are not numbers.
bool is_json_number(const NumberText& number, std::string_view token) {
  if (number.whole.empty() || (number.whole.size() > 1 && number.whole[0] == '0')) return false;
  return !number.fraction.empty() || token.find('.') == std::string_view::npos;
}

// Writes canonical text while simdjson walks the input. Its tree form would round numbers to doubles.
class CanonicalWriter {
 public:
  void write(ondemand::value value, size_t depth) {
    switch (value.type()) {
      case ondemand::json_type::object: write_object(value.get_object(), deeper(depth)); break;
      case ondemand::json_type::array: write_array(value.get_array(), deeper(depth)); break;
      case ondemand::json_type::string: write_string(value.get_string()); break;
      case ondemand::json_type::number: write_number(value.raw_json_token()); break;
      default: write_word(trim_space(value.raw_json_token()));
    }
    constrain_size(out_.size());
  }

  std::string take() { return std::move(out_); }

 private:
  // Where `"key": value` lies in the output.
  struct Member {
    std::string_view key;
    size_t begin;
    size_t end;
  };

  static bool key_precedes(const Member& a, const Member& b) {
    return a.key.size() != b.key.size() ? a.key.size() < b.key.size() : a.key < b.key;
  }

  static size_t deeper(size_t depth) {
    if (depth < limits::kNesting) return depth + 1;
    throw SqlError(sqlstate::kTooComplex, "JSON is nested more than {} levels deep", limits::kNesting);
  }

  void write_word(std::string_view token) {
    if (token != "true" && token != "false" && token != "null") {
      throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
    }
    out_ += token;
  }

  void write_string(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) {
      throw SqlError(sqlstate::kInvalidText, "unsupported Unicode escape sequence")
          .with_detail("\\u0000 cannot be converted to text.");
    }
    append_json_string(text, out_);
  }

  void write_number(std::string_view token) {
    const std::optional<NumberText> number = scan_number(token);
    if (!number || !is_json_number(*number, token)) throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
    const int64_t zeros = number->leading_zeros();
    const bool is_zero = zeros == number->size();
    const int64_t point = number->size() - number->scale();
    if (point - zeros > kMaxWholeDigits || number->scale() > kMaxFractionDigits) {
      throw SqlError(sqlstate::kOutOfRange, "JSON number {} is out of range", quote_input(token));
    }
    if (number->negative && !is_zero) out_ += '-';
    for (int64_t i = is_zero ? point - 1 : std::min(zeros, point - 1); i < point; ++i)
      out_ += number->digit(i);
    if (point < number->size()) out_ += '.';
    for (int64_t i = point; i < number->size(); ++i) out_ += number->digit(i);
  }

  void write_array(ondemand::array array, size_t depth) {
    out_ += '[';
    const size_t begin = out_.size();
    for (ondemand::value element : array) {
      if (out_.size() > begin) out_ += ", ";
      write(element, depth);
    }
    out_ += ']';
  }

  void write_object(ondemand::object object, size_t depth) {
    out_ += '{';
    std::vector<Member> members;
    bool in_order = true;
    for (ondemand::field field : object) {
      if (!members.empty()) out_ += ", ";
      Member member{field.unescaped_key(), out_.size()};
      write_string(member.key);
      out_ += ": ";
      write(field.value(), depth);
      member.end = out_.size();
      in_order = in_order && (members.empty() || key_precedes(members.back(), member));
      members.push_back(member);
    }
    if (!in_order) reorder(members);
    out_ += '}';
  }

  void reorder(std::vector<Member>& members) {
    const size_t begin = members.front().begin;
    std::ranges::stable_sort(members, key_precedes);
    std::string sorted;
    for (size_t i = 0; i < members.size(); ++i) {
      if (i + 1 < members.size() && members[i + 1].key == members[i].key) continue;
      if (!sorted.empty()) sorted += ", ";
      sorted.append(out_, members[i].begin, members[i].end - members[i].begin);
    }
    out_.resize(begin);
    out_ += sorted;
  }

  std::string out_;
};

}  // namespace

std::string parse_jsonb(std::string_view text) {
  constrain_size(text.size());
  // As an array's only element, a scalar is read in the same way as any other value.
  std::string wrapped;
  wrapped.reserve(text.size() + 2 + simdjson::SIMDJSON_PADDING);
  wrapped.append("[").append(text).append("]");
  try {
    ondemand::parser parser;
    ondemand::document document = parser.iterate(wrapped);
    CanonicalWriter writer;
    size_t values = 0;
    for (ondemand::value value : document.get_array()) {
      writer.write(value, 0);
      ++values;
    }
    const bool at_end = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
    if (values != 1 || !at_end) throw invalid_input("json", text);
    return writer.take();
  } catch (const simdjson::simdjson_error&) {
    throw invalid_input("json", text);
  }
}

}  // namespace weir
