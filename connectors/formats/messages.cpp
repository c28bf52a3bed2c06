#include "connectors/formats/messages.h"

#include <algorithm>
#include <utility>

#include "common/strings.h"
#include "common/types/json_object.h"
#include "connectors/formats/json_decoder.h"
#include "connectors/formats/line_decoder.h"

namespace weir {
namespace {

constexpr size_t kMostRows = 1 << 16;

bool is_line_break(char c) { return c == '\n' || c == '\r'; }

std::string_view without_final_breaks(std::string_view text) {
  while (!text.empty() && is_line_break(text.back())) text.remove_suffix(1);
  return text;
}

size_t rows_good_and_bad(const std::vector<Decoded>& parts) {
  size_t count = 0;
  for (const Decoded& part : parts) count += part.rows.count + part.bad_rows.size();
  return count;
}

// CSV has a quote only at the start of a field.
bool starts_json_object(std::string_view text) {
  text = trim_space(text);
  return text.starts_with('{') && trim_space(text.substr(1)).starts_with('"');
}

bool is_empty_object(std::string_view text) {
  text = trim_space(text);
  return text.starts_with('{') && trim_space(text.substr(1)) == "}";
}

class MessageLinesDecoder final : public LineDecoder {
 public:
  explicit MessageLinesDecoder(InputFormat format) : LineDecoder({}, 0), decoder_(std::move(format), false) {}

  std::optional<Decoded> next(size_t max_rows) override {
    while (true) {
      const std::vector<Record>& records = next_records(max_rows);
      if (records.empty()) return std::nullopt;
      std::vector<Message> messages;
      for (const Record& record : records) {
        if (!trim_space(record.raw).empty()) messages.push_back({.value = record.raw, .number = record.line});
      }
      Decoded decoded = decoder_.decode(messages);
      for (uint64_t& line : decoded.lines) line = messages[line].number;
      if (!decoded.is_empty()) return decoded;
    }
  }

 private:
  MessageDecoder decoder_;
};

}  // namespace

MessageDecoder::MessageDecoder(InputFormat format, bool takes_tombstones, CsvKeys::Order key_order)
    : format_(std::move(format)), takes_tombstones_(takes_tombstones) {
  if (format_.debezium()) debezium_.emplace(*format_.debezium(), format_.columns(), format_.zone());
  if (!format_.debezium() && !format_.csv()) envelopes_.emplace(format_);
  if (format_.csv() && !key_order.empty())
    csv_keys_.emplace(*format_.csv(), format_.columns().size(), std::move(key_order));
}

Decoded MessageDecoder::decode(std::span<const Message> messages) {
  pieces_.clear();
  made_.clear();
  for (uint32_t index = 0; index < messages.size(); ++index) {
    try {
      split(messages[index], index);
    } catch (SqlError& error) {
      if (error.code == sqlstate::kInvalidTableDefinition) {
        throw on_line(std::move(error), messages[index].number, messages[index].number_word);
      }
      errors_.push_back({index, std::move(error)});
    }
  }
  if (debezium_) parts_.push_back(debezium_->take());
  for (std::span<const Piece> rest = pieces_; !rest.empty();) {
    const auto differs = [&](const Piece& piece) { return piece.is_own_format != rest[0].is_own_format; };
    const size_t count = std::ranges::find_if(rest, differs) - rest.begin();
    decode_run(rest.first(count));
    rest = rest.subspan(count);
  }
  if (parts_.empty()) {
    std::vector<Type> types;
    for (const InputColumn& column : format_.columns()) types.push_back(column.type);
    parts_.push_back({.rows = Rows::empty(types)});
  }

  Decoded decoded = concatenate(std::exchange(parts_, {}));
  std::ranges::stable_sort(errors_, {}, &RowError::row);
  for (auto& [index, error] : std::exchange(errors_, {})) {
    const Message& message = messages[index];
    const size_t rows_before = std::ranges::lower_bound(decoded.lines, index) - decoded.lines.begin();
    const std::string_view raw = message.value.data() ? message.value : message.key;
    decoded.bad_rows.push_back({on_line(std::move(error), message.number, message.number_word),
                                std::string(raw.substr(0, limits::kRejectedRawBytes)), rows_before});
  }
  return decoded;
}

void MessageDecoder::split(const Message& message, uint32_t index) {
  const DebeziumReader::Event event{message.value, message.key, index, message.is_partitioned,
                                    message.has_old_key};
  if (message.refusal) throw SqlError(*message.refusal);
  if (message.value.size() >= limits::kValueBytes) throw without_line(row_too_long(0));
  if (!message.value.data()) {
    debezium_&& takes_tombstones_ ? debezium_->add_tombstone(event) : add_tombstone(message, index);
  } else {
    debezium_ ? debezium_->add_event(event) : add_value(message, index);
  }
}

void MessageDecoder::add_value(const Message& message, uint32_t index) {
  // In CSV with one column, that is how a NULL is written.
  const bool may_be_blank =
      format_.csv() &&
      (format_.columns().size() == 1 || (format_.columns().size() > 1 && format_.columns()[1].if_absent));
  if (!may_be_blank && !message.value.starts_with('{') && trim_space(message.value).empty())
    throw SqlError(sqlstate::kInvalidText, "the message is blank");
  const bool needs_key = envelopes_ && !format_.columns().empty();
  if (std::optional<std::string> payload =
          envelopes_ ? envelopes_->payload_of(message.value) : std::nullopt) {
    if (*payload == "null") return add_tombstone(message, index);
    if (needs_key && is_empty_object(*payload)) throw no_key_names_a_column();
    return pieces_.push_back({made_.emplace_back(std::move(*payload)), index, TableEdit::Put, false});
  }
  if (needs_key && is_empty_object(message.value)) throw no_key_names_a_column();
  if (csv_keys_) csv_keys_->learn(message.key, message.value);
  pieces_.push_back({without_final_breaks(message.value), index, TableEdit::Put, true});
}

void MessageDecoder::add_tombstone(const Message& message, uint32_t index) {
  if (!takes_tombstones_) {
    throw SqlError(sqlstate::kInvalidText, "the message is a tombstone, which has no value")
        .with_hint("A table with a primary key takes it as a delete.");
  }
  const bool is_csv = csv_keys_ && message.key.data() && !starts_json_object(message.key);
  const std::optional<std::string> payload = envelopes_ ? envelopes_->payload_of(message.key) : std::nullopt;
  std::string row =
      is_csv ? csv_keys_->row_with_key(message.key) : key_as_object(payload ? *payload : message.key);
  pieces_.push_back({made_.emplace_back(std::move(row)), index, TableEdit::Delete, is_csv});
}

std::string MessageDecoder::key_as_object(std::string_view key) const {
  std::vector<InputColumn> columns = format_.columns();
  std::erase_if(columns, [](const InputColumn& column) { return !column.is_key; });
  if (columns.empty()) return "{}";
  if (trim_space(key).starts_with('{')) return std::string(key);
  if (columns.size() > 1 || !key.data())
    throw SqlError(sqlstate::kInvalidText, "the tombstone's key is not a JSON object with the primary key");
  return JsonObject()
      .add(columns[0].name, key.starts_with('"') ? std::string(key) : json_string(key))
      .finish();
}

// Nearly always each piece is one line and one row. Halving finds those that are not.
void MessageDecoder::decode_run(std::span<const Piece> run) {
  const bool is_csv = format_.csv() && run[0].is_own_format;
  const auto has_breaks = [](const Piece& piece) { return std::ranges::any_of(piece.text, is_line_break); };
  try {
    if (run.size() == 1 || !is_csv || std::ranges::none_of(run, has_breaks)) {
      std::vector<Decoded> parts = decode_lines(run, is_csv);
      if (parts.empty()) throw SqlError(sqlstate::kInvalidText, "the message holds no row");
      if (run.size() == 1 || rows_good_and_bad(parts) == run.size()) {
        size_t taken = 0;
        for (Decoded& part : parts) keep(std::move(part), run, taken);
        return;
      }
    }
  } catch (SqlError& error) {
    if (run.size() == 1) return errors_.push_back({run[0].message, without_line(std::move(error))});
  }
  decode_run(run.first(run.size() / 2));
  decode_run(run.subspan(run.size() / 2));
}

std::vector<Decoded> MessageDecoder::decode_lines(std::span<const Piece> run, bool is_csv) const {
  size_t size = 0;
  for (const Piece& piece : run) size += piece.text.size() + 1;
  std::string text;
  text.reserve(size);
  for (const Piece& piece : run) text.append(piece.text) += '\n';
  if (!is_csv) {
    // To JSON a tab is the same as a line break: space between values, and a mistake inside a string.
    for (char& c : text) c = is_line_break(c) ? '\t' : c;
    size_t end = 0;
    for (const Piece& piece : run) text[(end += piece.text.size() + 1) - 1] = '\n';
  }
  const std::unique_ptr<Decoder> decoder =
      run[0].is_own_format ? format_.decoder() : format_.object_decoder();
  decoder->feed(text);
  decoder->finish();
  std::vector<Decoded> parts;
  while (std::optional<Decoded> part = decoder->next(kMostRows)) parts.push_back(std::move(*part));
  return parts;
}

void MessageDecoder::keep(Decoded part, std::span<const Piece> run, size_t& taken) {
  const auto next_piece = [&]() -> const Piece& { return run[std::min(taken++, run.size() - 1)]; };
  auto bad = part.bad_rows.begin();
  for (size_t row = 0;; ++row) {
    for (; bad != part.bad_rows.end() && bad->rows_before == row; ++bad)
      errors_.push_back({next_piece().message, without_line(std::move(bad->error))});
    if (row == part.rows.count) break;
    const Piece& piece = next_piece();
    part.lines[row] = piece.message;
    if (takes_tombstones_) part.edits.emplace_back(piece.edit);
  }
  part.bad_rows.clear();
  // Else each small part would keep a block of its own alive.
  if (run.size() < pieces_.size()) part.rows = part.rows.detached();
  parts_.push_back(std::move(part));
}

std::unique_ptr<Decoder> message_lines_decoder(InputFormat format) {
  return std::make_unique<MessageLinesDecoder>(std::move(format));
}

}  // namespace weir
