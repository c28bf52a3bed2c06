#include "engine/queries/query_clock.h"

#include <algorithm>

#include "engine/queries/log_requests.h"
#include "engine/queries/query.h"

namespace weir {

QueryClock::QueryClock(Runtime& runtime, std::function<void()> on_tick)
    : runtime_(runtime), alarm_(runtime.alarms, [this, on_tick = std::move(on_tick)] {
        log_now();
        on_tick();
      }) {}

void QueryClock::find_sources(const plan::Plan& plan, const std::vector<ObjectPtr>& inputs) {
  sources_.clear();
  holds_newest_rows_ = plan.root.any(
      [](const plan::Node& node) { return node.as<plan::Over>() && node.as<plan::Over>()->waits_for_peers; });
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ObjectPtr& object = inputs[i];
    if (!plan.inputs[i].sets_time) continue;
    std::vector<Source> found;
    if (object->query) {
      found = object->query->clock().sources_;
      holds_newest_rows_ |= object->query->clock().holds_newest_rows_;
      const auto* retime = object->query->plan().root.as<plan::Retime>();
      if (retime && retime->clock_input) {
        const ObjectPtr stream = object->query->inputs()[*retime->clock_input];
        if (!stream->is_read_on_demand()) found = {{stream, 0, true}};
      }
      for (Source& source : found) source.delay = saturating_add(source.delay, object->info->watermark_delay);
    } else if (object->channel && !object->is_read_on_demand() &&
               (!object->time || object->time->is_moved_by_clock())) {
      found.push_back({object, 0});
    }
    for (Source& source : found) {
      if (std::ranges::find(sources_, source) == sources_.end()) sources_.push_back(std::move(source));
    }
  }
}

void QueryClock::set_alarm(Time due) {
  int64_t when = kEndOfTime;
  for (const auto& [object, delay, by_arrival] : sources_) {
    const Time needed = saturating_add(due, delay);
    const Time reached = by_arrival ? object->clock_logged_at : object->channel->watermark();
    if (needed == kEndOfTime || reached >= needed || object->channel->is_finished() ||
        object->life != Object::Life::Committed)
      continue;
    when = std::min(when, object->time && !by_arrival ? object->time->when_clock_reaches(needed) : needed);
  }
  if (when == kEndOfTime) {
    alarm_.clear();
  } else {
    alarm_.set(when);
  }
}

void QueryClock::log_now() {
  for (const Source& source : sources_) {
    if (source.by_arrival) {
      runtime_.writer->log_clock(*source.object);
    } else {
      runtime_.writer->tick(*source.object);
    }
  }
}

}  // namespace weir
