// A script is parsed, and each of its statements planned against a few objects. None is run.

#include "engine/engine.h"
#include "tests/fuzz/target.h"

namespace weir::fuzz {

void try_input(std::string_view bytes) {
  Engine engine({.seed = 1});
  const std::unique_ptr<Session> session = engine.connect(1, "weir");
  const auto statements = session->parse(bytes);
  for (const auto& statement : session->parse("CREATE STREAM s (k TEXT, x INT, ts TIMESTAMP, WATERMARK FOR "
                                              "ts AS ts); CREATE TABLE t (k TEXT PRIMARY KEY, x INT)"))
    session->open(statement)->next(1);
  for (const auto& statement : statements) session->open(statement);
}

}  // namespace weir::fuzz
