#include "server/pgwire/message_writer.h"

#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "connectors/formats/pg_binary.h"
#include "server/pgwire/message.h"

#include "server/base/protocol_handler.h"

namespace weir::pgwire {
namespace {

constexpr size_t kErrorFieldBytes = 16 * limits::kKiB;
constexpr int32_t kProtocolVersion = 3 << 16;

int16_t format_of(std::span<const int16_t> formats, size_t column) {
  return column < formats.size() ? formats[column] : kTextFormat;
}

std::string_view name_of(Severity severity, sqlstate::Code code) {
  if (severity == Severity::Notice) return code == sqlstate::kNotice ? "NOTICE" : "WARNING";
  return severity == Severity::Error ? "ERROR" : "FATAL";
}

}  // namespace

void MessageWriter::take(std::string& buffer) {
  buffer.clear();
  if (buffer.capacity() > 4 * kFullBytes) buffer.shrink_to_fit();
  bytes_.swap(buffer);
}

void MessageWriter::answer_encryption_request(bool agrees) { bytes_.push_back(agrees ? 'S' : 'N'); }

void MessageWriter::negotiate_version(const std::vector<std::string>& unknown_options) {
  put_message(bytes_, 'v', [&] {
    put_integer(bytes_, kProtocolVersion);
    put_integer(bytes_, static_cast<int32_t>(unknown_options.size()));
    for (const std::string& option : unknown_options) put_text(bytes_, option);
  });
}

void MessageWriter::authenticate(AuthenticationCode code, std::string_view data) {
  put_message(bytes_, 'R', [&] {
    put_integer(bytes_, static_cast<int32_t>(code));
    bytes_.append(data);
  });
}

void MessageWriter::accept(CancelKey key) {
  authenticate(AuthenticationCode::Accepted, "");
  put_message(bytes_, 'K', [&] {
    put_integer(bytes_, key.id);
    put_integer(bytes_, key.secret);
  });
}

void MessageWriter::setting(std::string_view name, std::string_view value) {
  put_message(bytes_, 'S', [&] {
    put_text(bytes_, name);
    put_text(bytes_, value);
  });
}

void MessageWriter::ready(TransactionStatus status) {
  put_message(bytes_, 'Z', [&] { bytes_.push_back(static_cast<char>(status)); });
}

void MessageWriter::empty_message(EmptyMessage type) {
  put_message(bytes_, static_cast<char>(type), [] {});
}

void MessageWriter::report(Severity severity, const SqlError& error, std::string_view sql) {
  const auto put_field = [&](char field, std::string_view text) {
    if (text.empty()) return;
    bytes_.push_back(field);
    put_text(bytes_, printable(text, kErrorFieldBytes));
  };
  put_message(bytes_, severity == Severity::Notice ? 'N' : 'E', [&] {
    put_field('S', name_of(severity, error.code));
    put_field('V', name_of(severity, error.code));
    put_field('C', error.code);
    put_field('M', error.message);
    put_field('D', error.detail);
    put_field('H', error.hint);
    put_field('W', error.context);
    if (const std::optional<size_t> position = position_of(error, sql))
      put_field('P', std::to_string(*position));
    bytes_.push_back('\0');
  });
}

void MessageWriter::complete(std::string_view tag) {
  if (tag.empty()) {
    empty_message(EmptyMessage::EmptyQuery);
  } else {
    put_message(bytes_, 'C', [&] { put_text(bytes_, tag); });
  }
}

void MessageWriter::describe_parameters(std::span<const Oid> types) {
  put_message(bytes_, 't', [&] {
    put_integer(bytes_, static_cast<uint16_t>(types.size()));
    for (const Oid type : types) put_integer(bytes_, type);
  });
}

void MessageWriter::describe_rows(const std::optional<Schema>& columns, std::span<const int16_t> formats) {
  if (!columns) {
    empty_message(EmptyMessage::NoData);
    return;
  }
  put_message(bytes_, 'T', [&] {
    put_integer(bytes_, static_cast<int16_t>(columns->size()));
    for (size_t i = 0; i < columns->size(); ++i) {
      const WireType type = wire_type((*columns)[i].type);
      put_text(bytes_, (*columns)[i].name);
      // The source table and column are left zero, since JDBC would look them up in pg_catalog.
      put_integer<Oid>(bytes_, 0);
      put_integer<int16_t>(bytes_, 0);
      put_integer(bytes_, type.oid);
      put_integer(bytes_, type.bytes);
      put_integer(bytes_, type.modifier);
      put_integer(bytes_, format_of(formats, i));
    }
  });
}

void MessageWriter::row(const Rows& rows, size_t row, std::span<const int16_t> formats,
                        const TimeZone& zone) {
  put_message(bytes_, 'D', [&] {
    put_integer(bytes_, static_cast<int16_t>(rows.columns.size()));
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      const Column& column = *rows.columns[i];
      put_integer<int32_t>(bytes_, -1);
      if (column.is_null(row)) continue;
      const size_t start = bytes_.size();
      if (format_of(formats, i) == kBinaryFormat) {
        encode_binary(column, row, bytes_);
      } else {
        format_into(column, row, zone, bytes_);
      }
      patch_length(bytes_, start - sizeof(int32_t), bytes_.size() - start);
    }
  });
}

void MessageWriter::start_copy(const event::CopyStart& copy) {
  const int16_t format = copy.binary ? kBinaryFormat : kTextFormat;
  put_message(bytes_, copy.from_client ? 'G' : 'H', [&] {
    put_integer(bytes_, static_cast<int8_t>(format));
    put_integer(bytes_, static_cast<int16_t>(copy.columns));
    for (size_t i = 0; i < copy.columns; ++i) put_integer(bytes_, format);
  });
}

void MessageWriter::copy_data(std::string_view bytes) {
  put_message(bytes_, 'd', [&] { bytes_.append(bytes); });
}

}  // namespace weir::pgwire
