#include "server/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace weir {

void log_to_standard_error() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("weir"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
}

}  // namespace weir
