#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/source.h"
#include "engine/runtime/channel.h"
#include "engine/runtime/stream_time.h"
#include "executor/scheduler/scheduler.h"
#include "planner/planner.h"

namespace weir {

class Query;

// A stream, table, view or sink, with whatever runs for it.
struct Object {
  explicit Object(std::shared_ptr<const ObjectInfo> description);
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();

  // A finite file is its stream's history, and is read by each query for itself.
  bool is_read_on_demand() const { return source && !source->is_live(); }
  // Whether it shows the effect of everything logged up to that position, or never will.
  bool has_reached(Position position) const;

  std::shared_ptr<const ObjectInfo> info;
  std::vector<std::string> dependencies;
  int64_t created_at = 0;
  Time clock_logged_at = kNoTime;
  bool is_dropped = false;

  std::unique_ptr<Channel> channel;  // none for a plain view or a sink
  std::optional<StreamTime> time;    // of a stream that is not derived

  std::unique_ptr<Source> source;
  RowExpressions source_to_rows;  // from the columns that the source gives to whole rows
  TimeZone zone;
  bool ignores_bad_rows = false;
  std::shared_ptr<void> pump;  // reads a live source

  std::unique_ptr<Outlet> sink;
  std::unique_ptr<Query> query;
};

using ObjectPtr = std::shared_ptr<Object>;

}  // namespace weir
