#include "common/encoding/bytes.h"

#include <algorithm>

#include "common/encoding/packing.h"

namespace weir {

void ByteWriter::put_string(std::string_view text) {
  put<uint64_t>(text.size());
  put_bytes(text);
}

void ByteWriter::put_type(Type type) {
  put(type.id);
  put(type.length);
  put(type.scale);
}

void ByteWriter::put_rows(const Rows& rows) {
  put<uint64_t>(rows.count);
  put<uint64_t>(rows.columns.size());
  for (const ColumnPtr& column : rows.columns) pack_column(*column, rows.count, *this);
}

void ByteWriter::drain_with(std::string_view bytes) {
  while (bytes_.size() + bytes.size() > kDrainBytes) {
    const size_t room = kDrainBytes - bytes_.size();
    drain_(bytes_.append(bytes.substr(0, room)));
    bytes_.clear();
    bytes.remove_prefix(room);
  }
  bytes_.append(bytes);
}

std::string_view ByteReader::get_bytes(size_t size) {
  if (size > rest_.size()) {
    require(size <= most_bytes_);
    joined_.resize(size);
    get_into(joined_.data(), size);
    return joined_;
  }
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

void ByteReader::get_into(void* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    require(!at_end());
    const size_t count = rest_.copy(static_cast<char*>(bytes) + done, size - done);
    rest_.remove_prefix(count);
    done += count;
  }
}

size_t ByteReader::get_count(size_t per_byte) {
  const auto count = get<uint64_t>();
  require(count / per_byte <= most_bytes_);
  return count;
}

Type ByteReader::get_type() {
  const Type type{get<TypeId>(), get<int32_t>(), get<int16_t>()};
  require(type.exists());
  return type;
}

Rows ByteReader::get_rows() {
  Rows rows{.count = get<uint64_t>()};
  require(rows.count < kNoRow);
  for (size_t left = get_count(); left > 0; --left)
    rows.columns.push_back(share(unpack_column(rows.count, *this)));
  return rows;
}

bool ByteReader::at_end() {
  if (rest_.empty() && refill_) rest_ = refill_();
  return rest_.empty();
}

void ByteReader::require(bool is_plausible) const {
  if (!is_plausible) throw SqlError(sqlstate::kDataCorrupted, "what is stored there makes no sense");
}

}  // namespace weir
