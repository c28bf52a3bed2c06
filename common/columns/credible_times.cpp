#include "common/columns/credible_times.h"

#include <algorithm>

#include "common/time/datetime.h"

namespace weir {
namespace {

// Two rows agree on how fast their clock is if their leads over the server's clock differ by at most this.
constexpr int64_t kAgreementMicros = kMicrosPerSecond;
constexpr int64_t kLeapMicros = 300 * kMicrosPerSecond;
// How long after an on-time row a leap of more than kLeapMicros is disbelieved.
constexpr int64_t kDoubtMicros = 60 * kMicrosPerSecond;

}  // namespace

ColumnPtr CredibleTimes::take(const Column& times, int64_t now) {
  const std::span given(times.values<Time>(), times.size());
  if (given.empty()) return nullptr;
  if (const Time latest = std::ranges::max(given); latest <= now) {
    newest_ = std::max(newest_, latest);
    take(given.back(), now);
    return nullptr;
  }
  Column credible(TypeId::BigInt, given.size());
  std::ranges::transform(given, credible.values<Time>(), [&](Time time) { return take(time, now); });
  return std::equal(given.begin(), given.end(), credible.values<Time>()) ? nullptr
                                                                         : share(std::move(credible));
}

Time CredibleTimes::take(Time time, int64_t now) {
  Time credible = time;
  if (time <= now) {
    on_time_at_ = now;
  } else {
    const bool agrees =
        previous_ > previous_at_ && time - now <= saturating_add(previous_ - previous_at_, kAgreementMicros);
    if (!agrees) credible = std::min(time, previous_);
    const bool leaps = credible > saturating_add(std::max(newest_, now), kLeapMicros);
    if (leaps && now < saturating_add(on_time_at_, kDoubtMicros)) credible = kNoTime;
  }
  if (credible == time) believed_at_ = now;
  newest_ = std::max(newest_, credible);
  previous_ = time;
  previous_at_ = now;
  return credible;
}

Time CredibleTimes::estimate() const {
  if (newest_ == kNoTime) return previous_at_;
  return believed_at_ == kNoTime ? newest_ : saturating_add(newest_, previous_at_ - believed_at_);
}

}  // namespace weir
