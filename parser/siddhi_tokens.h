#pragma once

#include "parser/tokenizer.h"

namespace weir::parsing {

// Whether a statement with this first token is one of Siddhi's.
bool starts_siddhi(const antlr4::Token& first);

// Marks each FROM that a pattern follows, and throws at the first of Siddhi's features that Weir lacks.
void prepare_siddhi(Tokens& tokens);

}  // namespace weir::parsing
