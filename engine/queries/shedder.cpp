#include "engine/queries/shedder.h"

#include <algorithm>
#include <cmath>

#include "common/limits.h"
#include "common/types/draws.h"
#include "engine/queries/query.h"
#include "engine/queries/query_graph.h"
#include "engine/sessions/database.h"
#include "executor/sketches/words.h"

namespace weir {
namespace {

// The level rises with the wait, so the wait settles where the query keeps up.
constexpr int64_t kAllowedWaitMicros = 250'000;
constexpr int64_t kMicrosPerLevel = 25'000;
constexpr int kTopLevel = 64;
// Each change must reach the disk before anything leaves the server.
constexpr int64_t kMicrosBetweenLevels = 50'000;
constexpr int64_t kIdleMicros = kMicrosPerSecond;

constexpr double kShareToAimAt = 0.7;  // of the limit on memory

// A row of a step with several is drawn by its values, since their order is not fixed.
uint64_t identity_of(const Batch& batch, RowIndex row) {
  const StepIndex index = batch.step_of(row);
  const Step& step = (*batch.timeline)[index];
  uint64_t identity = Draws::mix(step.cause.position) + step.row + static_cast<uint64_t>(step.time);
  const bool is_alone = (row == 0 || batch.step_of(row - 1) != index) &&
                        (row + 1 == batch.size() || batch.step_of(row + 1) != index);
  if (is_alone) return identity;
  for (const ColumnPtr& column : batch.rows.columns)
    identity = Draws::mix(identity) + (column->is_null(row) ? 0 : hash_at(*column, row));
  return identity;
}

}  // namespace

Shedder::Shedder(Database& database, Query& query, Position planned_at)
    : database_(database),
      query_(query),
      current_{planned_at},
      alarm_(database.alarms(), [this] { ask_for_round(); }) {}

void Shedder::set_enabled(bool is_enabled) {
  is_enabled_ = is_enabled;
  if (is_enabled) begin();
  if (has_been_enabled_) alarm_.set(database_.now());
}

void Shedder::begin() {
  if (std::exchange(has_been_enabled_, true)) return;
  first_enabled_at_ = database_.last_position();
  if (database_.is_recovering())
    std::ranges::copy(database_.logged_decisions(current_.planned_at), std::back_inserter(logged_));
}

void Shedder::note_arrival(RoundId round) {
  if (is_enabled_ && (arrivals_.empty() || arrivals_.back().round < round))
    arrivals_.push_back({round, database_.now()});
}

bool Shedder::prepare(RoundId round, bool is_at_rest) {
  if (!has_been_enabled_ || (round != kBackfill && round <= first_enabled_at_ && logged_.empty()))
    return true;
  if (!follow_log(round, is_at_rest)) return false;
  if (!logged_.empty()) return true;

  const bool is_replay = round != kBackfill && round <= database_.replayed_through();
  const size_t used = query_.own_bytes();
  const bool watches_memory =
      current_.concessions != Concessions() || (is_enabled_ && used > query_.memory().limit() / 2);
  if (watches_memory && !is_at_rest) return false;
  if (is_at_rest) note_effect();
  const int level = level_for(round);
  const Concessions concessions = watches_memory ? concessions_for(used, is_replay) : current_.concessions;
  if (concessions == current_.concessions && watches_memory) check_fits();
  decide(round, is_replay ? current_.level : level, concessions);
  return !query_.failure();
}

bool Shedder::follow_log(RoundId round, bool is_at_rest) {
  for (; !logged_.empty() && (logged_.front().round <= round || logged_.front().number <= current_.number);
       logged_.pop_front()) {
    const entry::Shed& next = logged_.front();
    if (next.number <= current_.number) continue;
    if (next.concessions != current_.concessions) {
      if (!is_at_rest) return false;
      used_after_.reset();
      has_taken_round_ = false;
    }
    current_ = next;
  }
  return true;
}

int Shedder::level_for(RoundId round) {
  while (!arrivals_.empty() && arrivals_.front().round < round) arrivals_.pop_front();
  if (!is_enabled_ || round == kBackfill || arrivals_.empty()) return 0;
  const int64_t now = database_.now();
  if (now - level_set_at_ < kMicrosBetweenLevels) return current_.level;
  return static_cast<int>(std::clamp<int64_t>(
      (now - arrivals_.front().time - kAllowedWaitMicros) / kMicrosPerLevel, 0, kTopLevel));
}

// Its answers to a replayed round may have been seen. But it would have acted before it came to its limit,
// so if it is past that, it had not come so far.
Concessions Shedder::concessions_for(size_t used, bool is_replay) const {
  const size_t limit = query_.memory().limit();
  const size_t after = used_after_.value_or(used);
  if (is_replay && (used <= limit || !is_enabled_)) return current_.concessions;
  if (!is_enabled_ || (used < limit / 2 && (limit > current_.limit || used < after / 2))) return {};

  // Much memory that has been freed is only used again, so it is growth that tells whether it has done
  // enough.
  const bool may_help = used_after_ && (after < used_before_ - used_before_ / 10 || limit < current_.limit);
  const bool grows = used > after + limit / 16;
  if (used <= limit - limit / 4 || !(grows || (used > limit && may_help))) return current_.concessions;

  const double share = kShareToAimAt * static_cast<double>(limit) / static_cast<double>(used);
  const Slack slack = query_.dataflow()->slack();
  Concessions more = current_.concessions;
  if (slack.window_rows > 1)
    more.window_rows = std::clamp<int64_t>(std::llround(share * static_cast<double>(slack.window_rows)), 1,
                                           slack.window_rows - 1);
  if (slack.has_sketches)
    more.halvings =
        static_cast<int>(std::min<double>(kMostHalvings, more.halvings + std::ceil(-std::log2(share))));
  return more;
}

void Shedder::decide(RoundId round, int level, const Concessions& concessions) {
  if (level == current_.level && concessions == current_.concessions) return;
  if (level != current_.level) level_set_at_ = database_.now();
  if (concessions != current_.concessions) {
    used_before_ = query_.own_bytes();
    used_after_ = concessions == Concessions() ? std::optional<size_t>(0) : std::nullopt;
    has_taken_round_ = false;
    current_.limit = query_.memory().limit();
  }
  current_ = {current_.planned_at, current_.number + 1, round, level, concessions, current_.limit};
  database_.log_decision(current_);
}

void Shedder::note_effect() {
  if (!used_after_ && has_taken_round_) used_after_ = query_.own_bytes();
}

void Shedder::check_fits() {
  const size_t limit = query_.memory().limit();
  if (!is_enabled_ || !used_after_ || query_.own_bytes() <= limit) return;
  const Slack slack = query_.dataflow()->slack();
  const bool has_slack =
      slack.window_rows > 1 || (slack.has_sketches && current_.concessions.halvings < kMostHalvings);
  if (has_slack && query_.own_bytes() - limit <= limit + limits::kMiB) return;
  query_.fail(past_own_limit(query_).with_detail(
      "Only sketches and sliding windows can shed memory, and that has not been enough."));
}

void Shedder::on_idle() {
  if (!has_been_enabled_) return;
  note_effect();
  const bool concedes = concessions_for(query_.own_bytes(), false) != current_.concessions;
  if (concedes || current_.level > 0) alarm_.set(database_.now() + (concedes ? 0 : kIdleMicros));
  if (!concedes && logged_.empty()) check_fits();
}

void Shedder::ask_for_round() {
  if (!query_.is_idle()) return;
  note_effect();
  if (current_.level == 0 && concessions_for(query_.own_bytes(), false) == current_.concessions)
    return check_fits();
  if (Object* base = live_base_of(query_)) database_.nudge(*base);
}

int64_t Shedder::sample(InputRound& round) {
  has_taken_round_ = true;
  if (current_.level == 0) return 0;
  const double share = std::exp2(-current_.level / 4.0);
  const Draws draws(0, "shed");
  size_t left_out = 0;
  for (size_t input = 0; input < round.inputs.size(); ++input) {
    std::optional<Batch>& batch = round.inputs[input];
    if (!batch || !query_.plan().inputs[input].object->is_stream) continue;
    Selection kept;
    for (RowIndex row = 0; row < batch->size(); ++row) {
      if (draws.fraction(identity_of(*batch, row)) < share) kept.push_back(row);
    }
    left_out += batch->size() - kept.size();
    batch = batch->gather(kept);
  }
  return static_cast<int64_t>(left_out);
}

void Shedder::restore(const entry::Shed& decision) {
  current_ = decision;
  if (current_.concessions != Concessions()) used_after_.reset();
  begin();
}

}  // namespace weir
