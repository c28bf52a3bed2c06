#pragma once

#include <memory>

#include "sqlshell/input/input.h"

namespace weir::shell {

class Client;

// Reads from the terminal, with line editing and completion. The history holds whole commands, and is kept in
// ~/.weir_history.
std::unique_ptr<Input> make_editor(const Interrupts& interrupts, Client& client);

}  // namespace weir::shell
