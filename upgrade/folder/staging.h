#pragma once

#include "storage/records.h"

// The files of an upgrade are staged: written beside the old ones, under names that no server reads. The
// rewriting of the format file decides between the two sets, and the staged files then take their places.
namespace weir::format1 {

class StagedFile {
 public:
  StagedFile(const DataFolder& folder, FileName name);

  void add(const PutBytes& put) { writer_.add(put); }
  // Ends the file as its kind requires, and syncs it.
  void finish();

 private:
  FileKind kind_;
  RecordWriter writer_;
};

// For a folder that still has the old format.
void remove_staged_files(const DataFolder& folder);
// Gives the folder today's format. Every staged file must be finished, and one of them must be a checkpoint.
void switch_format(const DataFolder& folder);
// For a folder that has today's format. Deletes the old files and renames the staged ones, if there are any.
// After a crash it goes on from where it was.
void install_staged_files(const DataFolder& folder);

}  // namespace weir::format1
