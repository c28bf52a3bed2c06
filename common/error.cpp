#include "common/error.h"

#include <algorithm>
#include <new>
#include <stdexcept>

#include "common/strings.h"

namespace weir {
namespace {

// Edits between two names, where swapping two neighbours counts as one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

SqlError&& SqlError::at(SourceOffset where) && {
  if (!offset) offset = where;
  return std::move(*this);
}

SqlError&& SqlError::with_hint(std::string text) && {
  hint = std::move(text);
  return std::move(*this);
}

SqlError&& SqlError::with_detail(std::string text) && {
  detail = std::move(text);
  return std::move(*this);
}

SqlError&& SqlError::with_context(std::string text) && {
  context = std::move(text);
  return std::move(*this);
}

SqlError current_error() {
  try {
    throw;
  } catch (const SqlError& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {sqlstate::kOutOfMemory, "out of memory"};
  } catch (const std::exception& error) {
    return {sqlstate::kInternalError, "internal error: {}", error.what()};
  }
}

std::string suggest(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr size_t kLongestName = 128;
  if (name.size() > kLongestName) return "";
  const std::string wanted = ascii_lower(name);
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(1, (name.size() + 1) / 3) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > kLongestName) continue;
    const size_t distance = edit_distance(wanted, ascii_lower(candidate));
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest ? fmt::format("Did you mean \"{}\"?", *nearest) : "";
}

void assertion_failed(const char* condition, const char* file, int line) {
  const std::string_view path = file;
  throw std::logic_error(fmt::format("{} ({}:{})", condition, path.substr(path.rfind('/') + 1), line));
}

}  // namespace weir
