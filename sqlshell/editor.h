#pragma once

#include <memory>

#include "sqlshell/input.h"

namespace weir::shell {

// The terminal, with line editing. Its history holds whole commands, and is kept in ~/.weir_history.
std::unique_ptr<Input> make_editor(const Interrupts& interrupts);

}  // namespace weir::shell
