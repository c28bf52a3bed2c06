#pragma once

#include <string>
#include <string_view>

#include "planner/logical/functions.h"
#include "planner/logical/plan.h"

// A finished plan as bytes. They hold all that it needs to run: its operators with their ids and properties,
// what it knows of its inputs, and the rules of the time zones that it names. Loading derives nothing, so a
// later build runs the same operators on the same state, whatever its optimiser would choose.
namespace weir {

struct RowExpressions;

// Leaves out Plan::dependencies. The query's own time zone is no part of a plan, and is stored beside it.
std::string stored_plan(const plan::Plan& plan);
// Throws XX001 if the bytes are damaged, and 42883 if the plan calls a function that this build lacks.
plan::Plan load_plan(std::string_view stored, Functions& functions);

// Bytes that are equal for trees that are alike in every part. They are not for storing.
std::string fingerprint_of(const plan::Node& root);

// These two leave out the list of the users' functions that the expressions call.
std::string stored_expressions(const RowExpressions& expressions);
RowExpressions load_expressions(std::string_view stored, Functions& functions);

}  // namespace weir
