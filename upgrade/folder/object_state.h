#pragma once

#include "engine/entries/saved.h"
#include "executor/state/counted_rows.h"
#include "upgrade/folder/old_catalog.h"
#include "upgrade/folder/old_state_file.h"
#include "upgrade/folder/staging.h"

namespace weir::format1 {

// A checkpoint or `created` file that is being converted.
struct StateFiles {
  DataFolder& folder;
  const Catalog& catalog;
  const OldStateFile& from;
  StagedFile& to;
  Position position = 0;  // as of which it holds the state
  int64_t time = 0;
  // Adds what a table or view held at that position. Returns false if that is not known.
  std::function<bool(const RelationInfo& relation, CountedRows& into)> add_contents;
};

struct ConvertedObject {
  std::optional<Shed> decision;  // its query's last, if that has ever been allowed to shed load
  bool has_corrections = false;  // its result changes with its next round, because a rule has changed
  StepNumber steps = 0;
  bool has_ended = false;  // it takes no more steps
};

// Writes the parts of the object that has this place in the new file's header. `old` is null for a built-in
// one.
ConvertedObject convert_object(const StateFiles& files, uint64_t place, const ObjectInfo& object,
                               const OldObject* old);

// Adds the contents that a file has for a relation, with the columns that `relation` has.
void add_saved_contents(const OldStateFile& file, const RelationInfo& relation, CountedRows& into);
// `rows` may have fewer or more of the added columns than `relation` has.
void add_copies(const RelationInfo& relation, Rows rows, const std::function<int64_t(size_t row)>& copies_of,
                CountedRows& into);

entry::Shedding convert_decision(const Shed& decision);

}  // namespace weir::format1
