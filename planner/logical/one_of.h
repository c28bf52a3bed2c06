#pragma once

#include <concepts>

namespace weir::plan {

// For the overload of a visitor that several kinds of node share. They are listed, and there is no overload
// for all others, so that a visitor does not compile until it has been told what to do with a new kind.
template <class T, class... Kinds>
concept OneOf = (std::same_as<T, Kinds> || ...);

}  // namespace weir::plan
