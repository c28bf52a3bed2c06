#pragma once

#include "sqlshell/output/printer.h"

namespace weir::shell {

bool is_subscription(const std::vector<Heading>& headings);

// Prints a subscription on the terminal. Once its rows show that it follows a relation, as much of the
// relation as fits is redrawn in place. A stream's rows scroll.
std::unique_ptr<Printer> make_live_table(std::vector<Heading> headings, std::ostream& out);

}  // namespace weir::shell
