#include "tests/simulation/runs.h"
#include "tests/simulation/server.h"
#include "tests/simulation/workload.h"

namespace weir::simulation {
namespace {

class SerialRun {
 public:
  // With no disk it has no faults.
  SerialRun(const Workload& workload, uint64_t seed, std::shared_ptr<Disk> disk, Counts& counts)
      : workload_(workload),
        dice_(seed),
        disk_(std::move(disk)),
        counts_(counts),
        server_(dice_.seed(), disk_, counts) {}

  // The rows of each reading and of each destination.
  std::map<std::string, Lines> results() {
    for (size_t crashes = 0;; ++crashes) {
      try {
        // The last life has no faults, so that it reads what all the others have left.
        const bool is_last = !disk_ || has_run_all_;
        live(!is_last && crashes < 12);
        if (is_last) return read_all();
      } catch (const Crash&) {
      }
      server_.kill();
      fills_in_mid_step_ = false;
    }
  }

 private:
  void live(bool has_faults) {
    if (has_faults) server_.plan_faults(200);
    set_clock(0);
    server_.start();
    writer_ = server_.connect();
    operator_ = server_.connect();
    size_t step = steps_done();
    expect(step >= acknowledged_steps_, fmt::format("step {} was acknowledged, and is lost", step));
    for (; step < workload_.steps.size(); ++step) {
      set_clock(step);
      if (step >= workload_.opening_steps) follow();
      if (disk_ && dice_.one_in(9) && !operator_->is_busy()) operate("CHECKPOINT");
      if (has_faults && dice_.one_in(60)) disk_->free_bytes = dice_.one_in(2) ? dice_.below(4096) : 100 << 20;
      if (has_faults && is_disk_full()) read_on_full_disk();
      fills_in_mid_step_ = has_faults && dice_.one_in(30);
      run_step(step);
      fills_in_mid_step_ = false;
      if (dice_.one_in(3)) server_.settle();
    }
    server_.make_room();
    set_clock(step);
    follow();
    server_.settle();
    has_run_all_ = true;
  }

  void set_clock(size_t step) {
    server_.now = Server::kFirstTime + static_cast<int64_t>(step) * kMicrosPerSecond;
  }
  bool is_disk_full() const { return disk_ && disk_->free_bytes < Disk::kPlenty / 2; }

  void follow() {
    if (const std::optional<SqlError> error = subscriber_.follow(server_))
      expect(false, "the subscriber: " + error->message);
  }

  void operate(const std::string& sql) {
    if (const std::optional<SqlError>& error = operator_->error)
      expect(error->code == sqlstate::kDiskFull, "CHECKPOINT: " + error->message);
    operator_->send(sql);
  }

  // The log has room of its own for a read's entries, and for those that were under way when the disk filled.
  void read_on_full_disk() {
    if (!disk_->can_reserve || has_filled_in_mid_step_ || operator_->is_busy()) return;
    operate("SELECT count(*) FROM weir.streams");
    server_.settle();
    expect(!operator_->is_busy() && !operator_->error, "a read needs room on the disk");
  }

  size_t steps_done() {
    if (server_.read("SHOW TABLES").empty()) return 0;
    return std::stoul(server_.read("SELECT count(*) FROM progress").at(0));
  }

  void run_step(size_t number) {
    const Workload::Step& step = workload_.steps[number];
    std::string sql = step.script(number);
    size_t tries = 0;
    while (const std::optional<SqlError> error = run_script(sql, number)) {
      expect(++tries < 200, "it fails for ever: " + error->message);
      if (error->code == sqlstate::kDiskFull) {
        server_.make_room();
        sql.insert(0, "ROLLBACK; ");
        continue;
      }
      expect(step.may_be_refused && error->code != sqlstate::kInternalError, error->message + " in " + sql);
      sql = "ROLLBACK; " + Workload::refusal(number, *error);
      ++counts_["changes of columns that were refused"];
    }
  }

  std::optional<SqlError> run_script(const std::string& sql, size_t step) {
    writer_->send(sql, [this, step] { acknowledged_steps_ = step + 1; });
    while (writer_->is_busy()) {
      if (fills_in_mid_step_ && dice_.one_in(10)) {
        disk_->free_bytes = dice_.below(64);
        fills_in_mid_step_ = false;
        has_filled_in_mid_step_ = true;
      }
      if (server_.take_turn() || server_.outside().hurry()) continue;
      expect(is_disk_full(), "it waits for ever: " + sql);
      server_.make_room();
    }
    return writer_->error;
  }

  std::map<std::string, Lines> read_all() {
    subscriber_.check(server_);
    std::map<std::string, Lines> all;
    for (const std::string& sql : workload_.readings) all[sql] = server_.read(sql);
    for (const std::string& row : server_.read("SHOW VIEWS; SHOW STREAMS")) {
      const std::string sql = fmt::format("SUBSCRIBE {} FROM START UNTIL NOW", first_field(row));
      if (first_field(row) != "bulk") all[sql] = server_.read(sql);
    }
    for (const std::string& name : workload_.destinations)
      all["the destination " + name] = server_.outside().steps_at(name);
    return all;
  }

  const Workload& workload_;
  Dice dice_;
  std::shared_ptr<Disk> disk_;
  Counts& counts_;
  Server server_;
  std::shared_ptr<Client> writer_;
  std::shared_ptr<Client> operator_;
  Subscriber subscriber_{"followed"};
  size_t acknowledged_steps_ = 0;
  bool has_run_all_ = false;
  bool fills_in_mid_step_ = false;       // another program will fill the disk during this step
  bool has_filled_in_mid_step_ = false;  // so the log may have no reserve
};

}  // namespace

void check_serial_run(uint64_t seed, const std::shared_ptr<Disk>& disk, Counts& counts) {
  Dice dice(seed);
  const Workload workload(dice);
  const auto wanted = SerialRun(workload, seed, nullptr, counts).results();
  auto got = SerialRun(workload, dice.seed(), disk, counts).results();
  for (const auto& [what, rows] : wanted) expect_same(rows, got[what], "with faults, " + what);
}

}  // namespace weir::simulation
