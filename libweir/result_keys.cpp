#include "libweir/result_keys.h"

#include "engine/intake/key_counts.h"

namespace weir::embedded {
namespace {

std::vector<Type> sink_key_types(const Target& target) {
  std::vector<Type> types;
  for (const size_t place : target.shape.key) types.push_back(target.schema[place].type);
  return types;
}

}  // namespace

bool ResultKeys::are_needed(const Job& job) {
  return !job.target.shape.key.empty() && !job.plan.root.properties.is_stream;
}

ResultKeys::ResultKeys(const Job& job, MemoryAccount& memory)
    : job_(job), counts_(sink_key_types(job.target), false), charge_(memory) {}

void ResultKeys::check(const Batch& round) {
  count_unique_keys(round, job_.target.shape.key, job_.name(), counts_);
  charge_.set(counts_.bytes());
}

void ResultKeys::save(ShardRecord& record) const {
  record.sink_key = job_.target.shape.key;
  // A key from before the keys were checked has a negative count once its row has gone.
  std::vector<Slot> slots = counts_.slots();
  std::erase_if(slots, [&](Slot slot) { return counts_.count(slot) <= 0; });
  record.result_keys = counts_.store().read(slots);
}

void ResultKeys::restore(const ShardRecord& record) {
  if (record.sink_key != job_.target.shape.key) return;
  for (const Slot slot : counts_.find_or_add(record.result_keys)) ++counts_.count(slot);
  charge_.set(counts_.bytes());
}

}  // namespace weir::embedded
