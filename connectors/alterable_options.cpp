#include "connectors/alterable_options.h"

namespace weir {
namespace {

bool is_kafka_address(std::string_view name) { return name == "brokers" || name.starts_with("kafka."); }

}  // namespace

bool is_alterable_source_option(std::string_view connector, std::string_view name) {
  if (name.starts_with("format.") || name == "source_key") return true;
  if (connector == "file") return name == "olddir" || name == "copytruncate";
  return connector == "kafka" && (is_kafka_address(name) || name == "offset");
}

bool is_alterable_sink_option(std::string_view connector, std::string_view name) {
  if (connector == "kafka") return is_kafka_address(name) || name == "resend_from";
  if (connector == "file") return name == "resend_from";
  if (connector == "webhook")
    return name == "url" || name == "headers" || name == "timeout" || name == "proxy";
  return connector == "postgres" && name == "url";
}

}  // namespace weir
