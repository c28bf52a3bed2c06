#include "libweir/older_shards.h"

#include "libweir/runtime/saved_shard.h"
#include "upgrade/plans/released_plan.h"
#include "upgrade/shards/old_shard.h"

namespace weir::embedded {

OlderShards::OlderShards(const Job& job) : job_(job) {
  OptionReader options(with_variables(job.query.definition.options));
  const plan::Plan released = job.script.plan(job.query, options, format1::released_plan);
  distribution_ = job.cut(released);
  fingerprint_ =
      shard_fingerprint(job.fingerprint_of(released, distribution_), job.fixed_rows(distribution_));
}

std::string OlderShards::convert(std::string_view state,
                                 const std::vector<std::optional<Rows>>& tables) const {
  ByteReader in(state);
  const format1::Surroundings surroundings{
      .functions = job_.functions(), .input_contents = [&](size_t feeder) { return tables.at(feeder); }};
  return format1::convert_shard(distribution_, job_.distribution, surroundings, in);
}

}  // namespace weir::embedded
