#pragma once

#include <optional>

#include "common/columns/batch.h"

namespace weir {

class Channel;

// Names a round of the log by its first position.
using RoundId = Position;
// A round that a query makes from what was there before it started.
inline constexpr RoundId kBackfill = 0;
inline constexpr Position kNever = UINT64_MAX;

// Where a query's result goes.
class Outlet {
 public:
  Outlet() = default;
  Outlet(const Outlet&) = delete;
  Outlet& operator=(const Outlet&) = delete;
  virtual ~Outlet() = default;

  // Null unless other queries can read from here.
  virtual Channel* as_channel() { return nullptr; }
  // Whether its rows leave the server at once, so that their causes must be on the disk first.
  virtual bool needs_durable_input() const { return false; }
  // Whether it gathers the batches of a round before it does anything with them.
  virtual bool keeps_rounds() const { return false; }
  // The memory that it holds on its query's behalf.
  virtual size_t bytes() const { return 0; }

  // After saying no, it has the query woken when it has room.
  virtual bool has_room() const { return true; }
  virtual void take(Batch batch, RoundId round) = 0;
  // For the round that is about to end: the error of a table's row that fails, in the query or in a view that
  // it reads. The result is wrong until that row is mended, so an outlet that cannot hold it back fails the
  // query.
  virtual void set_failing_row(const std::optional<SqlError>& error) {
    if (error) throw SqlError(*error);
  }
  // The query has finished its backfill, or a round after that.
  virtual void on_progress() {}
  // No more will come: its inputs have ended, or it has failed.
  virtual void finish() {}
  virtual void fail(const SqlError& /*error*/) {}
};

// The blackhole sink. Its query counts the rows.
class Blackhole final : public Outlet {
 public:
  void take(Batch /*batch*/, RoundId /*round*/) override {}
  void set_failing_row(const std::optional<SqlError>& /*error*/) override {}
};

}  // namespace weir
