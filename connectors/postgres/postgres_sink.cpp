#include "connectors/postgres/postgres_sink.h"

#include <algorithm>
#include <utility>

#include "connectors/postgres/statements.h"

namespace weir {
namespace {

// Of one statement. A transaction may have many.
constexpr size_t kStatementBytes = size_t{16} << 20;

struct PostgresTarget {
  std::string url;
  std::string table;
  SinkContext context;
};

class PostgresWriter final : public SinkWriter {
 public:
  PostgresWriter(const PostgresTarget& target, const Start& start)
      : context_(target.context), identity_(start.identity), connection_(target.url, start.supervisor) {
    postgres::TargetTable table = postgres::TargetTable::describe(connection_, target.table, context_.schema);
    positions_ = table.schema_name + ".weir_sink_positions";
    statements_.emplace(std::move(table), context_.key);
    try_statements();
    claim_position(start.step);
  }

  std::optional<int64_t> stored_step() const override { return stored_step_; }

  std::vector<BadRow> write(const SinkSteps& steps) override {
    try {
      write_transaction(steps, false);
    } catch (const SqlError& error) {
      if (error.code != sqlstate::kUniqueViolation || context_.key.empty()) throw;
      connection_.run("ROLLBACK");
      write_transaction(steps, true);
    }
    return {};
  }

 private:
  void write_transaction(const SinkSteps& steps, bool frees_unique_values) {
    begin();
    // It locks the row, so of two servers that write as one sink only one goes on.
    if (connection_
            .run(fmt::format("UPDATE {} SET step = $3 WHERE sink = $1 AND step = $2 RETURNING step",
                             positions_),
                 {identity_, std::to_string(steps.before), std::to_string(steps.last())})
            .empty())
      throw SqlError(sqlstate::kObjectInUse, "the sink's row of {} has been changed by another writer",
                     positions_);
    if (context_.key.empty()) {
      append(steps.rows);
    } else {
      change(steps, true);
      if (frees_unique_values) free_unique_values(steps);
      change(steps, false);
    }
    connection_.run("COMMIT");
  }

  void begin() {
    connection_.run("BEGIN ISOLATION LEVEL READ COMMITTED");
    // A server that has lost power must not leave its locks, and a commit that is lost could not be made
    // again. The zone is the one in which a time with no offset is read into a timestamptz.
    connection_.run(
        "SELECT set_config('idle_in_transaction_session_timeout', '60s', true), "
        "set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'local'), "
        "true), set_config('TimeZone', $1, true)",
        {context_.zone.name()});
  }

  // Meets a missing column or privilege now.
  void try_statements() {
    begin();
    try {
      if (context_.key.empty()) {
        connection_.copy(statements_->append(), "");
      } else {
        for (const std::string& sql : {statements_->remove(false), statements_->put(false)})
          connection_.run(sql, {"[]"});
      }
    } catch (SqlError& error) {
      if (error.code != sqlstate::kUndefinedColumn) throw;
      error.hint = error.message.find("weir_diff") == std::string::npos
                       ? "Name the query's columns as the table's are, with AS."
                       : "The result is a relation. Set the option key to keep the table equal to it, or add "
                         "a column weir_diff.";
      throw;
    }
    connection_.run("ROLLBACK");
  }

  // It waits for a transaction that an earlier process has left in doubt.
  void claim_position(int64_t logged) {
    begin();
    if (connection_.run("SELECT to_regclass($1)", {positions_}).at(0).empty())
      connection_.run(fmt::format(
          "CREATE TABLE IF NOT EXISTS {} (sink text PRIMARY KEY, step bigint NOT NULL)", positions_));
    const std::vector<std::string> position{identity_, std::to_string(logged)};
    stored_step_ = std::stoll(connection_
                                  .run(fmt::format("INSERT INTO {} AS p VALUES ($1, $2) ON CONFLICT (sink) "
                                                   "DO UPDATE SET step = p.step RETURNING step",
                                                   positions_),
                                       position)
                                  .at(0));
    if (stored_step_ < logged)
      connection_.run(fmt::format("UPDATE {} SET step = $2 WHERE sink = $1", positions_), position);
    connection_.run("COMMIT");
  }

  void append(const Rows& rows) {
    OptionReader defaults({});
    const std::unique_ptr<Encoder> encoder = copy_format(defaults)->encoder(context_.schema, context_.zone);
    std::string data;
    for (size_t row = 0; row < rows.count; ++row) {
      encoder->row(rows, row, data);
      if (data.size() >= kStatementBytes || row + 1 == rows.count)
        connection_.copy(statements_->append(), std::exchange(data, {}));
    }
  }

  bool key_has_null(const Rows& rows, size_t row) const {
    return std::ranges::any_of(context_.key,
                               [&](size_t column) { return rows.columns[column]->is_null(row); });
  }

  // Applies either the deletes or the other rows.
  void change(const SinkSteps& steps, bool deletes) {
    for (const bool has_nulls : {false, true}) {
      const std::string sql = deletes ? statements_->remove(has_nulls) : statements_->put(has_nulls);
      std::string array;
      for (size_t row = 0; row < steps.rows.count; ++row) {
        if (!steps.is_overwritten[row] && steps.deletes[row] == deletes &&
            key_has_null(steps.rows, row) == has_nulls)
          statements_->encode(steps.rows, row, deletes, context_.zone, array += array.empty() ? '[' : ',');
        if (!array.empty() && (array.size() >= kStatementBytes || row + 1 == steps.rows.count))
          connection_.run(sql, {std::exchange(array, {}) + ']'});
      }
    }
  }

  // All the rows go in one statement, since any two of them may trade values.
  void free_unique_values(const SinkSteps& steps) {
    std::string array = "[";
    bool has_nulls = false;
    for (size_t row = 0; row < steps.rows.count; ++row) {
      if (steps.is_overwritten[row] || steps.deletes[row]) continue;
      has_nulls |= key_has_null(steps.rows, row);
      statements_->encode(steps.rows, row, false, context_.zone, array += array.size() > 1 ? "," : "");
    }
    const std::optional<std::string> sql = statements_->free_unique_values(has_nulls);
    try {
      if (sql) connection_.run(*sql, {array + ']'});
    } catch (SqlError& error) {
      if (error.code != sqlstate::kUniqueViolation) {
        error.message = fmt::format(
            "rows could not trade the values of a unique constraint, which they can if it is DEFERRABLE: {}",
            error.message);
      }
      throw;
    }
  }

  const SinkContext& context_;
  std::string identity_;
  postgres::Connection connection_;
  std::optional<postgres::Statements> statements_;
  std::string positions_;
  int64_t stored_step_ = 0;
};

class PostgresSink final : public Sink {
 public:
  explicit PostgresSink(PostgresTarget target) : target_(std::move(target)) {}

  std::unique_ptr<SinkWriter> connect(const SinkWriter::Start& start) const override {
    return std::make_unique<PostgresWriter>(target_, start);
  }

 private:
  PostgresTarget target_;
};

}  // namespace

std::unique_ptr<Sink> postgres_sink(OptionReader& options, const SinkContext& context) {
  PostgresTarget target{options.text("url").value_or(""), options.text("table").value_or(""), context};
  if (target.url.empty())
    throw options.invalid("url", "It names the database: 'postgres://user@host/database'.");
  if (target.table.empty())
    throw options.invalid("table", "It names a table that is there, such as 'public.totals'.");
  return std::make_unique<PostgresSink>(std::move(target));
}

}  // namespace weir
