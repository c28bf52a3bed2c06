#include "connectors/source.h"

#include <algorithm>

#include "common/strings.h"
#include "connectors/file/file_source.h"
#include "connectors/generators/datagen.h"
#include "connectors/generators/nexmark.h"
#include "connectors/kafka/kafka.h"
#include "connectors/message_rows.h"
#include "connectors/secret_hiding.h"

namespace weir {
namespace {

struct SourceKind {
  std::string_view name;
  std::unique_ptr<Source> (*make)(OptionReader&, const SourceContext&);
  bool has_metadata = false;
};

constexpr SourceKind kSources[] = {
    {"file", file_source},       {"stdin", standard_input_source}, {"kafka", kafka_source, true},
    {"datagen", datagen_source}, {"nexmark", nexmark_source},
};

SqlError unknown_source(const OptionReader& options, const std::string& name) {
  std::vector<std::string> names;
  for (const SourceKind& kind : kSources) names.emplace_back(kind.name);
  const std::string sources = fmt::format("The sources are: {}.", join(names, ", "));
  for (const std::string_view sink : {"stdout", "webhook", "postgres", "blackhole"}) {
    if (name == sink)
      return SqlError(sqlstate::kNotSupported, "connector '{}' is not a source", name).with_hint(sources);
  }
  const std::string nearest = suggest(name, names);
  return options.invalid("connector", nearest.empty() ? sources : nearest);
}

std::unique_ptr<Source> make_plain_source(OptionReader& options, const SourceContext& context) {
  const std::optional<std::string> given = options.text("connector");
  const std::string name = ascii_lower(given.value_or(""));
  const SourceKind* kind = std::ranges::find(kSources, name, &SourceKind::name);
  if (given && kind == std::end(kSources)) throw unknown_source(options, name);
  if (!given || !kind->has_metadata) refuse_metadata(context.columns);
  return given ? kind->make(options, context) : nullptr;
}

}  // namespace

std::unique_ptr<Source> make_source(OptionReader& options, const SourceContext& context,
                                    const Secrets& secrets) {
  std::unique_ptr<Source> source =
      hiding_in_errors(secrets, [&] { return make_plain_source(options, context); });
  return source ? with_secrets_hidden(std::move(source), secrets) : nullptr;
}

}  // namespace weir
