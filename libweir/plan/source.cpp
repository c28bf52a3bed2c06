#include "libweir/plan/source.h"

#include <algorithm>

#include "common/strings.h"
#include "connectors/formats/buffered_decoder.h"
#include "connectors/formats/extensions.h"
#include "connectors/formats/record.h"

namespace weir::embedded {
namespace {

constexpr size_t kBatchRows = 4096;

RowRecipe read_recipe(const Source& source, OptionReader& options) {
  const SourceContext context{.columns = source_columns(*source.info, source.completion),
                              .zone = source.info->zone};
  if (source.has_messages()) return RowRecipe::from_options(options, context);
  refuse_metadata(context.columns);
  // Files are cut at line breaks.
  if (source.info->is_stream) Encoding(options).require_plain_line_breaks(options);
  return {context.columns,
          InputFormat(options, InputFormat::Framing::File, source.connection.extension(), context.columns,
                      context.zone),
          context.zone, false};
}

SqlError changing_table(const ObjectInfo& table) {
  return SqlError(sqlstate::kNotSupported, "table \"{}\" would change while the query runs", table.name)
      .with_hint(
          "Here a table is fixed at the start. Load it from a file, or declare its changes as a stream and "
          "read the latest row of each key with [PARTITION BY key ROWS 1].");
}

Connection read_connection(const ObjectInfo& object, OptionReader& options) {
  const bool follows = options.boolean("follow").value_or(false);
  if (!object.is_stream &&
      (follows || equals_ignoring_case(options.text("connector").value_or(""), "kafka") ||
       equals_ignoring_case(options.text("format").value_or(""), "debezium")))
    throw changing_table(object);
  if (follows) {
    throw SqlError(sqlstate::kNotSupported, "stream \"{}\" cannot follow a file here", object.name)
        .with_hint("Read finished files, or send the lines to a Kafka topic.");
  }
  if (options.text("idle_timeout")) {
    throw SqlError(sqlstate::kNotSupported, "stream \"{}\" cannot have an idle_timeout here", object.name)
        .with_hint(
            "Only input moves time. Give each partition a row now and then, which the query filters out.");
  }
  Connection connection(options, {"file", "kafka"});
  if (connection.connector == "kafka")
    connection.settings.emplace_back("offset",
                                     options.choice("offset", {"earliest", "latest"}).value_or("earliest"));
  return connection;
}

uint64_t count_lines(std::string_view text) {
  // Sums of one byte let the compiler count a whole vector at a time.
  constexpr size_t kRunBytes = 240;
  uint64_t count = 0;
  for (size_t first = 0; first < text.size(); first += kRunBytes) {
    uint8_t in_run = 0;
    for (const char c : text.substr(first, kRunBytes)) in_run += static_cast<uint8_t>(c == '\n');
    count += in_run;
  }
  return count > 0 ? count : std::ranges::count(text, '\r');
}

}  // namespace

Connection::Connection(OptionReader& options, const std::vector<std::string>& offered)
    : connector(ascii_lower(options.text("connector").value_or(""))) {
  if (!connector.empty() && std::ranges::count(offered, connector) == 0) {
    throw SqlError(sqlstate::kNotSupported, "connector '{}' cannot be used here", connector)
        .with_hint(fmt::format("It is one of: {}.", join(offered, ", ")));
  }
  const auto require = [&](const std::string& name, std::string_view meaning) {
    settings.emplace_back(name, options.text(name).value_or(""));
    if (settings.back().second.empty()) throw options.invalid(name, meaning);
  };
  if (connector == "file") require("path", "It says where the rows are, such as 'events.csv'.");
  if (connector != "kafka") return;
  require("brokers", "It lists some of the cluster's brokers, such as 'localhost:9092'.");
  require("topic", "It names a topic.");
  for (auto& [name, value] : options.with_prefix("kafka."))
    settings.emplace_back("kafka." + name, std::move(value));
}

std::string Connection::extension() const {
  return connector == "file" ? format_extension(settings[0].second) : "";
}

Source::Source(InfoPtr object, PlanContext& context, OptionReader& options)
    : IntakeTarget{std::move(object)},
      connection(read_connection(*info, options)),
      completion(plan_defaults(context, *info, given_ordinals(*info, {}))),
      recipe(read_recipe(*this, options)) {
  // As on a server, only a finite input can be mended and read again.
  const bool is_finite = !info->is_stream || connection.connector == "file";
  ignores_bad_rows =
      options.choice("on_error", {"stop", "ignore"}).value_or("stop") == "ignore" || !is_finite;
  if (info->is_stream) time.emplace(*info).set_options(read_time_options(options, *info));
  // The retention options are accepted and ignored, since libweir keeps no history.
  options.duration_micros("retention");
  options.byte_size("retention_bytes");
  options.refuse_unknown();
}

std::vector<Decoded> Source::decode(const FilePart& part, const std::vector<bool>& needed) const {
  const std::string origin = part.file.empty() ? "" : fmt::format("file \"{}\"", part.file);
  const std::unique_ptr<Decoder> decoder = recipe.format.decoder(needed);
  std::vector<Decoded> batches;
  try {
    // A JSON head may come after the part, so its lines get numbers that no part has. The count then wraps.
    if (is_json()) decoder->skip_lines(INT64_MAX);
    decoder->feed(part.head);
    while (decoder->next(kBatchRows)) continue;
    if (is_json() || part.lines_before > decoder->lines_read())
      decoder->skip_lines(part.lines_before - decoder->lines_read());
    decoder->feed(part.data);
    decoder->finish();
    while (std::optional<Decoded> decoded = decoder->next(kBatchRows)) {
      batches.push_back(std::move(*decoded));
      if (origin.empty()) continue;
      batches.back().origins = {origin};
      for (BadRow& bad : batches.back().bad_rows) name_origin(bad.error, origin);
    }
  } catch (SqlError& error) {
    if (!origin.empty()) name_origin(error, origin);
    throw;
  }
  return batches;
}

Rows Source::good_rows_of(const Screened& screened) const {
  if (ignores_bad_rows || screened.refusals.empty()) return screened.rows;
  SqlError error = screened.refusals[0].error;
  if (error.hint.empty()) error.hint = "With on_error = 'ignore', bad rows are counted and left out.";
  throw std::move(error);
}

Extent Source::head_of(std::string_view data) const {
  // A JSON decoder holds its rows back until a key names a column, but only for so many lines, and only once
  // it has seen a key that does not.
  constexpr size_t kJsonLinesHeld = 1000;
  std::unique_ptr<Decoder> decoder;
  for (size_t fed = 0, lines = 0;; ++lines) {
    if (lines == 0 || (is_json() && lines % kJsonLinesHeld == 0)) {
      decoder = recipe.format.decoder();
      if (is_json()) decoder->feed("{\"\":0}\n");
    }
    size_t end = data.find_first_of("\r\n", fed);
    if (end == std::string_view::npos || data.substr(end) == "\r") return {};
    end += data.substr(end).starts_with("\r\n") ? 2 : 1;
    decoder->feed(data.substr(fed, end - fed));
    fed = end;
    if (decoder->next(1)) return {fed, count_lines(data.substr(0, fed))};
  }
}

Extent Source::whole_rows_of(std::string_view data) const {
  // A final CR may be the first half of a CRLF.
  if (data.ends_with('\r')) data.remove_suffix(1);
  size_t bytes = data.find_last_of("\r\n") + 1;
  const std::optional<Dialect>& csv = recipe.format.csv();
  if (csv && data.find(csv->syntax.quote) != std::string_view::npos) {
    const std::string padded = std::string(data) + std::string(kPaddingBytes, '\0');
    Scanner scanner(csv->syntax);
    scanner.scan({padded.data(), data.size()});
    bytes = scanner.drop_lines();
  }
  if (bytes == 0 && data.size() > limits::kValueBytes)
    throw without_line(row_too_long(0)).with_hint("It may have a quote that is not closed.");
  return {bytes, count_lines(data.substr(0, bytes))};
}

}  // namespace weir::embedded
