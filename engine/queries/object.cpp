#include "engine/queries/object.h"

#include "common/strings.h"
#include "engine/queries/query.h"
#include "engine/runtime/connector_host.h"
#include "executor/expressions/function_library.h"
#include "planner/definitions.h"
#include "planner/physical/stored_plan.h"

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

}  // namespace

Object::Object(Runtime& runtime, InfoPtr description) : IntakeTarget{std::move(description)} {
  if (info->is_system && !info->is_stream) return;
  if (const auto* running = info->as<QueryInfo>(); running && !running->has_steps) {
    output = std::make_unique<Blackhole>();
    return;
  }
  channel = std::make_unique<Channel>(info, info->is_temporary ? nullptr : runtime.storage->blocks(),
                                      [&runtime] { return runtime.now(); });
  if (info->is_stream && info->is_base()) time.emplace(*info);
}

Object::~Object() = default;

bool Object::has_reached(Position position) const { return !query || query->has_reached(position); }

bool Object::is_readable_at(Position position) const { return !query || query->is_readable_at(position); }

bool holds_rows(const ObjectInfo& info) {
  return info.kind <= ObjectKind::Sink && info.kind != ObjectKind::View;
}

BoundSource bind_source(Runtime& runtime, const ObjectInfo& info, RowExpressions completion,
                        OptionReader& options, const Secrets& secrets, bool is_restored) {
  if (!is_restored) secrets.require_set();
  std::vector<std::string> primary_key;
  for (const size_t ordinal : info.primary_key) {
    const ColumnInfo& column = info.columns[ordinal];
    primary_key.push_back(column.source_name.empty() ? column.name : column.source_name);
  }
  const SourceContext context{source_columns(info, completion),
                              time_in_source(info, completion),
                              runtime.files,
                              info.zone,
                              info.created_at,
                              &runtime.standard_input,
                              is_restored,
                              std::move(primary_key)};
  std::shared_ptr<const Source> source =
      runtime.is_host_connector(ascii_lower(options.text("connector").value_or("")))
          ? runtime.connector_host->make_source(options, context)
          : make_source(options, context, secrets);
  // A live one tries again by itself.
  if (source && !source->is_live()) secrets.require_set();
  return {std::move(source), std::move(completion)};
}

BoundSource bind_source(Runtime& runtime, const ObjectInfo& info, bool is_restored) {
  std::vector<Option> given = options_of(info);
  const Secrets secrets(given);
  OptionReader options(std::move(given));
  FunctionLibrary functions({info.zone});
  return bind_source(runtime, info, load_expressions(info.as<SourceInfo>()->completion, functions), options,
                     secrets, is_restored);
}

const BoundSource& source_of(Runtime& runtime, Object& object) {
  if (!object.source) object.source = bind_source(runtime, *object.info, true);
  return *object.source;
}

}  // namespace weir
