#pragma once

#include <functional>
#include <string>

#include "connectors/source.h"

namespace weir {

// Says now and then, in a notice, how far one statement has read. It is silent about one that is quick.
class ProgressMeter {
 public:
  // With an interval of 0 it never speaks.
  ProgressMeter(int64_t interval_micros, std::function<void(Notice)> tell);

  // `rows` have been read for `object` so far, by `reader` if they do not come from the client.
  void update(const std::string& object, size_t rows, const SourceReader* reader, int64_t now);

 private:
  int64_t interval_micros_;
  std::function<void(Notice)> tell_;
  std::optional<int64_t> silent_since_;
};

}  // namespace weir
