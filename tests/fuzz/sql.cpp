// A script is run against a few objects that have rows. More rows then come, for the queries that it has
// started.

#include "engine/engine.h"
#include "tests/fuzz/target.h"

namespace weir::fuzz {
namespace {

constexpr std::string_view kObjects = R"(
  CREATE STREAM s (k TEXT, x INT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE);
  CREATE TABLE t (k TEXT PRIMARY KEY, x INT);
  INSERT INTO s VALUES ('a', 1, '2024-01-01 00:00'), ('b', 0, '2024-01-01 00:03'), ('a', NULL, '2024-01-01 00:03');
  INSERT INTO t VALUES ('a', 0), ('c', NULL))";

constexpr std::string_view kChanges = R"(
  ROLLBACK;
  INSERT INTO s VALUES (NULL, -2, '2024-01-01 00:09'), ('a', 2147483647, '2024-01-01 00:08'), ('b', 3, '2024-01-01 00:01');
  UPDATE t SET x = 7 WHERE k = 'a';
  DELETE FROM t WHERE k = 'c';
  ADVANCE STREAM s TO '2024-01-01 01:00')";

// Neither a statement nor a query need ever end.
constexpr size_t kMostTurns = 200;

// A continuous query's failure is told by its text alone.
void refuse_failed_assertions(const Rows& rows) {
  for (const ColumnPtr& column : rows.columns) {
    for (size_t row = 0; column->type().is_string() && row < rows.count; ++row) {
      const std::string_view text = column->values<Text>()[row].view();
      if (text.starts_with("internal error")) fail(text);
    }
  }
}

class Runner {
 public:
  // The script is not a superuser's, so it has no connectors, and reaches no file and no network.
  Runner() {
    run("CREATE ROLE author LOGIN", true);
    session_ = engine_.connect(2, "author");
  }

  // A statement that fails does not stop the script. One of our own must not fail.
  void run(std::string_view script, bool is_own = false) {
    for (const auto& statement : session_->parse(script)) {
      try {
        read(*session_->open(statement), is_own);
        session_->sync();
      } catch (...) {
        const SqlError error = current_error();
        if (is_own || error.code == sqlstate::kInternalError) fail(error.message);
        session_->fail();
      }
    }
  }

  void check_queries() {
    session_ = engine_.connect(3, "weir");
    run("SELECT error FROM weir.queries", true);
  }

 private:
  void read(Portal& portal, bool is_own) {
    for (size_t turn = 0; turn < kMostTurns; ++turn) {
      const Event event = portal.next(1000);
      if (std::holds_alternative<event::Done>(event)) return;
      if (const auto* rows = std::get_if<Rows>(&event); rows && is_own) refuse_failed_assertions(*rows);
      if (std::holds_alternative<event::CopyWantsData>(event)) portal.copy_done();
      engine_.work();
    }
    throw SqlError(sqlstate::kCanceled, "the statement takes too long");
  }

  Engine engine_{{.settings = {{"memory_limit", "256 MiB"}},
                  .clock = [now = int64_t{1'735'689'600'000'000}]() mutable { return now += 100; },
                  .seed = 1}};
  std::unique_ptr<Session> session_ = engine_.connect(1, "weir");
};

}  // namespace

void try_input(std::string_view bytes) {
  Runner runner;
  runner.run(kObjects, true);
  runner.run(bytes);
  runner.run(kChanges);
  runner.check_queries();
}

}  // namespace weir::fuzz
