#include "connectors/source.h"

#include <algorithm>
#include <utility>

#include "common/strings.h"
#include "connectors/generators/datagen.h"
#include "connectors/file/file_source.h"
#include "connectors/generators/nexmark.h"

namespace weir {

int StandardInput::take() {
  if (!std::exchange(is_taken_, true) && descriptor_) return *descriptor_;
  throw SqlError(sqlstate::kNotInPrerequisiteState, "standard input has been read by an earlier query")
      .with_hint("To query it several times, keep its rows: CREATE STREAM kept AS SELECT * FROM ...");
}

std::unique_ptr<Source> make_source(OptionReader& options, const SourceContext& context) {
  const auto given = options.text("connector");
  if (!given) return nullptr;
  const std::string name = ascii_lower(*given);
  if (name == "file") return file_source(options, context);
  if (name == "stdin") return standard_input_source(options, context);
  if (name == "datagen") return datagen_source(options, context);
  if (name == "nexmark") return nexmark_source(options, context);

  const std::vector<std::string> connectors{"file",    "datagen",  "stdin",   "stdout",   "kafka",
                                            "webhook", "postgres", "nexmark", "blackhole"};
  const std::string sources = "The sources are 'file', 'stdin', 'datagen' and 'nexmark'.";
  if (std::ranges::find(connectors, name) != connectors.end()) {
    throw SqlError(sqlstate::kNotSupported, "connector '{}' is not supported as a source", name)
        .with_hint(sources);
  }
  const std::string nearest = suggest(name, connectors);
  throw options.invalid("connector", nearest.empty() ? sources : nearest);
}

}  // namespace weir
