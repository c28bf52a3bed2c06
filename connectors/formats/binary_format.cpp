#include "connectors/formats/binary_format.h"

#include <boost/endian/conversion.hpp>

#include "connectors/formats/buffered_decoder.h"
#include "connectors/formats/pg_binary.h"
#include "connectors/formats/record.h"

namespace weir {
namespace {

constexpr std::string_view kSignature{"PGCOPY\n\xFF\r\n\0", 11};
constexpr size_t kHeaderBytes = kSignature.size() + 2 * sizeof(int32_t);
constexpr int16_t kTrailer = -1;
constexpr int32_t kNullLength = -1;

template <class T>
T get(std::string_view bytes, size_t at) {
  T value = 0;
  std::memcpy(&value, bytes.data() + at, sizeof value);
  return boost::endian::big_to_native(value);
}

template <class T>
void put_big_endian(T value, std::string& out) {
  boost::endian::native_to_big_inplace(value);
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

class BinaryDecoder final : public BufferedDecoder {
 public:
  explicit BinaryDecoder(std::vector<InputColumn> columns) : columns_(std::move(columns)) {}

  std::optional<Decoded> next(size_t max_rows) override {
    std::vector<Record> records;
    try {
      while (records.size() < max_rows && read_header() && read_row(records)) ++line_;
      if (records.empty()) check_end();
    } catch (const SqlError&) {
      // The rows before the fault go first; the next call meets it again.
      if (records.empty()) throw;
    }
    return records.empty() ? std::nullopt : std::optional(decode(records));
  }

 private:
  enum class Stage : uint8_t { Header, Rows, Ended };

  SqlError fault(std::string_view what) const {
    return {sqlstate::kBadCopyFormat, "line {}: {}", line_, what};
  }

  bool read_header() {
    if (stage_ != Stage::Header) return true;
    const std::string_view bytes = unread();
    if (!kSignature.starts_with(bytes.substr(0, kSignature.size()))) {
      throw fault("COPY file signature not recognized");
    }
    if (bytes.size() < kHeaderBytes) return false;
    if (get<uint32_t>(bytes, kSignature.size()) >> 16 != 0) {
      throw fault("unrecognized critical flags in COPY file header");
    }
    const size_t extension = get<uint32_t>(bytes, kSignature.size() + sizeof(int32_t));
    if (extension > limits::kValueBytes) throw fault("invalid COPY file header (wrong length)");
    if (bytes.size() < kHeaderBytes + extension) return false;
    consume(kHeaderBytes + extension);
    stage_ = Stage::Rows;
    return true;
  }

  bool read_row(std::vector<Record>& records) {
    const std::string_view bytes = unread();
    if (stage_ == Stage::Ended || bytes.size() < sizeof(int16_t)) return false;
    const auto count = get<int16_t>(bytes, 0);
    if (count == kTrailer) {
      consume(sizeof count);
      stage_ = Stage::Ended;
      return false;
    }
    if (static_cast<size_t>(count) != columns_.size()) {
      throw fault(fmt::format("row field count is {}, expected {}", count, columns_.size()));
    }
    if (!measure_row(bytes)) return false;
    records.push_back({.raw = bytes.substr(0, measured_bytes_), .line = line_});
    consume(measured_bytes_);
    measured_fields_ = 0;
    measured_bytes_ = sizeof count;
    return true;
  }

  // Goes on from where the bytes last ran out, and says whether the row is whole.
  bool measure_row(std::string_view bytes) {
    for (; measured_fields_ < columns_.size(); ++measured_fields_) {
      if (bytes.size() < measured_bytes_ + sizeof(int32_t)) return false;
      const auto length = get<int32_t>(bytes, measured_bytes_);
      if (length < kNullLength) throw fault("invalid field size");
      const size_t end = measured_bytes_ + sizeof length + std::max(length, 0);
      if (end > limits::kValueBytes) throw row_too_long(line_);
      measured_bytes_ = end;
    }
    return bytes.size() >= measured_bytes_;
  }

  void check_end() const {
    if (stage_ == Stage::Ended && !unread().empty()) throw fault("received copy data after EOF marker");
    if (finished() && (stage_ == Stage::Header || !unread().empty()))
      throw fault("unexpected EOF in COPY data");
  }

  Decoded decode(std::span<const Record> records) const {
    std::vector<size_t> offsets(records.size(), sizeof(int16_t));
    std::vector<ColumnPtr> columns;
    RowErrors errors;
    for (const InputColumn& column : columns_) {
      Column values(column.type, column.needed ? records.size() : 0);
      for (RowIndex row = 0; row < records.size(); ++row) {
        const auto length = get<int32_t>(records[row].raw, offsets[row]);
        const std::string_view field =
            records[row].raw.substr(offsets[row] + sizeof length, std::max(length, 0));
        offsets[row] += sizeof length + field.size();
        if (!column.needed) continue;
        try {
          length == kNullLength ? values.set_null(row) : decode_binary_into(field, values, row);
        } catch (const SqlError& error) {
          values.set_null(row);
          errors.push_back({row, value_error(error, column, "")});
        }
      }
      refuse_nulls(values, column, errors);
      if (column.needed) columns.push_back(share(std::move(values)));
    }
    return assemble(records, std::move(columns), std::move(errors));
  }

  std::vector<InputColumn> columns_;
  Stage stage_ = Stage::Header;
  uint64_t line_ = 1;
  size_t measured_fields_ = 0;
  size_t measured_bytes_ = sizeof(int16_t);
};

class BinaryEncoder final : public Encoder {
 public:
  void header(std::string& out) override {
    out.append(kSignature).append(kHeaderBytes - kSignature.size(), '\0');
  }

  void row(const Rows& rows, size_t index, std::string& out) override {
    put_big_endian(static_cast<int16_t>(rows.columns.size()), out);
    for (const ColumnPtr& column : rows.columns) {
      value_.clear();
      if (!column->is_null(index)) encode_binary(*column, index, value_);
      put_big_endian(column->is_null(index) ? kNullLength : static_cast<int32_t>(value_.size()), out);
      out += value_;
    }
  }

  void trailer(std::string& out) override { put_big_endian(kTrailer, out); }

 private:
  std::string value_;
};

class BinaryFormat final : public Format {
 public:
  bool is_binary() const override { return true; }
  std::unique_ptr<Decoder> decoder(std::vector<InputColumn> columns, TimeZone) const override {
    return std::make_unique<BinaryDecoder>(std::move(columns));
  }
  std::unique_ptr<Encoder> encoder(Schema, TimeZone) const override {
    return std::make_unique<BinaryEncoder>();
  }
};

}  // namespace

std::unique_ptr<Format> binary_format() { return std::make_unique<BinaryFormat>(); }

}  // namespace weir
