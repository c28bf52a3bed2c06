#include "engine/queries/query_graph.h"

#include <algorithm>
#include <set>

#include "engine/queries/query.h"

namespace weir {
namespace {

void add_readers_last_first(const Channel& channel, std::set<const Query*>& seen,
                            std::vector<Query*>& order) {
  for (const Follower* follower : channel.followers()) {
    Query* query = follower->query();
    if (!query || !seen.insert(query).second) continue;
    if (const Channel* own = query->channel()) add_readers_last_first(*own, seen, order);
    order.push_back(query);
  }
}

// The objects with no query that it reads, directly or not, through the inputs that pass the test.
std::vector<Object*> bases_of(const Query& query, bool (*counts)(const plan::Input&, const Object&)) {
  std::vector<Object*> bases;
  std::set<const Object*> seen;
  for (std::vector<const Query*> unvisited = {&query}; !unvisited.empty();) {
    const Query& reader = *unvisited.back();
    unvisited.pop_back();
    const std::vector<ObjectPtr> inputs = reader.inputs();
    for (size_t i = 0; i < inputs.size(); ++i) {
      Object& input = *inputs[i];
      if (!counts(reader.plan().inputs[i], input) || !seen.insert(&input).second) continue;
      if (input.query) {
        unvisited.push_back(input.query.get());
      } else {
        bases.push_back(&input);
      }
    }
  }
  return bases;
}

ObjectPtr stalled_input_of(const Query& query) {
  for (const ObjectPtr& input : query.inputs()) {
    if (input->query && input->query->stalled_at() != kNever) return input;
  }
  return nullptr;
}

ObjectPtr slowest_input_of(const Query& query) {
  ObjectPtr slowest;
  const std::vector<ObjectPtr> inputs = query.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ObjectPtr& input = inputs[i];
    const bool follows_streams =
        input->info->is_stream || input->info->time.origin != TimeDomain::Origin::Commits;
    if (!query.plan().inputs[i].sets_time || !follows_streams || input->is_read_on_demand() ||
        input->channel->time_has_stopped())
      continue;
    if (!slowest || input->channel->watermark() < slowest->channel->watermark()) slowest = input;
  }
  return slowest;
}

}  // namespace

std::vector<Query*> queries_downstream_of(const Channel& channel) {
  std::set<const Query*> seen;
  std::vector<Query*> order;
  add_readers_last_first(channel, seen, order);
  std::ranges::reverse(order);
  return order;
}

void refresh_downstream_of(const Channel& channel) {
  for (Query* query : queries_downstream_of(channel)) query->refresh();
}

bool will_finish(const Query& query) {
  const auto drives = [](const plan::Input& input, const Object&) { return input.drives_output; };
  const auto ends = [](const Object* base) { return base->source && base->source->source->is_finite(); };
  return query.stalled_at() == kNever && std::ranges::all_of(bases_of(query, drives), ends);
}

Object* live_base_of(const Query& query) {
  constexpr auto is_live = [](const plan::Input&, const Object& input) {
    return input.channel && !input.channel->is_finished() && !input.is_read_on_demand();
  };
  constexpr auto is_live_table = [](const plan::Input&, const Object& input) {
    return input.channel && !input.channel->is_finished() && !input.is_read_on_demand() &&
           !input.info->is_stream && input.info->time.origin == TimeDomain::Origin::Commits;
  };
  // A query that awaits a mend takes no round of a stream.
  const std::vector<Object*> bases = bases_of(query, query.awaits_mend() ? +is_live_table : +is_live);
  return bases.empty() ? nullptr : bases.front();
}

std::optional<std::string> waiting_for(const Query& query) {
  for (ObjectPtr stalled = stalled_input_of(query); stalled; stalled = stalled_input_of(*stalled->query)) {
    if (stalled->query->is_paused()) return stalled->info->name;
  }
  bool is_waiting = false;
  ObjectPtr stream;
  for (const Query* reader = &query;
       reader && reader->dataflow() && !reader->failure() && !reader->is_finished();) {
    is_waiting |= reader->dataflow()->next_due() != kEndOfTime;
    const ObjectPtr slowest = slowest_input_of(*reader);
    if (slowest && slowest->info->is_stream) stream = slowest;
    reader = slowest ? slowest->query.get() : nullptr;
  }
  return is_waiting && stream ? std::optional(stream->info->name) : std::nullopt;
}

}  // namespace weir
