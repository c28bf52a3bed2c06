#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/columns/rows.h"
#include "common/options/options.h"
#include "common/time/time_zone.h"

namespace weir {

// A column of the input.
struct InputColumn {
  std::string name;
  Type type;
  bool needed = true;        // if not, it is never converted, and is left out of the decoded rows
  bool not_null = false;     // if so, and it is needed, a NULL makes a bad row
  std::string metadata;      // the part of a message, other than its value, that it comes from
  bool is_key = false;       // a table's primary key needs it
  bool is_required = false;  // its object has no row without it
  // The value where the input lacks this column, if it may. That is so for one that ALTER has added.
  std::optional<Value> if_absent;
  // Where fields go by place: how many that belong to dropped columns come just before it, and after the
  // last.
  uint32_t dropped_before = 0;
  uint32_t dropped_after = 0;
};

struct BadRow {
  SqlError error;          // its message names the line and the column
  std::string raw;         // as it came, cut at limits::kRejectedRawBytes
  size_t rows_before = 0;  // how many of the good rows decoded with it came first
};

// What a row of a change feed does to its table.
struct TableEdit {
  enum Kind : uint8_t {
    Put,     // in place of any row with its key
    Delete,  // it has only its key
    Clear,   // it has no values
  };

  TableEdit(Kind edit_kind) : kind(edit_kind) {}

  Kind kind;
  bool needs_row = false;  // it is a bad row if the table has none with its key
  // A Put that has the same `change` as an earlier Delete gives that row a new key. Empty if it is unknown.
  std::string change;
  // The names of the columns whose NULL stands for the value in the row that it replaces, or may do so.
  std::vector<std::string> unchanged;
  std::vector<std::string> null_or_unchanged;
};

struct Decoded {
  bool is_empty() const { return rows.count == 0 && bad_rows.empty(); }
  // Where a good row came from, as a message says it: `file "a.csv", line 3`.
  std::string place_of(size_t row) const;

  Rows rows;                    // the needed columns of the good rows
  std::vector<uint64_t> lines;  // where each good row starts, counted from 1
  std::vector<BadRow> bad_rows;
  std::vector<TableEdit> edits;  // for each good row, if they are a change feed's
  // The files or partitions that gave the rows, as messages name them; none for a client's data.
  std::vector<std::string> origins;
  std::vector<size_t> origin_of_row;    // for each good row, if there are several
  std::string_view line_word = "line";  // what `lines` count
};

// `parts` is not empty. Their origins are left out.
Decoded concatenate(std::vector<Decoded> parts);

// Turns bytes, cut anywhere, into rows.
class Decoder {
 public:
  virtual ~Decoder() = default;

  virtual void feed(std::string_view bytes) = 0;
  // No more bytes will come.
  virtual void finish() = 0;
  // Up to `max_rows` rows, good and bad; nothing if the bytes so far hold no further whole row.
  // Throws for a fault that it cannot read past, such as a wrong header, once the rows before it are out.
  virtual std::optional<Decoded> next(size_t max_rows) = 0;

  // Feeding without a copy: write to the start of space(), which is never empty, and say how much.
  virtual std::span<char> space() = 0;
  virtual void filled(size_t bytes) = 0;
  // What the user should know, once all the rows are out.
  virtual std::vector<Notice> notices() const { return {}; }

  // A decoder for a later part of the same input, which starts with a row. Null if there can be none yet.
  virtual std::unique_ptr<Decoder> fork() const { return nullptr; }
  // Once `next` has given nothing: how many lines the bytes so far are, unless they end inside a row.
  virtual std::optional<uint64_t> whole_lines() const { return std::nullopt; }
  // Likewise: how many lines come before the row that the bytes end in.
  virtual uint64_t lines_read() const { return 0; }
  // A fork has decoded the lines that come next.
  virtual void skip_lines(uint64_t /*count*/) {}
};

// Turns rows into bytes, a row at a time because COPY sends a message for each. All append to `out`.
class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual void header(std::string& out) = 0;
  virtual void row(const Rows& rows, size_t index, std::string& out) = 0;
  virtual void trailer(std::string& out) = 0;
};

// CSV, or PostgreSQL's text or binary COPY format, with its options.
class Format {
 public:
  virtual ~Format() = default;

  virtual bool is_binary() const = 0;
  virtual std::unique_ptr<Decoder> decoder(std::vector<InputColumn> columns, TimeZone zone) const = 0;
  virtual std::unique_ptr<Encoder> encoder(Schema schema, TimeZone zone) const = 0;
};

// What a sink writes unless its options say otherwise.
struct OutputDefaults {
  bool is_json = false;
  char delimiter = ',';
  bool may_have_header = true;
};

// Takes a sink's options for the format.
using EncoderMaker = std::function<std::unique_ptr<Encoder>(Schema schema)>;
EncoderMaker output_format(OptionReader& options, const TimeZone& zone, OutputDefaults defaults = {});

// Takes COPY's options for the format, with PostgreSQL's defaults. Columns are matched by position.
std::unique_ptr<Format> copy_format(OptionReader& options);

}  // namespace weir
