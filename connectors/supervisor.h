#pragma once

#include <chrono>

#include "common/error.h"

namespace weir {

// Watches over a connector that waits for the outside, which runs on a thread of its own.
//
// The connector may throw SqlError at any time: its supervisor shows the error, waits a little, and connects
// again. A connector must not wait for more than a few seconds without asking `is_closed`.
class Supervisor {
 public:
  // Ends a connector's thread. It is no std::exception, so that only the thread's own loop catches it.
  struct Closed {};

  virtual ~Supervisor() = default;

  virtual bool is_closed() const = 0;
  void check_open() const {
    if (is_closed()) throw Closed();
  }
  // Sleeps, but throws Closed as soon as the connector is closed.
  virtual void pause(std::chrono::milliseconds time) = 0;

  // Shows `trouble` until `recover` is called. It is for a connector that tries again by itself.
  virtual void report(const SqlError& trouble) = 0;
  // Reports `trouble`, and then pauses for a time that doubles with each call.
  virtual void back_off(const SqlError& trouble, std::chrono::milliseconds at_least) = 0;
  virtual void recover() = 0;
};

}  // namespace weir
