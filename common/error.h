#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sqlstate.h"

namespace weir {

// A byte offset into the SQL text that a client sent.
using SourceOffset = uint32_t;

// A user's mistake, or a limit reached:
//   throw SqlError(sqlstate::kUndefinedTable, "\"{}\" does not exist", name).at(offset).with_hint(...);
class SqlError : public std::exception {
 public:
  template <class... Args>
  SqlError(sqlstate::Code state, fmt::format_string<Args...> format, Args&&... args)
      : code(state), message(fmt::format(format, std::forward<Args>(args)...)) {}

  // Keeps a position that is already set, since the innermost one is the most exact.
  SqlError&& at(SourceOffset where) &&;
  SqlError&& with_hint(std::string text) &&;
  SqlError&& with_detail(std::string text) &&;
  SqlError&& with_context(std::string text) &&;

  const char* what() const noexcept override { return message.c_str(); }

  sqlstate::Code code;
  std::string message;
  std::string detail;
  std::string hint;
  std::string context;  // such as "COPY calls, line 3, column minutes"
  std::optional<SourceOffset> offset;
};

// A message for the user that does not fail the statement.
using Notice = SqlError;

// The exception being handled, as a SqlError: anything else is out of memory or an internal error.
SqlError current_error();

// `Did you mean "x"?` for the candidate nearest to `name`, or "" if none is near.
std::string suggest(std::string_view name, const std::vector<std::string>& candidates);

// Throws std::logic_error, so that a bug of ours fails one statement or query and not the server.
[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);

#define WEIR_ASSERT(condition)                       \
  (__builtin_expect(static_cast<bool>(condition), 1) \
       ? void()                                      \
       : ::weir::assertion_failed(#condition, __FILE__, __LINE__))
#define WEIR_UNREACHABLE() ::weir::assertion_failed("unreachable", __FILE__, __LINE__)

}  // namespace weir
