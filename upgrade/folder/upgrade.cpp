#include "upgrade/upgrade.h"

#include "upgrade/folder/conversion.h"
#include "upgrade/folder/spool.h"
#include "upgrade/folder/staging.h"

namespace weir {
namespace {

void remove_unfinished_upgrade(const DataFolder& folder) {
  format1::Spool::remove_scratch_file(folder.files());
  format1::remove_staged_files(folder);
}

// Gives back the disk's room, and explains the failure.
SqlError give_up_upgrade(const DataFolder& folder, SqlError error) {
  try {
    if (folder.format() == kFormatVersion) return error;
    remove_unfinished_upgrade(folder);
  } catch (const SqlError& other) {
    folder.report(
        fmt::format("the files of an unfinished upgrade stay until the next start: {}", other.message));
  }
  error.message = fmt::format("cannot upgrade \"{}\", which is left as it was: {}", folder.path().string(),
                              error.message);
  if (error.code == sqlstate::kDiskFull)
    error.hint =
        "Free some space. The upgrade needs room for a second copy of the newest checkpoint and its log.";
  error.offset.reset();
  return error;
}

}  // namespace

void upgrade_folder(DataFolder& folder, const Catalog& built_in) {
  if (const uint64_t format = folder.format(); format < kFormatVersion) {
    folder.report(
        fmt::format("upgrading \"{}\" from format {} to {}", folder.path().string(), format, kFormatVersion));
    try {
      remove_unfinished_upgrade(folder);
      format1::stage_conversion(folder, built_in);
      format1::Spool::remove_scratch_file(folder.files());
      format1::switch_format(folder);
    } catch (...) {
      throw give_up_upgrade(folder, current_error());
    }
  }
  format1::install_staged_files(folder);
}

}  // namespace weir
