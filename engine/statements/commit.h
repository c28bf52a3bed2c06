#pragma once

#include "engine/statements/execution.h"

namespace weir {

// What a new object needs, as it was when the object was planned.
class Dependencies {
 public:
  Dependencies(const Database& database, const Object& object);

  // Both throw if one has been dropped or replaced since.
  void check_unchanged() const;
  bool are_finished() const;

 private:
  const Database& database_;
  std::vector<std::shared_ptr<const ObjectInfo>> infos_;
};

// Waits for a new query to catch up, saves its state, and makes it part of the catalog, perhaps in the place
// of another. If this throws or is abandoned, nothing is left of it.
Job<> activate(Execution& execution, ObjectPtr fresh, ObjectPtr replaced);

}  // namespace weir
