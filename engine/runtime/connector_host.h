#pragma once

#include <chrono>

#include "connectors/sink.h"

namespace weir {

// The work of one running connector, in steps between which it needs no thread.
class ConnectorWork {
 public:
  virtual ~ConnectorWork() = default;

  // Whether `step` would have anything to do.
  virtual bool is_ready() const = 0;
  // Connects, fetches or writes once. Returns how long to pause before the next step, or nothing if the
  // connector has been closed and this step was its last.
  virtual std::optional<std::chrono::milliseconds> step() noexcept = 0;
};

// A host that has a connector of its own, and that runs all connectors' work in place of their threads.
class ConnectorHost {
 public:
  virtual ~ConnectorHost() = default;

  // The value of the option `connector` that stands for the host's source and sink, in lower case.
  virtual std::string name() const = 0;
  // Each takes its own options. The engine takes `connector`, and a sink's `key`.
  virtual std::unique_ptr<Source> make_source(OptionReader& options, const SourceContext& context) = 0;
  virtual std::unique_ptr<Sink> make_sink(OptionReader& options, const SinkContext& context) = 0;

  virtual void run(std::shared_ptr<ConnectorWork> work) = 0;
};

}  // namespace weir
