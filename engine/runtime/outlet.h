#pragma once

#include "common/batch.h"

namespace weir {

// Names a round of the log by its first position.
using RoundId = Position;
// A round that a query makes from what was there before it started.
inline constexpr RoundId kBackfill = 0;

// Where a query's result goes.
class Outlet {
 public:
  Outlet() = default;
  Outlet(const Outlet&) = delete;
  Outlet& operator=(const Outlet&) = delete;
  virtual ~Outlet() = default;

  // A round has been logged whose result will come here.
  virtual void expect(RoundId /*round*/) {}
  // Whether the queries that read from here are so far behind that writers should wait.
  virtual bool is_congested() const { return false; }

  // After saying no, it has the query woken when it has room.
  virtual bool has_room() const { return true; }
  virtual void take(Batch batch, RoundId round) = 0;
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
};

}  // namespace weir
