#pragma once

#include "common/columns/credible_times.h"
#include "engine/durability/entries.h"
#include "storage/history.h"

// A checkpoint is a record for the catalog, and then records that each hold a part of one object's state.
// The file of a query that is being created has only the latter.
namespace weir {

struct SavedCatalog {
  static auto fields(auto& self) {
    return std::tie(self.position, self.time, self.next_history_file, self.settings, self.roles,
                    self.rejection_counts, self.system_grants, self.definitions);
  }

  Position position = 0;
  int64_t time = 0;
  uint64_t next_history_file = 0;
  std::vector<entry::Setting> settings;
  Roles roles;
  std::map<Position, uint64_t> rejection_counts;
  std::map<std::string, Grants> system_grants;
  std::vector<Definition> definitions;  // each after those that it needs
};

// A record starts with one of these, and the object's name.
enum class SavedPart : uint8_t { Steps, Contents, Query, Connector, Errors, Past, FailingRows };

// Of a stream that is not derived. It comes before the channel's state.
struct SavedTime {
  static auto fields(auto& self) {
    return std::tie(self.watermark, self.newest, self.clock_logged_at, self.source_offset);
  }

  Time watermark = kNoTime;
  Time newest = kNoTime;
  Time clock_logged_at = kNoTime;
  int64_t source_offset = 0;
};

struct SavedErrors {
  static auto fields(auto& self) { return std::tie(self.error_rows, self.losses); }

  int64_t error_rows = 0;
  std::vector<entry::Loss> losses;
};

// What an object remembers of steps that it need not hold. It comes after the part with its steps.
struct SavedPast {
  static auto fields(auto& self) { return std::tie(self.trimmed, self.changed_at, self.credible); }

  Trimmed trimmed;
  Position changed_at = 0;
  CredibleTimes credible;
};

}  // namespace weir
