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

void ResultKeys::save(ByteWriter& out) const {
  out.put_vector(job_.target.shape.key);
  out.put_rows(counts_.contents());
}

void ResultKeys::restore(ByteReader& in) {
  if (in.get_vector<size_t>() != job_.target.shape.key) return;
  counts_.apply({.rows = in.get_rows()});
  charge_.set(counts_.bytes());
}

}  // namespace weir::embedded
