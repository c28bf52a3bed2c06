#pragma once

#include "connectors/formats/format.h"
#include "connectors/supervisor.h"

namespace weir {

// A part of a feed that has an order, and so a watermark, of its own.
struct FeedPartition {
  int64_t next_offset = 0;
  int64_t lag = 0;
  int64_t quiet_micros = 0;  // for which it is known to have had nothing unread
  // How long it may be quiet before it is idle, if its stream has no idle_timeout.
  std::optional<int64_t> default_idle_timeout_micros;
  bool is_finished = false;  // no more rows are expected, so it is idle at once
  bool is_new = false;       // its number may have been another's, whose newest time is forgotten
};

// A part of a second reading of all that a source holds, for a table that may have missed deletes. At its end
// the table loses the rows whose keys have come neither in it nor among the feed's own rows meanwhile.
struct Rescan {
  Decoded decoded;
  bool is_first = false;
  bool is_last = false;
};

struct Fetched {
  Decoded decoded;  // if there are partitions, they are its origins
  // Where a new connection goes on after these rows. It is logged with them.
  std::string position;
  std::vector<FeedPartition> partitions;
  std::vector<std::string> losses;  // input that can no longer be read, in words
  int64_t lag = 0;                  // in a unit of the connector's own
  bool has_unread = false;
  bool has_caught_up = false;    // with what the source held when it connected
  std::optional<Rescan> rescan;  // each fetch has a part while one runs
};

// One connection to a source that lies outside the server.
class Feed {
 public:
  struct Start {
    Supervisor& supervisor;
    std::string position;   // empty the first time
    bool is_reset = false;  // ALTER has just set the option `offset`
  };

  virtual ~Feed() = default;

  // If there are no rows, it waits a moment for some, and then gives none.
  virtual Fetched fetch(size_t max_rows) = 0;
};

}  // namespace weir
