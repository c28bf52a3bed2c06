// Runs the whole engine on one thread from a seed, with a clock and a disk of its own, through crashes, power
// cuts, failed syncs and a full disk. The results must be those of a run in memory with no faults.
//
//   simulation FIRST_SEED LAST_SEED [log | checkpoint | created | history | folder]
//
// The last word takes out those syncs, after which some seed should fail.

#include <cstdio>

#include "tests/simulation/client.h"
#include "tests/simulation/workload.h"

namespace weir::simulation {
namespace {

constexpr int64_t kStart = 1'735'689'600'000'000;

void expect(bool is_so, std::string_view complaint) {
  if (!is_so) throw std::runtime_error(std::string(complaint));
}

// Gives each row of a subscription its step's position, which only the last one has, and sorts them.
Lines in_set_order(Lines rows, bool has_positions) {
  std::string position;
  for (auto row = rows.rbegin(); has_positions && row != rows.rend(); ++row) {
    if (row->starts_with(',')) row->insert(0, position);
    position = row->substr(0, row->find(','));
  }
  std::ranges::sort(rows);
  return rows;
}

void expect_same(const Lines& wanted, const Lines& got, std::string_view what) {
  const auto [a, b] = std::ranges::mismatch(wanted, got);
  expect(a == wanted.end() && b == got.end(),
         fmt::format("{} gives {}, where a run with no faults gives {}", what,
                     b == got.end() ? "no more" : *b, a == wanted.end() ? "no more" : *a));
}

struct Crash {};

class Run {
 public:
  // With no disk it has no faults.
  Run(const Workload& workload, uint64_t seed, std::shared_ptr<Disk> disk)
      : workload_(workload), random_(seed), disk_(std::move(disk)) {}

  // The rows of each reading, and then all that a subscriber to `followed` has seen on the way.
  std::vector<Lines> results() {
    for (size_t crashes = 0;; ++crashes) {
      try {
        // The last life has no faults, so that it reads what all the others have left.
        const bool is_last = !disk_ || has_run_all_;
        live(!is_last && crashes < 12);
        if (is_last) return read_all();
      } catch (const Crash&) {
      }
      end_process();
      disk_->restart(one_in(2));
    }
  }

 private:
  bool one_in(size_t chances) { return random_() % chances == 0; }

  void live(bool has_faults) {
    start_process(has_faults);
    size_t step = steps_done();
    expect(step >= acknowledged_steps_, fmt::format("step {} was acknowledged, and is lost", step));
    first_step_ = step;
    writer_->acknowledged = 0;
    for (; step < workload_.steps.size(); ++step) {
      now_ = kStart + static_cast<int64_t>(step) * kMicrosPerSecond;
      if (step >= workload_.opening_steps) follow();
      if (disk_ && one_in(9) && !operator_->is_busy()) operator_->send("CHECKPOINT");
      if (has_faults && one_in(60)) disk_->free_bytes = one_in(2) ? random_() % 4096 : 100 << 20;
      if (has_faults && disk_->free_bytes < kPlenty / 2) read_on_full_disk();
      fills_in_mid_step_ = has_faults && one_in(30);
      while (!try_step(step)) make_room();
      fills_in_mid_step_ = false;
      if (one_in(3)) settle();
    }
    if (disk_) make_room();
    now_ = kStart + static_cast<int64_t>(step) * kMicrosPerSecond;
    follow();
    settle();
    has_run_all_ = true;
  }

  void start_process(bool has_faults) {
    EngineOptions options{.clock = [this] { return now_; }, .seed = random_(), .file_system = disk_};
    if (disk_) {
      options.data = "simulated";
      options.settings = {{"batch_rows", one_in(2) ? "3" : "4096"},
                          {"checkpoint_bytes", one_in(2) ? "2 KiB" : "1 GiB"}};
      disk_->free_bytes = kPlenty;
      disk_->can_reserve = !one_in(3);
      disk_->syncs_until_failure = has_faults && one_in(5) ? std::optional(random_() % 40) : std::nullopt;
      if (has_faults) disk_->changes_until_crash = 1 + random_() % (one_in(4) ? 15 : 200);
    }
    now_ = kStart;
    try {
      engine_.emplace(options);
    } catch (const SqlError& error) {
      if (error.message.starts_with("could not sync") || (disk_ && disk_->has_crashed())) throw Crash();
      throw;
    }
    for (std::optional<Client>* client : {&writer_, &operator_, &subscriber_}) client->emplace(*engine_);
  }

  void end_process() {
    if (subscriber_) take_whole_steps();
    for (std::optional<Client>* client : {&writer_, &operator_, &subscriber_}) client->reset();
    engine_.reset();
    first_step_.reset();
    fills_in_mid_step_ = false;
  }

  void make_room() {
    disk_->free_bytes = kPlenty;
    engine_->work();
  }

  // The log has room of its own for a read's entries, and for those that were under way when the disk filled.
  void read_on_full_disk() {
    if (!disk_->can_reserve || has_filled_in_mid_step_ || operator_->is_busy()) return;
    operator_->send("SELECT count(*) FROM weir.streams");
    settle();
    expect(!operator_->is_busy(), "a read waits for room on the disk");
  }

  size_t steps_done() {
    return read("SHOW TABLES").empty() ? 0 : std::stoul(read("SELECT count(*) FROM progress").at(0));
  }

  void follow() {
    if (subscriber_->is_busy()) return;
    const std::string position =
        followed_.empty() ? "0" : followed_.back().substr(0, followed_.back().find(','));
    subscriber_->send("SUBSCRIBE followed AFTER " + position);
  }

  void take_whole_steps() {
    Lines& rows = subscriber_->rows;
    while (!rows.empty() && rows.back().starts_with(',')) rows.pop_back();
    followed_.insert(followed_.end(), rows.begin(), rows.end());
    rows.clear();
  }

  // Returns false if the disk is too full for it.
  bool try_step(size_t step) {
    writer_->send(workload_.steps[step]);
    try {
      while (writer_->is_busy()) {
        if (fills_in_mid_step_ && one_in(10)) {
          disk_->free_bytes = random_() % 64;
          fills_in_mid_step_ = false;
          has_filled_in_mid_step_ = true;
        }
        if (take_turn()) continue;
        expect(disk_ && disk_->free_bytes < kPlenty / 2, "it waits for ever: " + workload_.steps[step]);
        make_room();
      }
    } catch (const SqlError& error) {
      stop_if_crashed();
      expect(error.code == sqlstate::kDiskFull, error.message + " in " + workload_.steps[step]);
      return false;
    }
    return true;
  }

  Lines read(const std::string& sql) {
    writer_->send(sql);
    settle();
    expect(!writer_->is_busy(), "it waits for ever: " + sql);
    return std::exchange(writer_->rows, {});
  }

  std::vector<Lines> read_all() {
    std::vector<Lines> all;
    first_step_.reset();
    for (const std::string& sql : workload_.readings)
      all.push_back(in_set_order(read(sql), sql.starts_with("SUBSCRIBE")));
    take_whole_steps();
    all.push_back(in_set_order(followed_, true));
    return all;
  }

  void settle() {
    while (take_turn()) continue;
  }

  // Lets one party go on, and returns false if none can.
  bool take_turn() {
    constexpr size_t kParties = 5;
    const size_t first = random_();
    for (size_t i = 0; i < kParties; ++i) {
      const bool has_acted = act((first + i) % kParties);
      stop_if_crashed();
      if (first_step_ && writer_->acknowledged > 0)
        acknowledged_steps_ = *first_step_ + writer_->acknowledged;
      if (has_acted) return true;
    }
    return false;
  }

  bool act(size_t party) {
    if (party == 0) return writer_->take_turn();
    if (party == 1) return subscriber_->take_turn();
    if (party == 2) return disk_ && disk_->run_one_job();
    if (party == 3) {
      const bool has_work = engine_->idle_time() == std::chrono::microseconds(0);
      if (has_work) engine_->work();
      return has_work;
    }
    try {
      return operator_->take_turn();
    } catch (const SqlError& error) {
      expect(error.code == sqlstate::kDiskFull, "CHECKPOINT: " + error.message);
      return true;
    }
  }

  void stop_if_crashed() const {
    const std::optional<SqlError> failure = engine_->storage_failure();
    expect(!failure || failure->code != sqlstate::kDiskFull, "a full disk has stopped the server");
    if (disk_ && (disk_->has_crashed() || failure)) throw Crash();
  }

  static constexpr uint64_t kPlenty = uint64_t{1} << 40;

  const Workload& workload_;
  Random random_;
  std::shared_ptr<Disk> disk_;
  int64_t now_ = kStart;
  std::optional<Engine> engine_;
  std::optional<Client> writer_;
  std::optional<Client> operator_;
  std::optional<Client> subscriber_;
  std::optional<size_t> first_step_;  // that the writer has sent to this process
  size_t acknowledged_steps_ = 0;
  bool has_run_all_ = false;
  bool fills_in_mid_step_ = false;       // another program will fill the disk during this step
  bool has_filled_in_mid_step_ = false;  // so the log may have no reserve
  Lines followed_;
};

void check_seed(uint64_t seed, const std::optional<std::string>& ignored_syncs) {
  Random random(seed);
  const Workload workload(random);
  const auto disk = std::make_shared<Disk>(random());
  disk->ignored_syncs = ignored_syncs;
  const std::vector<Lines> wanted = Run(workload, seed, nullptr).results();
  const std::vector<Lines> got = Run(workload, random(), disk).results();
  for (size_t i = 0; i < wanted.size(); ++i)
    expect_same(wanted[i], got[i], i < workload.readings.size() ? workload.readings[i] : "the subscriber");
}

}  // namespace
}  // namespace weir::simulation

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 2 || words.size() > 3) {
    fmt::print(stderr, "usage: simulation FIRST_SEED LAST_SEED [SYNCS_TO_TAKE_OUT]\n");
    return 2;
  }
  for (uint64_t seed = std::stoull(words[0]); seed <= std::stoull(words[1]); ++seed) {
    try {
      weir::simulation::check_seed(seed, words.size() > 2 ? std::optional(words[2]) : std::nullopt);
    } catch (const std::exception& error) {
      fmt::print("seed {} fails: {}\n", seed, error.what());
      return 1;
    }
  }
  fmt::print("seeds {} to {} pass\n", words[0], words[1]);
}
