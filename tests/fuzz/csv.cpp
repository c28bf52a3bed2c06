// The first byte chooses a dialect, and the rest is COPY's input. It must give the same rows whole as in
// pieces.

#include "common/encoding/text_form.h"
#include "connectors/formats/format.h"
#include "tests/fuzz/target.h"

namespace weir::fuzz {
namespace {

std::string decode(const Format& format, std::string_view bytes, size_t piece_bytes) {
  const std::vector<InputColumn> columns = {{"n", TypeId::BigInt},      {"word", TypeId::Text},
                                            {"ts", TypeId::Timestamp},  {"x", TypeId::Double},
                                            {"price", TypeId::Numeric}, {"doc", TypeId::Jsonb}};
  const std::unique_ptr<Decoder> decoder = format.decoder(columns, TimeZone());
  std::string text;
  for (bool has_ended = false; !has_ended; bytes.remove_prefix(std::min(piece_bytes, bytes.size()))) {
    has_ended = bytes.empty();
    has_ended ? decoder->finish() : decoder->feed(bytes.substr(0, piece_bytes));
    while (const std::optional<Decoded> decoded = decoder->next(64)) {
      for (size_t row = 0; row < decoded->rows.count; ++row) {
        for (const ColumnPtr& column : decoded->rows.columns)
          text += (column->is_null(row) ? "NULL" : format_value(column->get(row), TimeZone())) + "|";
      }
    }
  }
  return text;
}

}  // namespace

void try_input(std::string_view bytes) {
  const std::vector<std::vector<Option>> dialects = {
      {{"format", "csv"}},
      {{"format", "csv"}, {"header", "true"}},
      {{"format", "csv"}, {"delimiter", ";"}, {"null", "NA"}, {"escape", "\\"}},
      {{"format", "text"}},
      {{"format", "binary"}},
  };
  if (bytes.empty()) return;
  OptionReader options(dialects[static_cast<uint8_t>(bytes[0]) % dialects.size()]);
  const std::unique_ptr<Format> format = copy_format(options);
  bytes.remove_prefix(1);
  if (decode(*format, bytes, SIZE_MAX) != decode(*format, bytes, 7))
    fail("the rows depend on how the input is cut");
}

}  // namespace weir::fuzz
