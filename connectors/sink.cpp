#include "connectors/sink.h"

#include <algorithm>
#include <ranges>

#include "common/strings.h"
#include "connectors/file/file_sink.h"
#include "connectors/kafka/kafka.h"
#include "connectors/postgres/postgres_sink.h"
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

std::vector<size_t> read_sink_key(std::string_view connector, OptionReader& options, const Schema& schema) {
  const std::optional<std::string> list = kind_of(connector).takes_key ? options.text("key") : std::nullopt;
  if (!list) return {};
  std::vector<std::string> names;
  for (const Field& field : schema) names.push_back(field.name);
  std::vector<size_t> key;
  for (const auto part : std::views::split(*list, ',')) {
    std::string name(trim_space({part.begin(), part.end()}));
    if (std::ranges::count(names, name) == 0) name = ascii_lower(name);
    const size_t ordinal = std::ranges::find(names, name) - names.begin();
    if (ordinal == names.size()) {
      throw options.invalid(
          "key", fmt::format("The query has no column {}. {}", quote_name(name), suggest(name, names)));
    }
    if (std::ranges::count(key, ordinal) == 0) key.push_back(ordinal);
  }
  if (key.empty()) throw options.invalid("key", "It names columns of the query, with commas between them.");
  return key;
}

std::unique_ptr<Sink> make_sink(std::string_view connector, OptionReader& options,
                                const SinkContext& context) {
  return kind_of(connector).make(options, context);
}

}  // namespace weir
