#pragma once

namespace weir {

class Catalog;
class DataFolder;

// Brings a data folder to today's format, and does nothing to one that has it. It must run before anything
// else lists or reads the folder. `built_in` has the system tables, which a stored view may read.
//
// The old files are not changed until the new ones are whole and synced. If it throws, or the process dies,
// the folder is either as it was or upgraded.
void upgrade_folder(DataFolder& folder, const Catalog& built_in);

}  // namespace weir
