// Functions of text and bytes. Positions count from 1, in characters for text.

#include <algorithm>

#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "common/types/constrain.h"
#include "executor/functions/registry.h"
#include "executor/functions/text/characters.h"

namespace weir {
namespace {

using namespace type_ids;
using std::string_view;

constexpr size_t kNotFound = string_view::npos;

int64_t length_of(string_view text) noexcept { return static_cast<int64_t>(utf8_length(text)); }
int64_t size_of(string_view bytes) noexcept { return std::ssize(bytes); }

string_view without_first(string_view text, int64_t count) {
  return text.substr(first_characters(text, count).size());
}

string_view without_last(string_view text, int64_t count) {
  return text.substr(0, text.size() - last_characters(text, count).size());
}

string_view concatenate(RowContext& context, string_view a, string_view b) {
  return context.buffer().append(a).append(b);
}

// The text forms of the arguments from `first` on, less the NULLs.
string_view join_arguments(RowContext& context, RawRow row, size_t first, string_view separator) {
  std::string& out = context.buffer();
  string_view lead;
  for (const Column* arg : row.args.subspan(first)) {
    if (arg->is_null(row.index)) continue;
    out += std::exchange(lead, separator);
    format_into(*arg, row.index, context.zone, out);
    constrain_size(out.size());
  }
  return out;
}

string_view concat(RowContext& context, RawRow row) { return join_arguments(context, row, 0, ""); }

std::optional<string_view> concat_ws(RowContext& context, RawRow row) {
  if (row.args[0]->is_null(row.index)) return std::nullopt;
  return join_arguments(context, row, 1, row.text(0));
}

// The part of substring(x, start [, length]) that lies at or after position 1.
struct Extent {
  explicit Extent(RawRow row) {
    constexpr int64_t kToTheEnd = int64_t{1} << 40;
    const int64_t start = row.integer(1);
    const int64_t length = row.integer(2, kToTheEnd);
    if (length < 0) throw SqlError(sqlstate::kSubstringError, "negative substring length not allowed");
    skipped = std::max<int64_t>(start - 1, 0);
    taken = std::max<int64_t>(start - 1 + length - skipped, 0);
  }

  int64_t skipped;
  int64_t taken;
};

TextSlice substring_of_text(RawRow row) {
  const Extent extent(row);
  return {first_characters(without_first(row.text(0), extent.skipped), extent.taken)};
}

TextSlice substring_of_bytes(RawRow row) {
  const Extent extent(row);
  const string_view bytes = row.text(0);
  return {bytes.substr(std::min(extent.skipped, size_of(bytes)), extent.taken)};
}

TextSlice left(string_view text, int64_t count) noexcept {
  return {count < 0 ? without_last(text, -count) : first_characters(text, count)};
}

TextSlice right(string_view text, int64_t count) noexcept {
  return {count < 0 ? without_first(text, -count) : last_characters(text, count)};
}

int64_t position_of(string_view text, string_view wanted) noexcept {
  const size_t offset = find_text(text, wanted);
  return offset == kNotFound ? 0 : length_of(text.substr(0, offset)) + 1;
}

template <bool kLeft, bool kRight>
TextSlice trim(RawRow row) noexcept {
  string_view text = row.text(0);
  const string_view unwanted = row.text(1, " ");
  while (kLeft && !text.empty() && unwanted.find(first_characters(text, 1)) != kNotFound) {
    text = without_first(text, 1);
  }
  while (kRight && !text.empty() && unwanted.find(last_characters(text, 1)) != kNotFound) {
    text = without_last(text, 1);
  }
  return {text};
}

void append_repeated(string_view text, int64_t times, std::string& out) {
  if (text.empty() || times <= 0) return;
  constrain_size(text.size() * times);
  for (; times > 0; --times) out += text;
}

string_view repeat(RowContext& context, string_view text, int64_t times) {
  std::string& out = context.buffer();
  append_repeated(text, times, out);
  return out;
}

template <bool kLeft>
string_view pad(RowContext& context, RawRow row) {
  const string_view text = first_characters(row.text(0), row.integer(1));
  const string_view fill = row.text(2, " ");
  const int64_t missing = row.integer(1) - length_of(text);
  if (missing <= 0 || fill.empty()) return text;
  std::string& out = context.buffer();
  append_repeated(fill, missing / length_of(fill), out);
  out += first_characters(fill, missing % length_of(fill));
  return out.insert(kLeft ? out.size() : 0, text);
}

string_view replace(RowContext& context, string_view text, string_view from, string_view to) {
  if (from.empty()) return text;
  std::string& out = context.buffer();
  for (size_t at = find_text(text, from); at != kNotFound; at = find_text(text, from)) {
    constrain_size(out.append(text.substr(0, at)).append(to).size());
    text.remove_prefix(at + from.size());
  }
  return out.append(text);
}

string_view reverse(RowContext& context, string_view text) {
  std::string& out = context.buffer();
  for (; !text.empty(); text = without_last(text, 1)) out += last_characters(text, 1);
  return out;
}

string_view translate(RowContext& context, string_view text, string_view from, string_view to) {
  std::string& out = context.buffer();
  for (; !text.empty(); text = without_first(text, 1)) {
    const string_view character = first_characters(text, 1);
    const int64_t position = position_of(from, character);
    out += position == 0 ? character : first_characters(without_first(to, position - 1), 1);
  }
  return out;
}

int64_t count_fields(string_view text, string_view delimiter) {
  int64_t count = 1;
  for (size_t at = 0; (at = find_text(text, delimiter, at)) != kNotFound; at += delimiter.size()) ++count;
  return count;
}

TextSlice split_part(string_view text, string_view delimiter, int64_t field) {
  if (field == 0) throw SqlError(sqlstate::kInvalidParameter, "field position must not be zero");
  if (delimiter.empty()) return {std::abs(field) == 1 ? text : ""};
  if (field < 0) field += count_fields(text, delimiter) + 1;
  const size_t start = field > 0 ? skip_past(text, delimiter, field - 1) : kNotFound;
  if (start == kNotFound) return {""};
  text.remove_prefix(start);
  return {text.substr(0, find_text(text, delimiter))};
}

void add_case_conversion(Registry& registry, string_view name, LetterCase letter_case) {
  registry.add(name, {kText}, kText, [letter_case](RowContext& context, string_view text) -> string_view {
    std::string& out = context.buffer();
    convert_case(text, letter_case, out);
    return out;
  });
}

void add_measures(Registry& registry) {
  for (const string_view name : {"length", "char_length", "character_length"}) {
    registry.add(name, {kText}, kInteger, length_of);
  }
  registry.add("length", {kBytea}, kInteger, size_of);
  registry.add("octet_length", {kText}, kInteger, size_of);
  registry.add("octet_length", {kBytea}, kInteger, size_of);
  registry.add("strpos", {kText, kText}, kInteger, position_of);
  registry.add("starts_with", {kText, kText}, kBoolean,
               [](string_view text, string_view prefix) noexcept { return text.starts_with(prefix); });
}

void add_slices(Registry& registry) {
  for (const string_view name : {"substring", "substr"}) {
    registry.add_with_optional(name, {kText, kInteger, kInteger}, 2, kText, loop_over(substring_of_text));
    registry.add_with_optional(name, {kBytea, kInteger, kInteger}, 2, kBytea, loop_over(substring_of_bytes));
  }
  registry.add("left", {kText, kInteger}, kText, left);
  registry.add("right", {kText, kInteger}, kText, right);
  registry.add_with_optional("btrim", {kText, kText}, 1, kText, loop_over(trim<true, true>));
  registry.add_with_optional("ltrim", {kText, kText}, 1, kText, loop_over(trim<true, false>));
  registry.add_with_optional("rtrim", {kText, kText}, 1, kText, loop_over(trim<false, true>));
  registry.add("split_part", {kText, kText, kInteger}, kText, split_part);
}

void add_builders(Registry& registry) {
  registry.add("||", {kText, kText}, kText, concatenate);
  registry.add("||", {kBytea, kBytea}, kBytea, concatenate);
  registry.add("concat", {kAny}, kText, concat).variadic = true;
  registry.add("concat_ws", {kText, kAny}, kText, concat_ws).variadic = true;
  add_case_conversion(registry, "lower", LetterCase::Lower);
  add_case_conversion(registry, "upper", LetterCase::Upper);
  add_case_conversion(registry, "initcap", LetterCase::Initials);
  registry.add_with_optional("lpad", {kText, kInteger, kText}, 2, kText, loop_over(pad<true>));
  registry.add_with_optional("rpad", {kText, kInteger, kText}, 2, kText, loop_over(pad<false>));
  registry.add("repeat", {kText, kInteger}, kText, repeat);
  registry.add("replace", {kText, kText, kText}, kText, replace);
  registry.add("reverse", {kText}, kText, reverse).can_fail = false;
  registry.add("translate", {kText, kText, kText}, kText, translate);
}

}  // namespace

void add_text_functions(Registry& registry) {
  add_measures(registry);
  add_slices(registry);
  add_builders(registry);
}

}  // namespace weir
