#pragma once

#include "planner/catalog/catalog.h"
#include "storage/data_folder.h"

namespace weir::format1 {

// Stages a checkpoint, a log and `created` files of format 2 that stand for those of a format 1 folder.
void stage_conversion(DataFolder& folder, const Catalog& built_in);

}  // namespace weir::format1
