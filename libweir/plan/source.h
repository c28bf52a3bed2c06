#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/message_rows.h"
#include "engine/intake/intake.h"

namespace weir::embedded {

// Where a stream's rows come from, or a result's go. The library only describes it; the program connects.
struct Connection {
  // Reads the option `connector`, which must be absent or one of `offered`, and the options that give its
  // address.
  Connection(OptionReader& options, const std::vector<std::string>& offered);

  // The extension that implies a file's format, or "" for another connector.
  std::string extension() const;

  std::string connector;
  std::vector<std::pair<std::string, std::string>> settings;
};

// Some whole rows of a file.
struct FilePart {
  std::string_view file;
  std::string_view head;
  uint64_t lines_before = 0;
  std::string_view data;
};

struct Extent {
  size_t bytes = 0;
  uint64_t lines = 0;
};

// A stream or table of a script, and how its bytes are read.
struct Source : IntakeTarget {
  // Reads all the options of the object's CREATE, and refuses unknown ones.
  Source(InfoPtr object, PlanContext& context, OptionReader& options);

  bool has_messages() const { return connection.connector == "kafka"; }
  bool is_json() const { return !recipe.format.csv(); }
  // Decodes the columns that are marked in `needed`. A part with no rows gives no batch.
  std::vector<Decoded> decode(const FilePart& part, const std::vector<bool>& needed) const;
  // Throws for the first bad row, unless the source `ignores_bad_rows`.
  Rows good_rows_of(const Screened& screened) const;
  // The start of `data` through the row that settles how a file's others are read: its first, or in JSON the
  // first that names a column. Empty if there is no such whole row.
  Extent head_of(std::string_view data) const;
  Extent whole_rows_of(std::string_view data) const;

  Connection connection;
  RowExpressions completion;
  RowRecipe recipe;
  bool ignores_bad_rows;
  std::vector<Option> written_options;
  std::vector<Rows> contents;  // of a table
};

}  // namespace weir::embedded
