#include "server/base/protocol_handler.h"

#include "common/strings.h"

namespace weir {

std::optional<size_t> position_of(const SqlError& error, std::string_view sql) {
  if (!error.offset || sql.empty() || *error.offset > sql.size()) return std::nullopt;
  return utf8_length(sql.substr(0, *error.offset)) + 1;
}

}  // namespace weir
