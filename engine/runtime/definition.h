#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/columns/timeline.h"
#include "common/types/types.h"
#include "engine/access/roles.h"

namespace weir {

struct AddedColumn {
  static auto fields(auto& self) { return std::tie(self.name, self.type, self.added_at); }

  std::string name;
  Type type;
  Position added_at = 0;
};

// What ALTER, GRANT and PAUSE have made of an object.
struct Amendments {
  static auto fields(auto& self) { return std::tie(self.columns, self.options, self.grants, self.paused_at); }

  std::vector<AddedColumn> columns;
  std::map<std::string, std::string> options;
  Grants grants;
  std::optional<Position> paused_at;
};

// All that it takes to make an object again, just as it was made, less what it holds.
struct Definition {
  static auto fields(auto& self) {
    return std::tie(self.text, self.id, self.planned_at, self.created_at, self.lanes, self.zone, self.now,
                    self.session_id, self.settings, self.amendments);
  }

  std::string text;
  uint64_t id = 0;
  Position planned_at = 0;  // no other definition has it
  int64_t created_at = 0;
  uint64_t lanes = 1;  // needed only to read state that Weir 0.1 saved

  // What planning may have read from the session.
  std::string zone;
  int64_t now = 0;
  int32_t session_id = 0;
  std::map<std::string, std::string> settings;

  Amendments amendments;
};

}  // namespace weir
