#pragma once

#include "storage/records.h"
#include "upgrade/folder/records.h"

namespace weir::format1 {

// A checkpoint or `created` file of format 1, whose parts can be read in any order.
class OldStateFile {
 public:
  // Throws if any of it is damaged.
  OldStateFile(const DataFolder& folder, FileName name);

  // Of a checkpoint.
  const SavedCatalog& catalog() const { return catalog_; }
  // Calls `get` for each record of that part of the object. Returns whether there was any.
  bool read(const std::string& object, Part part, const GetBytes& get) const;

 private:
  const DataFolder& folder_;
  FileName name_;
  SavedCatalog catalog_;
  std::map<std::pair<std::string, Part>, std::vector<uint64_t>> offsets_;
};

}  // namespace weir::format1
