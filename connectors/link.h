#pragma once

#include <chrono>

#include "common/error.h"

namespace weir {

// A connector that waits for the outside does so on a thread of its own. This is its line to the engine.
//
// It may throw SqlError at any time: the engine shows the error, waits a little, and connects again. It
// should not wait for more than a few seconds without asking whether it is still wanted.
class Link {
 public:
  // It is not a std::exception, so that only the thread's own loop catches it.
  struct Closed {};

  virtual ~Link() = default;

  virtual bool is_closed() const = 0;
  void check_open() const {
    if (is_closed()) throw Closed();
  }
  // Throws Closed as soon as it is.
  virtual void pause(std::chrono::milliseconds time) = 0;

  // For a connector that tries again by itself: what is wrong, until `recover`.
  virtual void report(const SqlError& trouble) = 0;
  // The same, and then a pause that doubles each time.
  virtual void back_off(const SqlError& trouble, std::chrono::milliseconds at_least) = 0;
  virtual void recover() = 0;
};

}  // namespace weir
