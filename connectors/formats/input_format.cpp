#include "connectors/formats/input_format.h"

#include <algorithm>

#include "connectors/formats/delimited_decoder.h"
#include "connectors/formats/json_decoder.h"
#include "connectors/formats/messages.h"

namespace weir {
namespace {

LineRule read_line_rule(OptionReader& options, std::string_view name) {
  const std::optional<std::string> choice = options.choice(name, {"skip", "read"});
  return !choice ? LineRule::Unsaid : choice == "skip" ? LineRule::Skip : LineRule::Read;
}

}  // namespace

bool is_json_extension(std::string_view extension) {
  return extension == ".json" || extension == ".ndjson" || extension == ".jsonl";
}

InputFormat::InputFormat(OptionReader& options, Framing framing, std::string_view extension,
                         std::vector<InputColumn> columns, TimeZone zone)
    : columns_(std::move(columns)), zone_(std::move(zone)), encoding_(options) {
  if (framing != Framing::File) encoding_.require_plain_line_breaks(options);
  const bool is_file = framing != Framing::Messages;
  const std::string format = options.choice("format", {"csv", "json", "debezium"})
                                 .value_or(!is_file || is_json_extension(extension) ? "json" : "csv");
  rules_.is_json = format != "csv";
  rules_.is_endless = framing != Framing::File;
  if (format == "debezium") {
    if (std::ranges::none_of(columns_, &InputColumn::is_key)) {
      throw SqlError(sqlstate::kInvalidTableDefinition,
                     "format 'debezium' needs a table whose primary key is in the events")
          .with_hint(
              "Use CREATE TABLE with the key of the table that it follows, or format = 'json' to read "
              "the events themselves.");
    }
    debezium_ = DebeziumRules::from_options(options, columns_);
    return;
  }
  rules_.timestamp_format = TimeFormat::from_option(options, "timestamp_format");
  rules_.date_format = TimeFormat::from_option(options, "date_format");
  if (rules_.is_json) return;
  rules_.decimal_comma = options.choice("decimal_separator", {".", ","}) == ",";
  csv_ = read_dialect(options, true, extension == ".tsv" ? '\t' : ',', Origin::File);
  if (options.boolean("header").value_or(is_file)) csv_->header = Header::ByName;
  if (!is_file && csv_->header != Header::None)
    throw options.invalid("header", "A message has no header: its fields match the columns by position.");
  csv_->skip_rows = is_file ? options.integer("skip_rows", 0).value_or(0) : 0;
  csv_->ignores_extra_fields = framing != Framing::File && csv_->header == Header::None;
  csv_->empty_rows = read_line_rule(options, "empty_rows");
  if (is_file) csv_->repeated_header = read_line_rule(options, "repeated_header");
  rules_.null = csv_->null;
  csv_->values = rules_;
}

std::unique_ptr<Decoder> InputFormat::decoder(const std::vector<bool>& needed) const {
  if (debezium_) return encoding_.wrap(message_lines_decoder(*this));
  std::vector<InputColumn> columns = columns_;
  for (size_t i = 0; i < needed.size(); ++i) columns[i].needed = needed[i];
  return encoding_.wrap(csv_ ? delimited_decoder(*csv_, columns, zone_)
                             : json_decoder(rules_, columns, zone_));
}

std::unique_ptr<Decoder> InputFormat::object_decoder() const { return json_decoder(rules_, columns_, zone_); }

}  // namespace weir
