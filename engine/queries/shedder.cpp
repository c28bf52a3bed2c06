#include "engine/queries/shedder.h"

#include <algorithm>
#include <cmath>

#include "common/limits.h"
#include "engine/queries/log_requests.h"
#include "engine/queries/memory_budget.h"
#include "engine/queries/query.h"
#include "engine/queries/query_graph.h"
#include "executor/sketches/sketch.h"

namespace weir {
namespace {

// The level rises with the wait, so the wait settles where the query keeps up.
constexpr int64_t kAllowedWaitMicros = 250'000;
constexpr int64_t kMicrosPerLevel = 25'000;
constexpr int kTopLevel = 64;
// Each change must reach the disk before the query goes on.
constexpr int64_t kMicrosBetweenLevels = 50'000;
constexpr int64_t kIdleMicros = kMicrosPerSecond;

constexpr double kShareToAimAt = 0.7;  // of the limit on memory

}  // namespace

Shedder::Shedder(Runtime& runtime, Query& query, const Permits& permits)
    : runtime_(runtime),
      query_(query),
      permits_(permits),
      alarm_(runtime.alarms, [this] { ask_for_round(); }) {}

void Shedder::set_enabled(bool is_enabled) {
  is_enabled_ = is_enabled;
  if (permits_.are_needed()) alarm_.set(runtime_.now());
}

void Shedder::note_arrival(RoundId round) {
  if (is_enabled_ && runtime_.writer && (arrivals_.empty() || arrivals_.back().round < round))
    arrivals_.push_back({round, runtime_.now()});
}

bool Shedder::decide(RoundId round, bool is_at_rest) {
  const bool may_have_been_seen = round != kBackfill && round <= runtime_.writer->started_at();
  const size_t used = query_.own_bytes();
  const bool watches_memory =
      current().concessions != Concessions() || (is_enabled_ && used > query_.memory().limit() / 2);
  if (watches_memory && !is_at_rest) return false;
  if (is_at_rest) note_effect();
  const int level = may_have_been_seen ? current().level : level_for(round);
  const Concessions concessions =
      watches_memory ? concessions_for(used, may_have_been_seen) : current().concessions;
  if (concessions == current().concessions && watches_memory) check_fits();
  if (query_.failure()) return false;

  const bool is_over = !is_enabled_ && level == 0 && concessions == Concessions();
  const entry::Permit permit{query_.id(), is_over ? kNever : std::max(round, permits_.through()),
                             decision(round, level, concessions)};
  if (permit.decision || permit.through != permits_.through()) runtime_.writer->permit(permit);
  return true;
}

int Shedder::level_for(RoundId round) {
  while (!arrivals_.empty() && arrivals_.front().round < round) arrivals_.pop_front();
  if (!is_enabled_ || round == kBackfill || arrivals_.empty()) return 0;
  const int64_t now = runtime_.now();
  if (now - level_set_at_ < kMicrosBetweenLevels) return current().level;
  return static_cast<int>(std::clamp<int64_t>(
      (now - arrivals_.front().time - kAllowedWaitMicros) / kMicrosPerLevel, 0, kTopLevel));
}

// Its answers to a round from before the start may have been seen. But it would have acted before it came to
// its limit, so if it is past that, it had not come so far.
Concessions Shedder::concessions_for(size_t used, bool may_have_been_seen) const {
  const size_t limit = query_.memory().limit();
  const size_t after = used_after_.value_or(used);
  if (may_have_been_seen && (used <= limit || !is_enabled_)) return current().concessions;
  if (!is_enabled_ || (used < limit / 2 && (limit > current().limit || used < after / 2))) return {};

  // Much memory that has been freed is only used again, so it is growth that tells whether it has done
  // enough.
  const bool may_help = used_after_ && (after < used_before_ - used_before_ / 10 || limit < current().limit);
  const bool grows = used > after + limit / 16;
  if (used <= limit - limit / 4 || !(grows || (used > limit && may_help))) return current().concessions;

  const double share = kShareToAimAt * static_cast<double>(limit) / static_cast<double>(used);
  const Slack slack = query_.dataflow()->slack();
  Concessions more = current().concessions;
  if (slack.window_rows > 1)
    more.window_rows = std::clamp<int64_t>(std::llround(share * static_cast<double>(slack.window_rows)), 1,
                                           slack.window_rows - 1);
  if (slack.has_sketches)
    more.halvings =
        static_cast<int>(std::min<double>(kMostHalvings, more.halvings + std::ceil(-std::log2(share))));
  return more;
}

std::optional<entry::Shedding> Shedder::decision(RoundId round, int level, const Concessions& concessions) {
  if (level == current().level && concessions == current().concessions) return std::nullopt;
  if (level != current().level) level_set_at_ = runtime_.now();
  if (concessions != current().concessions) used_before_ = query_.own_bytes();
  return entry::Shedding{current().number + 1, round, level, concessions,
                         concessions == current().concessions ? current().limit : query_.memory().limit()};
}

void Shedder::note_round_taken() {
  note_effect_begins();
  has_taken_round_ = true;
}

// New concessions may have come from the log, with no decision of its own.
void Shedder::note_effect_begins() {
  if (watched_ == current().concessions) return;
  watched_ = current().concessions;
  used_after_ = watched_ == Concessions() ? std::optional<size_t>(0) : std::nullopt;
  has_taken_round_ = false;
}

void Shedder::note_effect() {
  note_effect_begins();
  if (!used_after_ && has_taken_round_) used_after_ = query_.own_bytes();
}

void Shedder::check_fits() {
  const size_t limit = query_.memory().limit();
  if (!is_enabled_ || !used_after_ || query_.own_bytes() <= limit) return;
  const Slack slack = query_.dataflow()->slack();
  const bool has_slack =
      slack.window_rows > 1 || (slack.has_sketches && current().concessions.halvings < kMostHalvings);
  if (has_slack && query_.own_bytes() - limit <= limit + limits::kMiB) return;
  query_.fail(past_own_limit(query_).with_detail(
      "Only sketches and sliding windows can shed memory, and that has not been enough."));
}

void Shedder::on_idle() {
  if (!permits_.are_needed() || !runtime_.writer) return;
  note_effect();
  const bool concedes = concessions_for(query_.own_bytes(), false) != current().concessions;
  if (concedes || current().level > 0) alarm_.set(runtime_.now() + (concedes ? 0 : kIdleMicros));
  if (!concedes) check_fits();
}

void Shedder::ask_for_round() {
  if (!query_.is_idle()) return;
  note_effect();
  if (current().level == 0 && concessions_for(query_.own_bytes(), false) == current().concessions)
    return check_fits();
  if (Object* base = live_base_of(query_)) runtime_.writer->log_empty_round(*base);
}

}  // namespace weir
