// Making arrays, reading their elements, and comparing a value with them.

#include <algorithm>

#include "common/columns/array.h"
#include "common/encoding/text_form.h"
#include "common/types/constrain.h"
#include "executor/functions/expander.h"
#include "executor/functions/registry.h"
#include "executor/state/value_order.h"

namespace weir {
namespace {

using namespace type_ids;

Elements elements_of(const ArgumentRow& row, size_t arg = 0) {
  return {row.text(arg), row.args[arg]->type()};
}
int64_t first_index(const ArgumentRow& row) { return row.args[0]->type().is_vector() ? 0 : 1; }
int64_t cardinality(RawRow row) noexcept { return static_cast<int64_t>(elements_of(row).count()); }

// An empty array has no dimension, and so no bounds.
std::optional<int64_t> length(RawRow row) noexcept {
  return row.text(0).empty() || row.integer(1) != 1 ? std::nullopt : std::optional(cardinality(row));
}

std::optional<int64_t> lower(RawRow row) noexcept {
  return length(row) ? std::optional(first_index(row)) : std::nullopt;
}

std::optional<int64_t> upper(RawRow row) noexcept {
  const std::optional<int64_t> count = length(row);
  return count ? std::optional(first_index(row) + *count - 1) : std::nullopt;
}

// array[index]. Consecutive rows that read one array in order, as unnest's do, walk it only once.
void read_subscripts(const KernelCall& call, RowContext& /*context*/, RowIndex& row) {
  const Type type = call.args[0]->type();
  std::string_view array;
  Elements rest(array, type);
  int64_t next_index = 0;
  for (; row < call.count; ++row) {
    if (call.result.is_null(row)) continue;
    const ArgumentRow arguments{call.args, row};
    const int64_t wanted = arguments.integer(1);
    if (arguments.text(0).data() != array.data() || arguments.text(0).size() != array.size() ||
        wanted < next_index) {
      array = arguments.text(0);
      rest = Elements(array, type);
      next_index = first_index(arguments);
    }
    std::optional<std::string_view> element;
    while (next_index <= wanted && (element = rest.next())) ++next_index;
    element ? read_element(*element, call.result, row) : call.result.set_null(row);
  }
}

// Whether all elements, or any, of one argument are in the argument numbered `whole`. A NULL matches nothing.
RowLoop inclusion(size_t whole, bool needs_all) {
  return skipping_nulls(loop_over([=](RawRow row) noexcept {
    const Type type = row.args[0]->type();
    const auto less = [=](std::string_view a, std::string_view b) {
      return compare_elements_of(type, a, b) < 0;
    };
    std::vector<std::string_view> sorted;
    for (Elements elements = elements_of(row, whole); const auto element = elements.next();)
      sorted.push_back(*element);
    std::ranges::sort(sorted, less);
    for (Elements elements = elements_of(row, 1 - whole); const auto element = elements.next();) {
      const bool is_found = !is_null_element(*element) && std::ranges::binary_search(sorted, *element, less);
      if (is_found != needs_all) return is_found;
    }
    return needs_all;
  }));
}

// Concatenates arrays and single elements. A NULL array counts as empty, unless every argument is one.
std::optional<std::string_view> join_parts(RowContext& context, RawRow row) {
  std::string& array = context.buffer();
  bool has_value = false;
  for (const Column* arg : row.args) {
    const bool is_array = arg->type().is_array();
    has_value |= !is_array || !arg->is_null(row.index);
    if (is_array) array += arg->values<Text>()[row.index].view();
    if (!is_array) append_element(*arg, row.index, array);
  }
  return has_value ? std::optional<std::string_view>(array) : std::nullopt;
}

// array_to_string(array, separator [, text for NULL])
std::optional<std::string_view> to_text(RowContext& context, RawRow row) {
  if (row.args[0]->is_null(row.index) || row.args[1]->is_null(row.index)) return std::nullopt;
  const bool shows_nulls = row.args.size() > 2 && !row.args[2]->is_null(row.index);
  const Column elements = unpack_array(row.text(0), row.args[0]->type());
  std::string& text = context.buffer();
  std::string_view separator;
  for (size_t i = 0; i < elements.size(); ++i) {
    if (elements.is_null(i) && !shows_nulls) continue;
    text += std::exchange(separator, row.text(1));
    elements.is_null(i) ? void(text += row.text(2)) : format_into(elements, i, context.zone, text);
    constrain_size(text.size());
  }
  return text;
}

std::optional<int64_t> position(RowContext& context, RawRow row) {
  if (row.args[0]->is_null(row.index)) return std::nullopt;
  std::string& sought = context.buffer();
  append_element(*row.args[1], row.index, sought);
  Elements elements = elements_of(row);
  for (int64_t index = first_index(row); const auto element = elements.next(); ++index) {
    if (compare_elements_of(row.args[0]->type(), sought, *element) == 0) return index;
  }
  return std::nullopt;
}

// value op ANY (array): true if it holds for an element; if not, unknown when a NULL could have made it hold.
RowLoop any_of(bool (*holds)(int order)) {
  return loop_over([holds](RowContext& context, RawRow row) -> std::optional<bool> {
    if (row.args[1]->is_null(row.index)) return std::nullopt;
    std::string& value = context.buffer();
    append_element(*row.args[0], row.index, value);
    std::optional<bool> answer = false;
    for (Elements elements = elements_of(row, 1); const auto element = elements.next();) {
      if (is_null_element(value) || is_null_element(*element)) {
        answer.reset();
      } else if (holds(compare_elements_of(row.args[1]->type(), value, *element))) {
        return true;
      }
    }
    return answer;
  });
}

constexpr std::pair<std::string_view, bool (*)(int)> kComparisons[] = {
    {"= ANY", [](int order) { return order == 0; }}, {"<> ANY", [](int order) { return order != 0; }},
    {"< ANY", [](int order) { return order < 0; }},  {"<= ANY", [](int order) { return order <= 0; }},
    {"> ANY", [](int order) { return order > 0; }},  {">= ANY", [](int order) { return order >= 0; }},
};

// unnest(array), and generate_subscripts(array, dimension)
class ArraySource {
 public:
  void start(const ArgumentRow& row, const FunctionContext& /*context*/) {
    gives_indexes_ = row.args.size() > 1;
    elements_ = Elements(row.integer(1, 1) == 1 ? row.text(0) : "", row.args[0]->type());
    index_ = first_index(row);
  }

  bool append_next(Column& out) {
    const auto element = elements_.next();
    if (!element) return false;
    if (gives_indexes_) {
      append_value(index_++, out);
    } else {
      out.resize(out.size() + 1);
      read_element(*element, out, out.size() - 1);
    }
    return true;
  }

 private:
  Elements elements_{"", array_of(kText)};
  int64_t index_ = 0;
  bool gives_indexes_ = false;
};

}  // namespace

void add_array_expanders(std::vector<TableFunction>& functions) {
  for (const TypeId array : array_types()) {
    functions.push_back(table_function("unnest", {array}, Type(array).element(), ArraySource()));
    functions.push_back(table_function("generate_subscripts", {array, kInteger}, kInteger, ArraySource()));
  }
}

void add_array_functions(Registry& registry) {
  const RowLoop subscript{
      .run = read_subscripts, .skips_nulls = true, .returns_slices = false, .can_fail = false};
  for (const TypeId array : array_types()) {
    const TypeId element = Type(array).element();
    registry.add("cardinality", {array}, kInteger, skipping_nulls(loop_over(cardinality)));
    registry.add("array_length", {array, kInteger}, kInteger, skipping_nulls(loop_over(length)));
    registry.add("array_lower", {array, kInteger}, kInteger, skipping_nulls(loop_over(lower)));
    registry.add("array_upper", {array, kInteger}, kInteger, skipping_nulls(loop_over(upper)));
    registry.add("array_element", {array, kBigInt}, element, subscript);
    registry.add("array_position", {array, element}, kInteger, position);
    registry.add("array_to_string", {array, kText}, kText, to_text);
    registry.add("array_to_string", {array, kText, kText}, kText, to_text);
    if (Type(array).is_vector()) continue;
    registry.add("array", {element, element}, array, join_parts).variadic = true;
    registry.add("@>", {array, array}, kBoolean, inclusion(0, true));
    registry.add("<@", {array, array}, kBoolean, inclusion(1, true));
    registry.add("&&", {array, array}, kBoolean, inclusion(0, false));
    registry.add("array_cat", {array, array}, array, join_parts);
    registry.add("array_append", {array, element}, array, join_parts);
    registry.add("array_prepend", {element, array}, array, join_parts);
    for (const auto& [name, holds] : kComparisons)
      registry.add(name, {element, array}, kBoolean, any_of(holds)).can_fail = false;
  }
  registry.add("make record", {kInteger, kInteger}, TypeId::Record, join_parts);
  registry.add("record field", {TypeId::Record, kBigInt}, kInteger, subscript);
}

}  // namespace weir
