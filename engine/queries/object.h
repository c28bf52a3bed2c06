#pragma once

#include "connectors/source.h"
#include "engine/channels/channel.h"
#include "engine/intake/connector_info.h"
#include "engine/intake/intake.h"
#include "engine/runtime/runtime.h"

namespace weir {

// A connector that gives rows, with what makes whole rows of them.
struct BoundSource {
  std::shared_ptr<const Source> source;
  RowExpressions completion;
};

// What a stream, table, materialized view or sink holds, and the query that runs for it. The catalog says
// what it is.
struct Object : IntakeTarget {
  enum class Life : uint8_t {
    Draft,  // its transaction has yet to commit, so the log knows nothing of it
    Committed,
    Dropped,
  };

  // It is empty, and its query has not started.
  Object(Runtime& runtime, InfoPtr description);
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();

  bool is_read_on_demand() const { return weir::is_read_on_demand(*info); }
  // Whether it shows the effect of everything logged up to that position, or never will.
  bool has_reached(Position position) const;
  // Whether it shows as much of that as a pause lets it.
  bool is_readable_at(Position position) const;
  Outlet& outlet() const { return output ? *output : *channel; }

  Life life = Life::Draft;
  // A draft stream that is to go on from the history of the one that it replaces, so that its readers read
  // that one.
  bool continues_history = false;
  std::unique_ptr<Channel> channel;  // none for a system table, or a sink inside the process
  std::unique_ptr<Outlet> output;    // for the latter
  std::unique_ptr<Query> query;
  std::optional<BoundSource> source;  // once `source_of` has made it
  saved::Notes notes;
  Time clock_logged_at = kNoTime;
  bool ignores_bad_rows = false;
  size_t counted_bytes = 0;  // of a table, against memory_limit
};

using ObjectPtr = std::shared_ptr<Object>;

// Whether an entry of the catalog has an Object. Plain views, functions and the like hold nothing.
bool holds_rows(const ObjectInfo& info);

// The connector of a stream or table, with these options; its source is null if they name none. Unless
// `is_restored`, it throws for all that can be known at once, such as a missing file.
BoundSource bind_source(Runtime& runtime, const ObjectInfo& info, RowExpressions completion,
                        OptionReader& options, const Secrets& secrets, bool is_restored);
// The same, with the options that the catalog has.
BoundSource bind_source(Runtime& runtime, const ObjectInfo& info, bool is_restored);
// It is made at its first use, so that a variable that is not set fails only what reads it.
const BoundSource& source_of(Runtime& runtime, Object& object);

}  // namespace weir
