#include "executor/functions/row_function.h"

#include "common/limits.h"
#include "common/types/constrain.h"

namespace weir {
namespace {

void pass_on_nulls(const KernelCall& call) {
  for (const Column* arg : call.args) {
    const uint8_t* nulls = arg->nulls();
    if (!nulls) continue;
    for (size_t row = 0; row < call.count; ++row) {
      if (nulls[row]) call.result.set_null(row);
    }
  }
}

void run_capturing_errors(const RowLoop& loop, const KernelCall& call, RowContext& context) {
  for (RowIndex row = 0; row < call.count; ++row) {
    try {
      loop.run(call, context, row);
      return;
    } catch (SqlError& error) {
      call.errors.push_back({row, std::move(error)});
      call.result.set_null(row);
    }
  }
}

}  // namespace

void row_function_detail::Output::set(RowIndex row, std::string_view text) const {
  constrain_size(text.size());
  static_cast<Text*>(values)[row] = column.copy_text(text);
}

Kernel kernel_of(RowLoop loop, const FunctionContext& context) {
  return [loop = std::move(loop), row_context = RowContext{context}](const KernelCall& call) mutable {
    if (loop.skips_nulls) pass_on_nulls(call);
    if (loop.returns_slices) {
      for (const Column* arg : call.args) call.result.keep_text_of(*arg);
    }
    run_capturing_errors(loop, call, row_context);
    // One huge value must not pin its memory for the life of the query.
    if (row_context.scratch.capacity() > limits::kMiB) std::string().swap(row_context.scratch);
  };
}

}  // namespace weir
