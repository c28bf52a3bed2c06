#include "connectors/message_rows.h"

#include <algorithm>

#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "common/time/datetime.h"
#include "common/types/constrain.h"
#include "connectors/formats/record.h"

namespace weir {
namespace {

void check_metadata(const InputColumn& column) {
  const auto refuse = [&](std::string hint) {
    return SqlError(sqlstate::kInvalidTableDefinition, "column {} of type {} cannot be METADATA FROM {}",
                    quote_name(column.name), column.type.name(), quote_literal(column.metadata))
        .with_hint(std::move(hint));
  };
  const bool is_bigint = column.type.id == TypeId::BigInt;
  if (column.metadata == "timestamp") {
    if (!column.type.is_timestamp() && !is_bigint)
      throw refuse("Make it a TIMESTAMPTZ, or a BIGINT of milliseconds.");
  } else if (column.metadata == "partition" || column.metadata == "offset") {
    if (!column.type.is_integer()) throw refuse("Make it a BIGINT.");
  } else if (column.metadata != "key") {
    throw refuse("A message has a 'key', a 'timestamp', a 'partition' and an 'offset'.");
  }
}

void read_key(std::string_view key, const TimeZone& zone, Column& values, size_t row) {
  if (!key.data()) return values.set_null(row);
  if (values.type().id == TypeId::Bytea) {
    values.values<Text>()[row] = values.copy_text(key);
    return;
  }
  check_text(key);
  parse_from_outside(key, zone, values, row);
}

void read_number(const Envelope& message, std::string_view part, Column& values, size_t row) {
  const int64_t number = part == "offset"      ? message.offset
                         : part == "partition" ? message.partition
                                               : message.timestamp_millis;
  if (number < 0) return values.set_null(row);
  const Type type = values.type();
  values.values<int64_t>()[row] =
      type.is_timestamp() ? checked_timestamp(Int128{number} * 1000) : constrain(number, type);
}

// The key's columns in the primary key's order. Those that a computed key column reads come last.
CsvKeys::Order in_key_order(const std::vector<InputColumn>& columns,
                            const std::vector<std::string>& primary_key) {
  CsvKeys::Order order;
  for (size_t c = 0; c < columns.size(); ++c) {
    if (columns[c].is_key) order.push_back(c);
  }
  std::ranges::stable_sort(order, {},
                           [&](size_t c) { return std::ranges::find(primary_key, columns[c].name); });
  return order;
}

}  // namespace

void refuse_metadata(const std::vector<InputColumn>& columns) {
  for (const InputColumn& column : columns) {
    if (column.metadata.empty()) continue;
    throw SqlError(sqlstate::kInvalidTableDefinition,
                   "column {} is METADATA, which only Kafka's messages have", quote_name(column.name))
        .with_hint("Leave METADATA out, or use connector = 'kafka'.");
  }
}

RowRecipe RowRecipe::from_options(OptionReader& options, const SourceContext& context) {
  std::vector<InputColumn> in_value;
  for (const InputColumn& column : context.columns)
    column.metadata.empty() ? in_value.push_back(column) : check_metadata(column);
  const CsvKeys::Order key_order = in_key_order(in_value, context.primary_key);
  return {context.columns,
          InputFormat(options, InputFormat::Framing::Messages, "", std::move(in_value), context.zone),
          context.zone, !context.primary_key.empty(), key_order};
}

Decoded MessageRows::decode(std::span<const Envelope> messages, size_t partitions) {
  while (origins_.size() < partitions)
    offset_words_.push_back(origins_.emplace_back(fmt::format("partition {}", origins_.size())) + ", offset");
  std::vector<Message> plain;
  plain.reserve(messages.size());
  for (const Envelope& message : messages)
    plain.push_back({message.value, message.key, static_cast<uint64_t>(message.offset),
                     offset_words_[message.partition], nullptr, partitions > 1, message.has_old_key});

  std::deque<SqlError> refusals;
  std::vector<Column> metadata;
  for (const InputColumn& column : recipe_.columns) {
    if (column.metadata.empty()) continue;
    Column& values = metadata.emplace_back(column.type, messages.size());
    const bool is_key = column.metadata == "key";
    for (size_t row = 0; row < messages.size(); ++row) {
      try {
        is_key ? read_key(plain[row].key, recipe_.zone, values, row)
               : read_number(messages[row], column.metadata, values, row);
      } catch (SqlError& error) {
        values.set_null(row);
        plain[row].refusal =
            &refusals.emplace_back(value_error(std::move(error), column, is_key ? plain[row].key : ""));
      }
    }
  }

  Decoded decoded = decoder_.decode(plain);
  const Selection sources(decoded.lines.begin(), decoded.lines.end());
  auto next_metadata = metadata.begin();
  for (size_t c = 0; c < recipe_.columns.size(); ++c) {
    if (recipe_.columns[c].metadata.empty()) continue;
    decoded.rows.columns.insert(decoded.rows.columns.begin() + static_cast<ptrdiff_t>(c),
                                share(gather(*next_metadata++, sources)));
  }
  decoded.origin_of_row.resize(sources.size());
  for (size_t row = 0; row < sources.size(); ++row) {
    decoded.lines[row] = messages[sources[row]].offset;
    decoded.origin_of_row[row] = messages[sources[row]].partition;
  }
  decoded.origins = origins_;
  decoded.line_word = "offset";
  return decoded;
}

}  // namespace weir
