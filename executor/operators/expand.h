#pragma once

#include <memory>
#include <optional>

#include "executor/functions/table_functions.h"
#include "executor/operators/operator.h"
#include "planner/logical/plan.h"

namespace weir {

// A set-returning function in FROM.
//
// Emits:  each row once with each of the function's values, a batch at a time however many there are.
//         A NULL argument gives none.
// Keeps:  nothing.
// Errors: a row with bad arguments is reported and left out.
class Expand final : public Operator {
 public:
  Expand(QueryContext& context, const plan::Node& node);

 private:
  size_t advance() override;
  // Whether the current row has values to give. If it fails, it is left out altogether.
  bool start_row(RowErrors& errors);

  std::unique_ptr<Expander> expander_;
  size_t strict_arguments_;
  std::vector<size_t> args_;
  bool keeps_empty_;
  Type result_;
  std::vector<size_t> passed_on_;

  std::optional<Batch> input_;
  RowIndex row_ = 0;
  bool is_expanding_ = false;
  bool owes_a_row_ = false;
};

}  // namespace weir
