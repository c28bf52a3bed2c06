#include "tests/simulation/server.h"

namespace weir::simulation {

Server::Server(uint64_t seed, std::shared_ptr<Disk> disk, Counts& counts)
    : dice_(seed),
      counts_(counts),
      disk_(std::move(disk)),
      outside_(std::make_shared<Outside>(dice_.seed(), counts)) {}

void Server::start() {
  EngineOptions options{.settings = {{"search_path", "public, side"}},
                        .clock = [this] { return read_clock(); },
                        .seed = dice_.seed(),
                        .file_system = disk_,
                        .stopwatch = [this] { return nanos_ += static_cast<int64_t>(dice_.below(5000)); },
                        .connector_host = outside_};
  if (disk_) {
    options.data = "simulated";
    options.lanes = dice_.one_in(2) ? 1 : 2 + dice_.below(2);
    options.settings.insert(options.settings.end(),
                            {{"batch_rows", dice_.pick({"3", "4096"})},
                             {"checkpoint_bytes", dice_.pick({"2 KiB", "1 GiB"})},
                             {"quantum", dice_.pick({"20 rows", "16384 rows"})},
                             {"scheduler", dice_.pick({"greedy", "chain", "fifo", "round_robin"})}});
    disk_->free_bytes = Disk::kPlenty;
    disk_->can_reserve = !dice_.one_in(3);
  }
  trace(fmt::format("-- a start with {} lanes", options.lanes.value_or(1)));
  try {
    engine_.emplace(options);
  } catch (const SqlError& error) {
    if (error.message.starts_with("could not sync") || (disk_ && disk_->has_crashed())) throw Crash();
    throw;
  }
}

int64_t Server::read_clock() {
  if (has_running_clock) now += static_cast<int64_t>(dice_.below(dice_.one_in(150) ? kMicrosPerSecond : 100));
  return now;
}

void Server::end_process() {
  for (const std::shared_ptr<Client>& client : std::exchange(clients_, {})) client->close();
  engine_.reset();
  outside_->end_process();
}

void Server::kill() {
  const bool loses_power = dice_.one_in(2);
  trace(loses_power ? "-- a power cut" : "-- a crash");
  ++counts_["crashes"];
  end_process();
  disk_->restart(loses_power);
  end_faults();
}

void Server::plan_faults(size_t most_changes) {
  disk_->syncs_until_failure = dice_.one_in(5) ? std::optional(dice_.below(most_changes / 5)) : std::nullopt;
  const size_t limit = dice_.one_in(4) ? 15 : most_changes;
  disk_->changes_until_crash = 1 + dice_.below(limit);
  outside_->has_faults = true;
}

void Server::end_faults() {
  if (engine_) {
    engine_->work();
    stop_if_crashed();
  }
  if (disk_) disk_->changes_until_crash = disk_->syncs_until_failure = std::nullopt;
  outside_->has_faults = false;
  outside_->hurry();
}

void Server::make_room() {
  // Unless the engine sees the room come, a stalled log waits for a clock that stands still.
  engine_->work();
  if (disk_) disk_->free_bytes = Disk::kPlenty;
  engine_->work();
}

std::shared_ptr<Client> Server::connect() {
  std::erase_if(clients_, std::mem_fn(&Client::is_closed));
  return clients_.emplace_back(std::make_shared<Client>(*engine_, ++last_client_id_));
}

bool Server::take_turn() {
  const size_t parties = 3 + clients_.size();
  const size_t first = dice_.below(parties);
  for (size_t i = 0; i < parties; ++i) {
    const bool has_acted = act((first + i) % parties);
    stop_if_crashed();
    if (has_acted) return true;
  }
  return false;
}

void Server::stop_if_crashed() const {
  const std::optional<SqlError> failure = engine_->storage_failure();
  expect(!failure || failure->code != sqlstate::kDiskFull, "a full disk has stopped the server");
  if (disk_ && (disk_->has_crashed() || failure)) throw Crash();
}

bool Server::act(size_t party) {
  if (party == 0) return disk_ && disk_->run_one_job();
  if (party == 1) return outside_->take_turn(now);
  if (party > 2) return clients_[party - 3]->take_turn();
  const bool has_work = engine_->idle_time() == std::chrono::microseconds(0);
  if (has_work) engine_->work();
  return has_work;
}

void Server::settle() {
  constexpr size_t kMostTurns = 1'000'000;
  for (size_t turns = 0; take_turn(); ++turns) expect(turns < kMostTurns, "the server never comes to rest");
}

const Client& Server::attempt(const std::string& sql) {
  if (!reader_ || reader_->is_closed()) reader_ = connect();
  reader_->rows.clear();
  reader_->send(sql);
  while (!reader_->is_answered()) {
    if (!take_turn()) expect(outside_->hurry(), "it waits for ever: " + sql);
  }
  Lines& rows = reader_->rows;
  rows = sql.starts_with("SUBSCRIBE") ? with_positions(std::move(rows)) : sorted(std::move(rows));
  return *reader_;
}

Lines Server::read(const std::string& sql) {
  const Client& reader = attempt(sql);
  if (reader.error) expect(false, fmt::format("{} in {}", reader.error->message, sql));
  return reader.rows;
}

std::optional<SqlError> Subscriber::follow(Server& server) {
  if (client_ && client_->is_busy()) return std::nullopt;
  std::optional<SqlError> error;
  if (client_) {
    error = client_->error;
    take_whole_steps();
    client_->close();
  }
  client_ = server.connect();
  client_->send(fmt::format("SUBSCRIBE {} AFTER {}", view_, seen_.empty() ? "0" : first_field(seen_.back())));
  return error;
}

void Subscriber::take_whole_steps() {
  Lines& rows = client_->rows;
  while (!rows.empty() && rows.back().starts_with(',')) rows.pop_back();
  seen_.insert(seen_.end(), rows.begin(), rows.end());
  rows.clear();
}

void Subscriber::check(Server& server) {
  follow(server);
  server.settle();
  take_whole_steps();
  expect_same(server.read(fmt::format("SUBSCRIBE {} AFTER 0 UNTIL NOW", view_)), with_positions(seen_),
              "what the subscriber has seen of " + view_);
}

Lines with_positions(Lines rows) {
  std::string position;
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    if (row->starts_with(',')) row->insert(0, position);
    position = first_field(*row);
  }
  return sorted(std::move(rows));
}

}  // namespace weir::simulation
