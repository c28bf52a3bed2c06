#pragma once

#include "engine/statements/execution.h"

namespace weir {

// A statement's right to read what it names, for rows that it gives long after it was planned.
class ReadAccess {
 public:
  // The session is woken whenever the right may have changed.
  ReadAccess(SessionState& session, std::vector<InfoPtr> objects);
  ReadAccess(const ReadAccess&) = delete;
  ReadAccess& operator=(const ReadAccess&) = delete;

  // Throws if a grant has been revoked, or the role dropped.
  void check() const;
  // Throws if one is a plain view that has been dropped or replaced. Any other object tells its own
  // followers.
  void check_views() const;

 private:
  SessionState& session_;
  std::vector<InfoPtr> objects_;
  Waker on_change_;
};

}  // namespace weir
