#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/binder/binder.h"

// The windows that follow a stream, and what a closing window means for its query block.
namespace weir {

// `name` says in the message what the window follows.
void require_stream(const Bound& item, const ast::Window& window, const std::string& name);

// Makes a relation of the stream, or cuts it into closing windows, which `emit` then triggers.
void apply_window(Binder& binder, const ast::Window& window, const ast::Emit* emit,
                  const std::string& relation, Bound& item);

// ksqlDB's WINDOW clause, as the window in brackets that it stands for.
ast::Window in_brackets(Binder& binder, const ast::Select& select, const Scope& scope);

// Adds window_start and window_end.
void name_bounds(const BlockWindow& window, const std::string& relation, Scope& scope);

// The window of a join's result. If both sides have one, a condition pairs them and their bounds are merged.
std::optional<BlockWindow> join_windows(ExpressionBuilder& build, const Bound& left, const Bound& right,
                                        plan::Join::Kind kind, std::vector<plan::Expr>& conditions,
                                        Scope& scope);

}  // namespace weir
