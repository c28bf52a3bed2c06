#pragma once

#include <functional>
#include <set>

#include "storage/data_folder.h"
#include "upgrade/folder/records.h"

namespace weir::format1 {

// The log of a format 1 folder from one checkpoint on. It is only read: a torn tail is passed over, not cut.
class OldLog {
 public:
  // Throws for a missing file, and for damage other than a torn tail.
  OldLog(const DataFolder& folder, uint64_t first_file);

  void for_each(const std::function<void(Entry)>& visit) const;

  // What later entries say of earlier ones.
  Position last_position() const { return last_position_; }
  // Abandoned if the log ends first.
  FinishQuery::Outcome outcome_of(Position begun_at) const;
  // Whether the log creates the query that was planned at that position.
  bool creates(Position planned_at) const { return created_.contains(planned_at); }
  std::span<const Shed> decisions_of(Position planned_at) const;

 private:
  // Returns whether another file follows.
  bool measure(uint64_t number);
  void survey();

  const DataFolder& folder_;
  std::map<uint64_t, uint64_t> ends_;  // for each file, where its last whole group ends
  Position last_position_ = 0;
  std::map<Position, FinishQuery::Outcome> outcomes_;
  std::set<Position> created_;
  std::map<Position, std::vector<Shed>> decisions_;
};

// The error for a file that the folder should have.
SqlError missing_file(const DataFolder& folder, FileName name);

}  // namespace weir::format1
