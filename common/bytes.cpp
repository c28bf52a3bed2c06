#include "common/bytes.h"

namespace weir {

void ByteWriter::put_string(std::string_view text) {
  put<uint64_t>(text.size());
  bytes_.append(text);
}

void ByteWriter::put_rows(const Rows& rows) {
  put<uint64_t>(rows.count);
  put<uint64_t>(rows.columns.size());
  for (const ColumnPtr& column : rows.columns) {
    const Type type = column->type();
    put(type.id);
    put(type.length);
    put(type.scale);
    dispatch(type.layout(), [&]<class T>() {
      for (size_t row = 0; row < rows.count; ++row) {
        put(column->is_null(row));
        if (column->is_null(row)) continue;
        if constexpr (std::is_same_v<T, Text>) {
          put_string(column->values<Text>()[row].view());
        } else {
          put(column->values<T>()[row]);
        }
      }
    });
  }
}

Rows ByteReader::get_rows() {
  Rows rows{.count = get<uint64_t>()};
  for (auto remaining = get<uint64_t>(); remaining > 0; --remaining) {
    const Type type{get<TypeId>(), get<int32_t>(), get<int16_t>()};
    Column column(type, rows.count);
    dispatch(type.layout(), [&]<class T>() {
      for (size_t row = 0; row < rows.count; ++row) {
        if (get<bool>()) {
          column.set_null(row);
        } else if constexpr (std::is_same_v<T, Text>) {
          column.values<Text>()[row] = column.copy_text(get_string());
        } else {
          column.values<T>()[row] = get<T>();
        }
      }
    });
    rows.columns.push_back(share(std::move(column)));
  }
  return rows;
}

std::string_view ByteReader::take(size_t size) {
  if (size > rest_.size()) throw SqlError(sqlstate::kIoError, "saved state ends too early");
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

}  // namespace weir
