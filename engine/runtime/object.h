#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/options/secrets.h"
#include "connectors/source.h"
#include "engine/durability/entries.h"
#include "engine/intake/intake.h"
#include "engine/runtime/channel.h"
#include "engine/runtime/definition.h"
#include "executor/scheduler/scheduler.h"
#include "planner/planner.h"

namespace weir {

class Delivery;
class FeedPump;
class Query;

// A stream, table, view or sink, with whatever runs for it.
struct Object : IntakeTarget {
  explicit Object(std::shared_ptr<const ObjectInfo> description);
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();

  // A finite file is its stream's history, and is read by each query for itself.
  bool is_read_on_demand() const { return source && !source->is_live(); }
  // Whether it shows the effect of everything logged up to that position, or never will.
  bool has_reached(Position position) const;
  // The same, or as much as a pause lets it show.
  bool is_readable_at(Position position) const;
  const Grants& grants() const { return definition.amendments.grants; }
  bool has_feed() const { return dynamic_cast<const FeedSource*>(source.get()) != nullptr; }
  void stop_reading();
  // Its source, its query and its delivery.
  void stop();
  Outlet& outlet() const { return sink ? *sink : *channel; }

  Definition definition;
  std::vector<Option> options;            // as in its CREATE
  std::vector<std::string> dependencies;  // all that it needs
  std::vector<std::string> reads;         // those that its query itself names
  bool is_provisional = false;            // its CREATE has yet to finish, so the log knows nothing of it
  bool is_dropped = false;
  size_t counted_bytes = 0;  // of a table, against memory_limit

  std::unique_ptr<Channel> channel;  // none for a plain view, or a sink that has no delivery
  Time clock_logged_at = kNoTime;

  Secrets secrets;              // among its connector's options
  std::string connector_state;  // what its feed or its delivery has logged last
  std::shared_ptr<const Source> source;
  RowExpressions source_to_rows;  // from the columns that the source gives to whole rows
  TimeZone zone;
  bool ignores_bad_rows = false;
  int64_t error_rows = 0;           // bad ones that it was given, or that its destination has refused
  std::vector<entry::Loss> losses;  // until somebody clears them
  int64_t source_offset = 0;
  std::shared_ptr<void> pump;  // reads a generator
  std::unique_ptr<FeedPump> feed;

  std::unique_ptr<Outlet> sink;        // for one inside the process
  std::unique_ptr<Delivery> delivery;  // for one outside
  std::unique_ptr<Query> query;
};

using ObjectPtr = std::shared_ptr<Object>;

}  // namespace weir
