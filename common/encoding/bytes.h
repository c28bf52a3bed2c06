#pragma once

#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/columns/rows.h"
#include "common/error.h"

namespace weir {

// Writes what is stored: plain values, little-endian, and sequences after their lengths.
class ByteWriter {
 public:
  using Drain = std::function<void(std::string_view bytes)>;

  ByteWriter() = default;
  // A streaming writer, which passes its bytes to `drain` in chunks, and so holds few however much is
  // written.
  explicit ByteWriter(Drain drain) : drain_(std::move(drain)) {}

  template <class T>
    requires std::is_trivially_copyable_v<T>
  void put(const T& value) {
    put_bytes({reinterpret_cast<const char*>(&value), sizeof value});
  }
  template <class T>
  void put_vector(const std::vector<T>& values) {
    put_string({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }
  void put_string(std::string_view text);
  void put_type(Type type);
  void put_rows(const Rows& rows);

  // Writes raw bytes, with no length before them.
  void put_bytes(std::string_view bytes) {
    if (bytes_.size() + bytes.size() > kDrainBytes && drain_) return drain_with(bytes);
    bytes_.append(bytes);
  }

  // The bytes that have not been drained.
  const std::string& bytes() const { return bytes_; }

 private:
  static constexpr size_t kDrainBytes = size_t{256} << 10;

  void drain_with(std::string_view bytes);

  Drain drain_;
  std::string bytes_;
};

// Reads what a ByteWriter wrote, in the same order. Throws XX001 for bytes that no writer could have made.
class ByteReader {
 public:
  // Gives the next bytes, which last until it is called again; none at the end.
  using Refill = std::function<std::string_view()>;

  explicit ByteReader(std::string_view bytes) : rest_(bytes), most_bytes_(bytes.size()) {}
  ByteReader(Refill refill, size_t most_bytes) : refill_(std::move(refill)), most_bytes_(most_bytes) {}

  template <class T>
    requires std::is_trivially_copyable_v<T>
  T get() {
    if constexpr (std::is_same_v<T, bool>) {
      return get<uint8_t>() != 0;
    } else {
      T value;
      std::memcpy(static_cast<void*>(&value), get_bytes(sizeof value).data(), sizeof value);
      return value;
    }
  }
  template <class T>
  std::vector<T> get_vector() {
    std::vector<T> values(get_count() / sizeof(T));
    get_into(values.data(), values.size() * sizeof(T));
    return values;
  }
  // The views from `get_string` and `get_bytes` are valid until the next read.
  std::string_view get_string() { return get_bytes(get_count()); }
  std::string_view get_bytes(size_t size);

  void get_into(void* bytes, size_t size);
  // Reads a count of items that are stored at most `per_byte` to a byte. Throws if the input is too short for
  // so many, so it is safe to allocate for them.
  size_t get_count(size_t per_byte = 1);
  Type get_type();
  Rows get_rows();

  bool at_end();
  void require(bool is_plausible) const;
  size_t most_bytes() const { return most_bytes_; }

 private:
  std::string_view rest_;
  Refill refill_;
  size_t most_bytes_;
  std::string joined_;
};

}  // namespace weir
