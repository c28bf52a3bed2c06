#include "server/base/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "common/strings.h"

namespace weir {

void log_to_standard_error() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("weir"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
}

void log_warning(std::string_view message) {
  constexpr size_t kMostBytes = 1000;
  std::string line;
  for (const char c : printable(message, kMostBytes))
    line += std::iscntrl(static_cast<uint8_t>(c)) ? fmt::format("\\x{:02x}", c) : std::string(1, c);
  spdlog::warn("{}", line);
}

}  // namespace weir
