#include "libweir/runtime/first_row_input.h"

#include "executor/input/sequencer.h"
#include "executor/state/saved_tables.h"

namespace weir::embedded {

plan::Plan with_first_row_input(plan::Plan body) {
  const RelationInfo object{.name = "first rows",
                            .kind = ObjectKind::Stream,
                            .has_connector = true,
                            .is_stream = true,
                            .time = body.time};
  body.inputs.push_back({.object = std::make_shared<const RelationInfo>(object)});
  return body;
}

std::string state_with_first_row_input(ByteReader& state, const plan::Plan& body) {
  ByteWriter out;
  TableWriter tables(out);
  read_tables(state, tables);
  const StateTable waiting = Sequencer(body.inputs).tables().back();
  tables.begin({kSourceOperator, waiting.role, waiting.schema, waiting.version});
  tables.finish();
  return out.bytes();
}

}  // namespace weir::embedded
