#pragma once

#include <deque>

#include "connectors/formats/connect_envelopes.h"
#include "connectors/formats/csv_keys.h"
#include "connectors/formats/debezium.h"
#include "connectors/formats/input_format.h"

namespace weir {

struct Message {
  std::string_view value;  // a tombstone has no data()
  std::string_view key;    // likewise if there is none
  uint64_t number = 0;     // its line or offset
  std::string_view number_word = "line";
  const SqlError* refusal = nullptr;  // if it is known to be bad
  bool is_partitioned = false;        // its log has several partitions
  bool has_old_key = false;           // see DebeziumReader::Event
};

// Decodes messages, a batch at a time. Nothing in one can affect how another is read.
//
// For a table that has a key, a tombstone deletes the row with the message's key.
class MessageDecoder {
 public:
  MessageDecoder(InputFormat format, bool takes_tombstones, CsvKeys::Order key_order = {});

  // The result's `lines` are indexes of messages. Throws 42P16 if the table cannot follow a change feed.
  Decoded decode(std::span<const Message> messages);
  CsvKeys::Order key_order() const { return csv_keys_ ? csv_keys_->order() : CsvKeys::Order(); }

 private:
  // The text of a row.
  struct Piece {
    std::string_view text;
    uint32_t message;
    TableEdit::Kind edit;
    bool is_own_format;  // else it is JSON in UTF-8, whatever the format is
  };

  void split(const Message& message, uint32_t index);
  void add_value(const Message& message, uint32_t index);
  void add_tombstone(const Message& message, uint32_t index);
  std::string key_as_object(std::string_view key) const;
  void decode_run(std::span<const Piece> run);
  std::vector<Decoded> decode_lines(std::span<const Piece> run, bool is_csv) const;
  void keep(Decoded part, std::span<const Piece> run, size_t& taken);

  InputFormat format_;
  bool takes_tombstones_;
  std::optional<DebeziumReader> debezium_;
  std::optional<ConnectEnvelopes> envelopes_;  // for JSON
  std::optional<CsvKeys> csv_keys_;            // for a table in CSV

  // Of the batch in hand.
  std::vector<Piece> pieces_;
  std::deque<std::string> made_;  // the text of pieces that is not in a message
  std::vector<Decoded> parts_;
  RowErrors errors_;  // by message
};

// For a file in which each line is a message.
std::unique_ptr<Decoder> message_lines_decoder(InputFormat format);

}  // namespace weir
