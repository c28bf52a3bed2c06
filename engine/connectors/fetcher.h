#pragma once

#include "engine/connectors/connector_thread.h"
#include "engine/entries/connector_state.h"
#include "engine/runtime/runtime.h"

namespace weir {

// Gets a live source's rows for the host's thread, which never waits for it.
class Fetcher {
 public:
  virtual ~Fetcher() = default;

  // Nothing if there is none yet. It notes in `state` how far that brings the source.
  virtual std::optional<Fetched> next(saved::SourceState& state) = 0;
  // Whether the source has given all that it ever will.
  virtual bool has_ended() const { return false; }
  // As in ConnectorThread.
  virtual std::optional<SqlError> trouble() const { return std::nullopt; }
  virtual bool take_news() { return false; }
};

// It goes on from `state`, and calls `wake` from any thread when there may be more. A feed is read on a
// thread of its own, and a generator on the host's.
std::unique_ptr<Fetcher> start_fetching(Runtime& runtime, ConnectorThreads& threads,
                                        const std::shared_ptr<const Source>& source, size_t columns,
                                        const saved::SourceState& state, std::function<void()> wake);

}  // namespace weir
