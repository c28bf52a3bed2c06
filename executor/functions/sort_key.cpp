// sort_key(flags, x, ...): bytes that compare as ORDER BY x, ... does. The flags have a letter for each x:
// a is ascending and d descending, and a capital puts NULLs first.

#include "executor/functions/borrowed_rows.h"
#include "executor/functions/registry.h"
#include "executor/state/keys.h"

namespace weir {
namespace {

using namespace type_ids;

KeyLayout layout_of(std::string_view flags, size_t values) {
  if (flags.size() != values || flags.find_first_not_of("aAdD") != std::string_view::npos) {
    throw SqlError(sqlstate::kInvalidParameter,
                   "sort_key() needs one of the flags a, A, d and D for each value");
  }
  KeyLayout layout;
  for (const char flag : flags) {
    layout.push_back({.index = layout.size() + 1,
                      .descending = flag == 'd' || flag == 'D',
                      .nulls_first = flag == 'A' || flag == 'D'});
  }
  return layout;
}

// Keys are made a column at a time, and so anew only where the flags change.
void make_keys(const KernelCall& call, RowContext& /*context*/, RowIndex& row) {
  const Text* flags = call.args[0]->values<Text>();
  const row_function_detail::Output output{call.result, call.result.values<std::byte>()};
  while (row < call.count) {
    const Text& current = flags[row];
    const Keys keys(borrow_rows(call.args, call.count), layout_of(current.view(), call.args.size() - 1));
    for (; row < call.count && flags[row] == current; ++row) output.set(row, keys[row]);
  }
}

}  // namespace

void add_sort_key(Registry& registry) {
  const RowLoop loop{.run = make_keys, .skips_nulls = false, .returns_slices = false, .can_fail = true};
  registry.add("sort_key", {kText, kAny}, kBytea, loop).variadic = true;
}

}  // namespace weir
