#pragma once

#include <string>
#include <vector>

#include "common/columns/timeline.h"

// What entry::ConnectorState holds.
namespace weir::saved {

// How far a live source has been read.
struct SourceState {
  static void fields(auto& self, auto&& field) {
    field(1, self.position), field(2, self.offset), field(3, self.newest), field(4, self.is_reset);
  }

  std::string position;      // of a feed, which alone can read it
  int64_t offset = 0;        // of a generator
  std::vector<Time> newest;  // the time in each partition
  bool is_reset = false;     // ALTER has told it where to start again, and it has yet to connect
};

// How far a sink's steps have been delivered.
struct SinkState {
  static void fields(auto& self, auto&& field) {
    field(1, self.identity), field(2, self.step), field(3, self.mark);
  }

  std::string identity;  // by which its destination knows it
  int64_t step = 0;
  std::string mark;  // what a new connection needs to know
};

}  // namespace weir::saved
