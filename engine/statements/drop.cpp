#include "common/strings.h"
#include "engine/statements/commit.h"

namespace weir {

Command plan_command(Execution& execution, const ast::Drop& given) {
  return definition_command(execution, "DROP " + ascii_upper(kind_name(given.kind)), [&](Definer& definer) {
    // A sink is to get the rows that were written before it was dropped.
    if (given.kind == ObjectKind::Sink && execution.session.transaction.has_writes())
      execution.commit_implicit_writes();
    drop(definer, given);
  });
}

}  // namespace weir
