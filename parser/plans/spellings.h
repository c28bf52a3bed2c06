#pragma once

#include <string_view>

// How a plan spells the values of the AST's enums, in their order.
namespace weir::plan_json {

inline constexpr std::string_view kWindowKinds[] = {"rows",      "recent_rows", "range",   "now",
                                                    "unbounded", "hopping",     "session", "count_hopping"};
inline constexpr std::string_view kJoinKinds[] = {"inner", "left", "right", "full"};
inline constexpr std::string_view kSetOperations[] = {"union", "intersect", "except"};
inline constexpr std::string_view kToStreams[] = {"istream", "dstream", "rstream"};
inline constexpr std::string_view kEmitModes[] = {"retracting", "accumulating", "discarding"};
inline constexpr std::string_view kFrameBounds[] = {"unbounded_preceding", "preceding", "current_row",
                                                    "following", "unbounded_following"};

}  // namespace weir::plan_json
