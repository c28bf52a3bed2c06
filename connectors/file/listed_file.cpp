#include "connectors/file/listed_file.h"

#include "connectors/file/rotated_names.h"

namespace weir {

void RotationPlaces::learn(const ListedFile& traced) {
  if (traced.place != 0) since.try_emplace(traced.place, traced.status.changed_at);
}

bool RotationPlaces::is_history(const ListedFile& file) const {
  const int64_t time = file.status.changed_at;
  if (file.is_declared && time < declared_since) return true;
  if (file.place == 0) return is_archive(file.name) && time < archives_since;
  const auto known = since.find(file.place);
  return time < (known == since.end() ? others_since : known->second);
}

}  // namespace weir
