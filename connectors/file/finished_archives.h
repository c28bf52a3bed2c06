#pragma once

#include <chrono>
#include <map>

#include "connectors/file/listed_file.h"

namespace weir {

// The compressed files whose lines have all been taken. They never change and may be many, so each is
// remembered by one hash, for as long as it is there.
class FinishedArchives {
 public:
  explicit FinishedArchives(const std::vector<uint64_t>& digests);

  // Takes those that it knows out of the listing. The others get their digests.
  void remove_from(Listing& listing, const RotationPlaces& places);
  void add(const ListedFile& archive);
  std::vector<uint64_t> digests() const;

 private:
  using Clock = std::chrono::steady_clock;

  std::multimap<uint64_t, Clock::time_point> seen_at_;  // by digest, which equal files share
  Clock::time_point scanned_at_;
  Listing last_listed_;  // spares opening them at each scan
};

}  // namespace weir
