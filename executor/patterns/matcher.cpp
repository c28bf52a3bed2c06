#include "executor/patterns/matcher.h"

#include <algorithm>

#include "common/limits.h"

namespace weir {
namespace {

constexpr Slot kBlank = PartialMatches::kBlank;

}  // namespace

Matcher::Matcher(QueryContext& context, const plan::Node& node, const ComparandLayout& layout,
                 PartialMatches& state)
    : pattern_(*node.as<plan::Pattern>()),
      state_(state),
      finder_(context, node, layout, state),
      events_by_input_(node.inputs.size()) {
  // A row that fits two steps goes to the later. Within a step an absence comes first, and then the left.
  for (size_t s = pattern_.steps.size(); s-- > 0;) {
    const plan::Pattern::Step& step = pattern_.steps[s];
    for (const bool is_absent : {true, false}) {
      for (size_t e = step.first_event; e < step.end_event; ++e) {
        if (pattern_.events[e].is_absent == is_absent)
          events_by_input_[pattern_.events[e].input].push_back(e);
        has_deadlines_ |= pattern_.events[e].duration.has_value();
      }
    }
  }
  while (is_complete(kBlank, state_[kBlank].frontier)) ++state_[kBlank].frontier;
}

void Matcher::pass_time(StepCursor& cursor) {
  const Step& step = cursor.step();
  for (size_t rearmed = 0;;) {
    const Time deadline = deadlines_.next_due();
    const Time expiry = next_expiry();
    if (deadline > expiry) {
      if (!cursor.has_passed(expiry) && !(step.takes_due() && expiry < step.time)) return;
      expire_oldest();
      continue;
    }
    if (deadlines_.empty() || (!cursor.has_passed(deadline) && !(step.takes_due() && deadline <= step.time)))
      return;
    step_ = cursor.has_passed(deadline) ? cursor.due_step(deadline) : cursor.index();
    const size_t frontier = state_[deadlines_.next() / 2].frontier;
    if (pattern_.steps[frontier].rearms == frontier && ++rearmed > limits::kPartialMatches) {
      throw SqlError(sqlstate::kLimitExceeded, "EVERY NOT would complete more than {} times as time jumps",
                     limits::kPartialMatches)
          .with_hint("Add WITHIN, or wait FOR longer.");
    }
    reach_deadline();
  }
}

void Matcher::take(const Incoming& incoming, StepIndex step, Time now) {
  now_ = now;
  step_ = step;
  started_ = kNoSlot;
  ++events_seen_.value;
  // All that it fits are found first, so a step that it opens sees only later rows.
  fits_.clear();
  const bool may_start = !state_.key(incoming.key).is_spent;
  for (const size_t event : events_by_input_[incoming.input]) {
    if (!incoming.tests.passes(event, incoming.row)) continue;
    const bool or_blank = may_start && pattern_.events[event].step <= state_[kBlank].frontier;
    for (const Slot match : finder_.find(event, incoming, or_blank)) fits_.push_back({match, event});
  }
  for (const Fit& fit : fits_) apply(fit, incoming);
  if (pattern_.is_sequence) keep_oldest_at_each_step(incoming.key);
  refile();
}

void Matcher::apply(const Fit& fit, const Incoming& incoming) {
  if (fit.match == kBlank && started_ == kNoSlot) {
    started_ = state_.copy(kBlank, incoming.key, 0);
    state_[started_].frontier = state_[kBlank].frontier;
    state_.key(incoming.key).is_spent = 1;
  }
  const Slot match = fit.match == kBlank ? started_ : fit.match;
  const plan::Pattern::Event& event = pattern_.events[fit.event];
  const plan::Pattern::Step& step = pattern_.steps[event.step];
  PartialMatches::Match& own = state_[match];
  if (own.is_over) return;
  if (own.last_event != events_seen_.value) {
    moved_.push_back(match);
  } else if (own.last_step != event.step || own.frontier != event.step) {
    // One row serves a match twice only on the two sides of a step.
    return;
  }

  // An absence takes no row, so an earlier step that still collects can have it.
  if (!event.is_absent) {
    own.last_event = events_seen_.value;
    own.last_step = event.step;
    own.first_open = event.step;
    state_.take(match, fit.event, incoming.tests.slot(incoming.row), now_);
    advance(match);
    return;
  }
  state_.taken(match, fit.event).count = PartialMatches::kStopped;
  if (event.duration) deadlines_.cancel(2 * match + fit.event - step.first_event);
  const size_t other = step.first_event + step.end_event - 1 - fit.event;
  if (step.is_either && state_.taken(match, other).count != PartialMatches::kStopped) return;
  end(match);
  stopped_.push_back(match);
}

void Matcher::reach_deadline() {
  now_ = deadlines_.next_due();
  const Slot match = deadlines_.next() / 2;
  const size_t step = state_[match].frontier;
  state_.taken(match, pattern_.steps[step].first_event + deadlines_.next() % 2).count = 1;
  deadlines_.cancel(deadlines_.next());
  if (is_complete(match, step)) state_[match].first_open = step;
  moved_.push_back(match);
  advance(match);
  refile();
}

Time Matcher::next_expiry() const {
  if (!pattern_.within || state_.oldest() == kNoSlot) return kEndOfTime;
  return saturating_add(state_[state_.oldest()].start, *pattern_.within);
}

// An EVERY further on would re-arm with the same first event, which has just expired, unless it needs none.
void Matcher::expire_oldest() {
  const Slot match = state_.oldest();
  const size_t frontier = state_[match].frontier;
  for (size_t s = frontier; s < pattern_.steps.size(); ++s) {
    const std::optional<size_t> first = pattern_.steps[s].rearms;
    if (!first || *first > frontier) continue;
    bool has_events_before = false;
    for (size_t e = 0; e < pattern_.steps[*first].first_event; ++e)
      has_events_before |= state_.taken(match, e).count > 0;
    if (!has_events_before) rearm(match, *first);
  }
  end(match);
  stopped_.push_back(match);
  refile();
}

// Moves the frontier past the steps that are complete.
void Matcher::advance(Slot match) {
  for (size_t step = state_[match].frontier; is_complete(match, step);) {
    cancel_deadlines(match);
    if (pattern_.steps[step].rearms) rearm(match, *pattern_.steps[step].rearms);
    if (++step == pattern_.steps.size()) {
      end(match);
      matches.add(match, 1, step_);
      return;
    }
    open(match, step);
  }
}

void Matcher::open(Slot match, size_t step) {
  state_[match].frontier = step;
  const size_t first = pattern_.steps[step].first_event;
  for (size_t e = first; has_deadlines_ && e < pattern_.steps[step].end_event; ++e) {
    if (const auto duration = pattern_.events[e].duration)
      deadlines_.schedule(2 * match + e - first, saturating_add(now_, *duration));
  }
}

void Matcher::rearm(Slot match, size_t first_step) {
  const Slot key = state_[match].key;
  if (first_step == 0) {
    state_.key(key).is_spent = 0;
    return;
  }
  const Slot copy = state_.copy(match, key, pattern_.steps[first_step].first_event);
  state_[copy].first_open = first_step;
  moved_.push_back(copy);
  open(copy, first_step);
  advance(copy);
}

void Matcher::end(Slot match) {
  cancel_deadlines(match);
  state_.end(match);
}

void Matcher::cancel_deadlines(Slot match) {
  if (!has_deadlines_) return;
  deadlines_.cancel(2 * match);
  deadlines_.cancel(2 * match + 1);
}

bool Matcher::is_complete(Slot match, size_t step) const {
  const plan::Pattern::Step& own = pattern_.steps[step];
  const auto is_met = [&](size_t e) {
    const uint32_t count = state_.taken(match, e).count;
    if (!pattern_.events[e].is_absent) return count >= own.least;
    return count == 1 || !pattern_.events[e].duration;
  };
  const size_t last = own.end_event - 1;
  return own.is_either ? is_met(own.first_event) || is_met(last) : is_met(own.first_event) && is_met(last);
}

// Whether a match can still take a row for an event of one of its open steps.
bool Matcher::is_open(Slot match, size_t event) const {
  const size_t step = pattern_.events[event].step;
  const plan::Pattern::Step& own = pattern_.steps[step];
  const bool collects = own.end_event == own.first_event + 1;
  return state_.taken(match, event).count < own.most && (collects || step == state_[match].frontier);
}

// Whether another match of a sequence waits at the step, for either of its sides.
bool Matcher::has_rival(Slot match, size_t step) const {
  for (size_t e = pattern_.steps[step].first_event; e < pattern_.steps[step].end_event; ++e) {
    const Slot waiting = state_.first_waiting(state_[match].key, e, PartialMatches::kPlainList);
    if (waiting != kNoSlot && waiting != match) return true;
  }
  return false;
}

// Puts the matches that have moved in the lists of what they now wait for.
void Matcher::refile() {
  for (const Slot match : moved_) {
    const PartialMatches::Match& own = state_[match];
    if (own.is_over) continue;
    state_.stop_waiting(match);
    bool waits = !pattern_.is_sequence;
    for (size_t e = pattern_.steps[own.first_open].first_event; e < pattern_.steps[own.frontier].end_event;
         ++e) {
      if (!is_open(match, e) || (pattern_.is_sequence && has_rival(match, pattern_.events[e].step))) continue;
      if (const std::optional<uint64_t> list = finder_.list_for(match, e)) state_.wait(match, e, *list);
      waits = true;
    }
    if (waits) continue;
    end(match);
    stopped_.push_back(match);
  }
  moved_.clear();
  for (const Slot match : stopped_) state_.erase(match);
  stopped_.clear();
}

// In a sequence a match that has not taken the row ends, and the others choose their steps by age.
void Matcher::keep_oldest_at_each_step(Slot key) {
  for (const Slot match : moved_) state_.stop_waiting(match);
  for (size_t event = 0; event < pattern_.events.size(); ++event) {
    const Slot match = state_.first_waiting(key, event, PartialMatches::kPlainList);
    if (match == kNoSlot) continue;
    end(match);
    stopped_.push_back(match);
  }
  std::ranges::sort(moved_, {}, [&](Slot match) { return state_[match].serial; });
  state_.key(key).is_spent = pattern_.always_starts ? 0 : 1;
}

}  // namespace weir
