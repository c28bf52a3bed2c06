#include "tests/simulation/random_statements.h"
#include "tests/simulation/runs.h"
#include "tests/simulation/writers.h"

namespace weir::simulation {
namespace {

using Outcome = TransactionRecord::Outcome;
using Readings = std::map<std::string, Lines>;  // by their SQL

class ConcurrentRun {
 public:
  ConcurrentRun(uint64_t seed, const std::shared_ptr<Disk>& disk, Counts& counts)
      : dice_(seed), counts_(counts), server_(dice_.seed(), disk, counts) {}

  void run() {
    constexpr size_t kRounds = 2;
    server_.outside().produce();
    server_.start();
    server_.read("BEGIN;" + opening_definitions() + "; COMMIT");
    for (size_t round = 1; round <= kRounds; ++round) {
      work_through_crashes(round * kTransactionsInRound);
      lift_memory_limits();
      come_to_rest();
      const Readings before = read_objects();
      restart();
      come_to_rest();
      const Readings after = read_objects();
      for (const auto& [sql, rows] : before)
        expect_same(rows, after.contains(sql) ? after.at(sql) : Lines{"no object"},
                    "after a restart, " + sql);
      check_transactions(after);
      check_views(after);
    }
    server_.read("RESUME totals; RESUME totals_out; RESUME sampled");
    come_to_rest();
    check_feeds();
    check_sinks();
    check_subscribers();
  }

 private:
  static constexpr size_t kTransactionsInRound = 20;
  static constexpr std::string_view kStatuses =
      "SELECT name, replace(status, 'degraded', 'running') FROM weir.queries WHERE name <> 'squeezed'";

  void work_through_crashes(size_t transactions) {
    server_.has_running_clock = true;
    for (bool is_done = false; !is_done;) {
      try {
        server_.plan_faults(400);
        work(transactions);
        server_.end_faults();
        is_done = true;
      } catch (const Crash&) {
        restart();
      }
    }
    server_.has_running_clock = false;
  }

  void restart() {
    while (true) {
      server_.kill();
      try {
        if (dice_.one_in(4)) server_.plan_faults(20);
        server_.start();
        server_.end_faults();
        return;
      } catch (const Crash&) {
      }
    }
  }

  // Until so many transactions have begun since the run did, and all have ended.
  void work(size_t transactions) {
    std::list<RandomWriter> writers;
    for (size_t left = 2 + dice_.below(3); left > 0; --left)
      writers.emplace_back(server_, dice_, records_, counts_);
    for (Subscriber* subscriber : {&totals_, &sampled_, &squeezed_}) subscriber->follow(server_);
    while (records_.size() < transactions || !std::ranges::all_of(writers, &RandomWriter::is_idle)) {
      bool has_acted = server_.take_turn();
      for (RandomWriter& writer : writers) {
        if (dice_.one_in(3000)) writer.reconnect();
        if (writer.is_idle() && records_.size() < transactions) {
          writer.begin_transaction();
          if (dice_.one_in(2)) server_.outside().produce();
        }
        has_acted |= writer.go_on() || (writer.is_idle() && records_.size() < transactions);
      }
      if (has_acted || std::ranges::all_of(writers, &RandomWriter::is_idle)) continue;
      expect(server_.outside().hurry(), "the writers wait for ever");
    }
    // Their temporary objects go with them.
    for (RandomWriter& writer : writers) writer.reconnect();
  }

  // A query that has yet to outgrow its tiny limit might do so in the next process.
  void lift_memory_limits() {
    for (const std::string& name : server_.read("SELECT name FROM weir.queries WHERE memory_limit = 1"))
      server_.read(fmt::format("ALTER {} {} SET (memory_limit = 'none')",
                               name.starts_with('k') ? "SINK" : "MATERIALIZED VIEW", name));
  }

  // A query that has shed load notices only after a second that it is idle.
  void come_to_rest() {
    server_.settle();
    server_.now += 2 * kMicrosPerSecond;
    server_.settle();
  }

  Lines names_of(std::string_view kind, const Readings& readings) const {
    Lines names;
    for (const std::string& row : readings.at(fmt::format("SHOW {}", kind)))
      names.push_back(first_field(row));
    return names;
  }

  // Each process decides anew how much of `squeezed` fits in memory, so that one is left out.
  Readings read_objects() {
    Readings readings;
    const auto read = [&](const std::string& sql) {
      const Client& reader = server_.attempt(sql);
      if (reader.error)
        expect(reader.error->code != sqlstate::kInternalError, reader.error->message + " in " + sql);
      readings[sql] = reader.error ? Lines{"error " + std::string(reader.error->code)} : reader.rows;
    };
    for (const std::string kind : {"STREAMS", "TABLES", "VIEWS", "SINKS"}) {
      read("SHOW " + kind);
      for (const std::string& name : names_of(kind, readings)) {
        if (name == "squeezed") continue;
        read("SHOW CREATE " + name);
        const bool has_steps = readings["SHOW CREATE " + name].at(0).find("retention") != std::string::npos;
        if (kind == "TABLES" || kind == "VIEWS") read("SELECT * FROM " + name);
        if (kind == "STREAMS" || has_steps) read("SUBSCRIBE " + name + " FROM START UNTIL NOW");
      }
    }
    read(std::string(kStatuses));
    read(
        "SELECT name, rows_in, rows_out, late_rows, shed_rows, error_rows FROM weir.queries "
        "WHERE name <> 'squeezed' AND status <> 'failed'");
    read("SELECT name, rows, late_rows, error_rows FROM weir.streams");
    return readings;
  }

  void check_transactions(const Readings& readings) {
    std::vector<Lines> found(records_.size());
    for (const std::string& row :
         server_.read("SELECT n, 'ledger', part FROM ledger; SELECT n, 'events', part FROM events"))
      found.at(std::stoul(row)).push_back(row.substr(row.find(',') + 1));
    for (const std::string_view kind : {"TABLES", "VIEWS", "SINKS"}) {
      for (const std::string& name : names_of(kind, readings)) {
        if (name.starts_with("made_"))
          found.at(std::stoul(name.substr(name.find('_') + 1)))
              .push_back("made," + name.substr(name.rfind('_') + 1));
      }
    }
    for (size_t number = 0; number < records_.size(); ++number) {
      TransactionRecord& record = records_[number];
      if (record.outcome == Outcome::InDoubt) {
        record.outcome = found[number].empty() ? Outcome::Absent : Outcome::Committed;
        ++counts_["transactions whose commit was cut short"];
      }
      expect_same(record.outcome == Outcome::Committed ? sorted(record.parts) : Lines(),
                  sorted(found[number]), fmt::format("transaction {}", number));
    }
    expect_same(server_.read("SELECT k, count(*) FROM ledger GROUP BY k"),
                server_.read("SELECT k, x FROM accounts WHERE x > 0"), "the table of accounts");
  }

  // A window, a sample or a row that is ignored makes a view depend on more than its inputs hold.
  void check_views(const Readings& readings) {
    const Lines& statuses = readings.at(std::string(kStatuses));
    for (const std::string& name : names_of("VIEWS", readings)) {
      if (!std::ranges::binary_search(statuses, name + ",running")) continue;
      const std::string& script = readings.at("SHOW CREATE " + name).at(0);
      const auto mentions = [&](std::string_view word) { return script.find(word) != std::string::npos; };
      if (mentions("[") || mentions("overload") || mentions("on_error")) continue;
      const size_t start = script.find("SELECT");
      expect_same(server_.read(script.substr(start, script.find(';', start) - start)),
                  readings.at("SELECT * FROM " + name), "the view " + name);
    }
  }

  void check_feeds() {
    Outside& outside = server_.outside();
    for (const std::string& row : server_.read("SHOW STREAMS; SHOW TABLES")) {
      const std::string name = first_field(row);
      if (name.starts_with("fed"))
        expect_same(outside.message_ids(), server_.read("SELECT id FROM " + name), name);
      if (name.starts_with("mirror") && name != "mirrored")
        expect_same(outside.changed_table(), server_.read("SELECT k, id FROM " + name), name);
    }
    expect_same({}, server_.read("SELECT id FROM mirrored GROUP BY id HAVING count(*) > 1"),
                "the search for changes that came twice");
    expect_same({"0"}, server_.read("SELECT late_rows FROM weir.streams WHERE name = 'fed0'"),
                "the count of a feed's late rows");
  }

  void check_sinks() {
    Outside& outside = server_.outside();
    expect_same(server_.read("SELECT n, part FROM events"), outside.rows_at("events"),
                "the destination of events");
    expect_same(server_.read("SELECT k, x FROM totals"), outside.rows_at("totals"),
                "the destination of totals");
    const Lines sinks = server_.read("SHOW SINKS");
    for (const std::string& name : outside.written_destinations()) {
      expect(!name.starts_with("made_") || std::ranges::binary_search(sinks, name + ",sink"),
             name + " was never committed, and has written");
    }
  }

  void check_subscribers() {
    totals_.check(server_);
    sampled_.check(server_);
    const size_t kept = server_.read("SELECT DISTINCT id FROM sampled").size();
    const size_t shed = server_.outside().message_ids().size() - kept;
    expect_same({fmt::format("{},{}", kept, shed)},
                server_.read("SELECT rows_out, shed_rows FROM weir.queries WHERE name = 'sampled'"),
                "the count of rows that were kept and shed");
    counts_["rows that were shed for time"] += shed;

    const std::string row =
        server_.read("SELECT shed_rows, status FROM weir.queries WHERE name = 'squeezed'").at(0);
    ++counts_["runs that left the view with little memory " + row.substr(row.find(',') + 1)];
    if (!row.ends_with("failed")) squeezed_.check(server_);
  }

  Dice dice_;
  Counts& counts_;
  std::vector<TransactionRecord> records_;
  Server server_;
  Subscriber totals_{"totals"};
  Subscriber sampled_{"sampled"};
  Subscriber squeezed_{"squeezed"};
};

}  // namespace

void check_concurrent_run(uint64_t seed, const std::shared_ptr<Disk>& disk, Counts& counts) {
  ConcurrentRun(seed, disk, counts).run();
}

}  // namespace weir::simulation
