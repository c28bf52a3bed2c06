#include "tests/simulation/writers.h"

#include "tests/simulation/random_statements.h"

namespace weir::simulation {

using Outcome = TransactionRecord::Outcome;

void RandomWriter::begin_transaction() {
  number_ = records_.size();
  records_.emplace_back();
  const size_t choice = dice_.below(20);
  if (choice < 1) {
    unsent_ = {{.sql = "CHECKPOINT", .commits = true}};
  } else if (choice < 3) {
    unsent_.emplace_back(ledger_entry(0)).commits = true;
  } else if (choice < 12) {
    unsent_ = {{.sql = choice < 7 ? random_write(dice_, 10 + number_) : random_definition(dice_),
                .commits = true,
                .is_random = true}};
  } else {
    unsent_ = {{"BEGIN"}};
    for (size_t part = 0, parts = 1 + dice_.below(6); part < parts; ++part)
      unsent_.push_back(part_of_block(part));
    unsent_.push_back(dice_.one_in(5) ? Script{"ROLLBACK"}
                                      : Script{.sql = "COMMIT", .commits = true, .is_random = true});
  }
}

RandomWriter::Script RandomWriter::ledger_entry(size_t part) {
  return {fmt::format(
              "UPDATE accounts SET x = x + 1 WHERE k = '{0}'; INSERT INTO ledger VALUES ({1}, {2}, '{0}'); "
              "INSERT INTO events (n, part, k, x) VALUES ({1}, {2}, '{0}', {2})",
              dice_.pick({"p", "q", "r", "s"}), number_, part),
          {fmt::format("ledger,{}", part), fmt::format("events,{}", part)}};
}

RandomWriter::Script RandomWriter::new_object(size_t part) {
  const std::string name = fmt::format("made_{}_{}", number_, part);
  return {dice_.pick({"CREATE TABLE " + name + " AS SELECT n FROM ledger",
                      "CREATE MATERIALIZED VIEW " + name + " AS SELECT k, count(*) FROM ledger GROUP BY k",
                      "CREATE SINK " + name + " WITH (connector = 'simulated', name = '" + name +
                          "') AS SELECT k FROM accounts"}),
          {fmt::format("made,{}", part)}};
}

RandomWriter::Script RandomWriter::part_of_block(size_t part) {
  const size_t choice = dice_.below(20);
  Script script;
  if (choice < 1) {
    script = new_object(part);
  } else if (choice < 6) {
    script = ledger_entry(part);
  } else {
    script = {.sql = choice < 10 ? random_write(dice_, 10 + number_) : random_definition(dice_),
              .is_random = true};
  }
  script.has_savepoint = !dice_.one_in(script.is_random ? 8 : 2);
  script.is_undone = script.has_savepoint && dice_.one_in(5);
  if (script.has_savepoint) script.sql.insert(0, "SAVEPOINT s; ");
  return script;
}

bool RandomWriter::go_on() {
  if (is_idle() || !client_->is_answered()) return false;
  if (sent_) conclude(*std::exchange(sent_, std::nullopt));
  if (unsent_.empty()) return true;
  sent_ = std::move(unsent_.front());
  unsent_.pop_front();
  if (sent_->commits) {
    TransactionRecord& record = records_[number_];
    record.outcome = Outcome::InDoubt;
    record.parts.insert(record.parts.end(), sent_->parts.begin(), sent_->parts.end());
  }
  client_->send(sent_->sql, [&records = records_, number = number_, commits = sent_->commits] {
    if (commits) records[number].outcome = Outcome::Committed;
  });
  return true;
}

void RandomWriter::conclude(const Script& script) {
  TransactionRecord& record = records_[number_];
  const std::optional<SqlError>& error = client_->error;
  if (error) {
    const bool is_conflict =
        error->code == sqlstate::kSerializationFailure || error->code == sqlstate::kDeadlockDetected;
    expect(is_conflict || (script.is_random && error->code != sqlstate::kInternalError),
           error->message + " in " + script.sql);
    if (is_conflict) ++counts_["conflicts between transactions"];
  }
  if (script.is_random)
    ++counts_[error ? "random statements that were refused" : "random statements that were run"];

  if (script.commits) {
    if (error) record.outcome = Outcome::Absent;
  } else if (script.has_savepoint && (error || script.is_undone)) {
    unsent_.push_front({"ROLLBACK TO s"});
  } else if (error) {
    unsent_ = {{"ROLLBACK"}};
  } else {
    record.parts.insert(record.parts.end(), script.parts.begin(), script.parts.end());
  }
}

void RandomWriter::reconnect() {
  client_->close();
  client_ = server_.connect();
  sent_.reset();
  unsent_.clear();
}

}  // namespace weir::simulation
