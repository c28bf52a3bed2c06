#pragma once

#include "libweir/plan/job.h"

namespace weir::embedded {

// Converts the shards that an earlier release saved for a job's query.
class OlderShards {
 public:
  explicit OlderShards(const Job& job);

  // The one that such shards have.
  uint64_t fingerprint() const { return fingerprint_; }
  // Gives the state in today's form. `tables` is what the job's fixed feeders give to that shard.
  std::string convert(std::string_view state, const std::vector<std::optional<Rows>>& tables) const;

 private:
  const Job& job_;
  plan::Distribution distribution_;  // of the plan that the earlier release made
  uint64_t fingerprint_ = 0;
};

}  // namespace weir::embedded
