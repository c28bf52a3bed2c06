#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/error.h"
#include "common/rows.h"

namespace weir {

// Writes saved state: plain values in the machine's byte order, and length-prefixed sequences.
class ByteWriter {
 public:
  template <class T>
    requires std::is_trivially_copyable_v<T>
  void put(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  template <class T>
  void put_vector(const std::vector<T>& values) {
    put_string({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }
  void put_string(std::string_view text);
  void put_rows(const Rows& rows);

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Reads what a ByteWriter wrote, in the same order.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
    requires std::is_trivially_copyable_v<T>
  T get() {
    T value;
    std::memcpy(static_cast<void*>(&value), take(sizeof value).data(), sizeof value);
    return value;
  }
  template <class T>
  std::vector<T> get_vector() {
    const std::string_view bytes = get_string();
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!values.empty())
      std::memcpy(static_cast<void*>(values.data()), bytes.data(), values.size() * sizeof(T));
    return values;
  }
  std::string_view get_string() { return take(get<uint64_t>()); }
  Rows get_rows();

  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view take(size_t size);

  std::string_view rest_;
};

}  // namespace weir
