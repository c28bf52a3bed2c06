#include "engine/connectors/connectors.h"

#include <algorithm>

#include "common/strings.h"
#include "connectors/alterable_options.h"
#include "engine/intake/intake.h"
#include "engine/machine/object_options.h"
#include "engine/sessions/database.h"

namespace weir {
namespace {

// The place of the time among the columns that a source gives. For a computed time, that of the one number or
// timestamp that it is computed from, which is taken to rise with it.
std::optional<size_t> time_in_source(const ObjectInfo& stream, const RowExpressions& completion) {
  plan::ColumnSet read;
  if (stream.time_column) completion.exprs[*stream.time_column].collect_columns(read);
  if (read.size() != 1) return std::nullopt;
  const size_t place = plan::index_of(completion.input, *read.begin());
  const Type type = completion.input[place].type;
  return type.is_integer() || type.is_timestamp() ? std::optional(place) : std::nullopt;
}

struct Remade {
  Secrets secrets;
  std::shared_ptr<const Source> source;
  Destination destination;
};

Remade remake(Database& database, const Object& object, const Amendments& amendments, bool is_restored) {
  std::vector<Option> given = options_of(object, amendments);
  Remade remade{Secrets(given)};
  if (!is_restored) remade.secrets.require_set();
  OptionReader options(std::move(given));
  if (object.delivery) {
    remade.destination = destination_for(database, object, ascii_lower(*options.text("connector")), options,
                                         remade.secrets, is_restored);
  } else {
    remade.source = source_for(database, *object.info, object.source_to_rows, object.definition.created_at,
                               options, remade.secrets, is_restored);
  }
  return remade;
}

}  // namespace

std::shared_ptr<const Source> source_for(Database& database, const ObjectInfo& info,
                                         const RowExpressions& completion, int64_t created_at,
                                         OptionReader& options, const Secrets& secrets, bool is_restored) {
  std::vector<std::string> primary_key;
  for (const size_t ordinal : info.primary_key) primary_key.push_back(info.columns[ordinal].name);
  std::unique_ptr<Source> source =
      make_source(options,
                  {source_columns(info, completion), time_in_source(info, completion), database.files(),
                   info.zone, created_at, &database.standard_input(), is_restored, std::move(primary_key)},
                  secrets);
  if (!source || source->is_live()) return source;
  // Its queries would take it for a file that has changed.
  if (info.is_stream) secrets.require_set();
  return source;
}

Destination destination_for(const Database& database, const Object& sink, std::string_view connector,
                            OptionReader& options, const Secrets& secrets, bool is_restored) {
  SinkContext context{sink.info->schema(), read_sink_key(connector, options, sink.info->schema(), secrets),
                      database.files(), sink.zone, is_restored};
  const SinkShape shape{context.key, !sink.info->is_stream && context.key.empty()};
  context.is_relation = !sink.info->is_stream;
  if (shape.has_diffs) context.schema.insert(context.schema.begin(), {"weir_diff", TypeId::Integer});
  return {make_sink(connector, options, context, secrets), shape};
}

bool is_link_option(const Object& object, std::string_view name) {
  const std::string connector = connector_of(object);
  return object.delivery ? is_alterable_sink_option(connector, name)
                         : object.has_feed() && is_alterable_source_option(connector, name);
}

void check_link_options(Database& database, const Object& object, const Amendments& amendments) {
  remake(database, object, amendments, false);
}

void remake_link(Database& database, Object& object) {
  Remade remade = remake(database, object, object.definition.amendments, true);
  object.secrets = std::move(remade.secrets);
  object.source = std::move(remade.source);
  if (object.delivery) object.delivery->redirect(std::move(remade.destination));
}

Notice still_trying(const Object& object, const SqlError& trouble) {
  return Notice(sqlstate::kWarning, "\"{}\" will try again: {}", object.info->name, trouble.message)
      .with_hint("weir.connectors shows how it goes.");
}

bool have_same_destination(const Object& a, const Object& b) {
  const auto spelling = [](const Object& sink) {
    std::map<std::string, std::string> options;
    for (const Option& option : options_of(sink, sink.definition.amendments))
      options[option.name] = value_as_written(option);
    for (const char* of_query : {"memory_limit", "on_error", "overload", "priority", "start", "state_ttl"})
      options.erase(of_query);
    return options;
  };
  return a.delivery && b.delivery && spelling(a) == spelling(b) && a.zone.name() == b.zone.name();
}

}  // namespace weir
