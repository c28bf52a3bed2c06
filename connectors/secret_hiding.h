#pragma once

#include "connectors/sink.h"

// The one place where secrets are taken out of what connectors say: errors, notices, bad rows, names of
// files and losses. A connector itself need not know which of its options are secret.
namespace weir {

// Calls `act`, and hides the secrets in whatever it throws.
template <class Act>
auto hiding_in_errors(const Secrets& secrets, const Act& act) {
  try {
    return act();
  } catch (const std::exception&) {
    // A variable that is not set is the cause of whatever else has gone wrong.
    secrets.require_set();
    throw secrets.hide(current_error());
  }
}

// These wrappers also refuse to connect while a variable is not set.
std::unique_ptr<Source> with_secrets_hidden(std::unique_ptr<Source> source, const Secrets& secrets);
std::unique_ptr<Sink> with_secrets_hidden(std::unique_ptr<Sink> sink, const Secrets& secrets);

}  // namespace weir
