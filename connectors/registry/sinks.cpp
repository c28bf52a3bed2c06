#include "connectors/sink.h"

#include <algorithm>

#include "connectors/file/file_sink.h"
#include "connectors/kafka/kafka.h"
#include "connectors/postgres/postgres_sink.h"
#include "connectors/secret_hiding.h"
#include "connectors/webhook/webhook_sink.h"

namespace weir {
namespace {

struct SinkKind {
  std::string_view name;
  std::unique_ptr<Sink> (*make)(OptionReader&, const SinkContext&);
  bool takes_key;
};

constexpr SinkKind kSinks[] = {
    {"file", file_sink, false},
    {"kafka", kafka_sink, true},
    {"postgres", postgres_sink, true},
    {"webhook", webhook_sink, false},
};

const SinkKind& kind_of(std::string_view connector) {
  return *std::ranges::find(kSinks, connector, &SinkKind::name);
}

}  // namespace

std::vector<std::string> sink_connectors() {
  std::vector<std::string> names;
  for (const SinkKind& kind : kSinks) names.emplace_back(kind.name);
  return names;
}

std::vector<size_t> read_sink_key(std::string_view connector, OptionReader& options, const Schema& schema,
                                  const Secrets& secrets) {
  if (!kind_of(connector).takes_key) return {};
  return hiding_in_errors(secrets, [&] { return read_key_option(options, schema); });
}

std::unique_ptr<Sink> make_sink(std::string_view connector, OptionReader& options, const SinkContext& context,
                                const Secrets& secrets) {
  return with_secrets_hidden(
      hiding_in_errors(secrets, [&] { return kind_of(connector).make(options, context); }), secrets);
}

}  // namespace weir
