#include "connectors/postgres/postgres_sink.h"

#include <algorithm>
#include <utility>

#include "common/strings.h"
#include "connectors/formats/json_encoder.h"
#include "connectors/postgres/connection.h"

namespace weir {
namespace {

// Of one statement. A transaction may have many.
constexpr size_t kStatementBytes = size_t{16} << 20;

struct PostgresTarget {
  std::string url;
  std::string table;
  SinkContext context;
};

// The statements that write rows. Those for a key take a JSON array, which PostgreSQL reads by the table's
// types.
class Statements {
 public:
  Statements(std::string table, const SinkContext& context) : table_(std::move(table)) {
    for (size_t c = 0; c < context.schema.size(); ++c) {
      const std::string name = quote_name(context.schema[c].name);
      all_.push_back(name);
      (std::ranges::count(context.key, c) > 0 ? key_ : others_).push_back(name);
    }
  }

  std::string append() const { return fmt::format("COPY {} ({}) FROM STDIN", table_, join(all_, ", ")); }

  std::string remove(bool has_nulls) const {
    return fmt::format("WITH {} DELETE FROM {} t USING weir_rows r WHERE {}", given(key_), table_,
                       match(has_nulls));
  }

  // ON CONFLICT would need a unique index.
  std::string put(bool has_nulls) const {
    const std::string update =
        others_.empty() ? ""
                        : fmt::format(", weir_updated AS (UPDATE {} t SET {} FROM weir_rows r WHERE {})",
                                      table_, pairs(others_, "", "=", ", "), match(has_nulls));
    return fmt::format(
        "WITH {0}{1} INSERT INTO {2} ({3}) OVERRIDING SYSTEM VALUE SELECT * FROM weir_rows r "
        "WHERE NOT EXISTS (SELECT FROM {2} t WHERE {4})",
        given(all_), update, table_, join(all_, ", "), match(has_nulls));
  }

 private:
  static std::string pairs(std::vector<std::string> names, std::string_view left, std::string_view sign,
                           std::string_view separator) {
    for (std::string& name : names) name = fmt::format("{0}{1} {2} r.{1}", left, name, sign);
    return join(names, separator);
  }

  std::string given(const std::vector<std::string>& names) const {
    return fmt::format("weir_rows AS (SELECT {} FROM json_populate_recordset(NULL::{}, $1))",
                       join(names, ", "), table_);
  }

  // Only = can use an index.
  std::string match(bool has_nulls) const {
    return pairs(key_, "t.", has_nulls ? "IS NOT DISTINCT FROM" : "=", " AND ");
  }

  std::string table_;
  std::vector<std::string> all_;
  std::vector<std::string> key_;
  std::vector<std::string> others_;
};

class PostgresWriter final : public SinkWriter {
 public:
  PostgresWriter(const PostgresTarget& target, const Start& start)
      : context_(target.context), identity_(start.identity), connection_(target.url, start.link) {
    const std::vector<std::string> names = connection_.run(
        "SELECT format('%s.%I', relnamespace::regnamespace, relname), relnamespace::regnamespace "
        "FROM pg_catalog.pg_class WHERE oid = $1::text::regclass",
        {target.table});
    statements_.emplace(names.at(0), context_);
    positions_ = names.at(1) + ".weir_sink_positions";
    try_statements();
    claim_position(start.step);
  }

  std::optional<int64_t> stored_step() const override { return stored_step_; }

  std::vector<BadRow> write(const SinkSteps& steps) override {
    begin();
    // It locks the row, so of two servers that write as one sink only one goes on.
    if (connection_
            .run(fmt::format("UPDATE {} SET step = $3 WHERE sink = $1 AND step = $2 RETURNING step",
                             positions_),
                 {identity_, std::to_string(steps.before), std::to_string(steps.last())})
            .empty())
      throw SqlError(sqlstate::kObjectInUse, "the sink's row of {} has been changed by another writer",
                     positions_);
    context_.key.empty() ? append(steps.rows) : change(steps);
    connection_.run("COMMIT");
    return {};
  }

 private:
  void begin() {
    connection_.run("BEGIN ISOLATION LEVEL READ COMMITTED");
    // A server that has lost power must not leave its locks, and a commit that is lost could not be made
    // again.
    connection_.run(
        "SELECT set_config('idle_in_transaction_session_timeout', '60s', true), "
        "set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'local'), "
        "true)");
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

  void change(const SinkSteps& steps) {
    const std::unique_ptr<Encoder> encoder = json_encoder(context_.schema, context_.zone);
    for (const auto& [deletes, has_nulls] :
         {std::pair(true, false), {true, true}, {false, false}, {false, true}}) {
      const std::string sql = deletes ? statements_->remove(has_nulls) : statements_->put(has_nulls);
      std::string array;
      for (size_t row = 0; row < steps.rows.count; ++row) {
        const auto is_null = [&](size_t column) { return steps.rows.columns[column]->is_null(row); };
        if (!steps.is_overwritten[row] && steps.deletes[row] == deletes &&
            std::ranges::any_of(context_.key, is_null) == has_nulls)
          encoder->row(steps.rows, row, array += array.empty() ? '[' : ',');
        if (!array.empty() && (array.size() >= kStatementBytes || row + 1 == steps.rows.count))
          connection_.run(sql, {std::exchange(array, {}) + ']'});
      }
    }
  }

  const SinkContext& context_;
  std::string identity_;
  postgres::Connection connection_;
  std::optional<Statements> statements_;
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
