#pragma once

#include <array>
#include <cstring>
#include <string>
#include <string_view>

#include "common/types/types.h"

// What all sketches that are BYTEA values begin with. docs/synopses.md describes the rest.
namespace weir {

enum class StoredKind : uint8_t { HyperLogLog = 1, CountMin, Bloom, Wavelet, Tree };

struct StoredHeader {
  static constexpr uint8_t kVersion = 1;

  // Reading and `require` throw 22023 for bytes that are not a whole sketch of the kind.
  static StoredHeader read(std::string_view sketch);
  static StoredHeader read(std::string_view sketch, StoredKind wanted);
  void require(bool is_sound) const;

  std::array<char, 3> magic = {'W', 'S', 'k'};
  uint8_t version = kVersion;
  StoredKind kind{};
  TypeId input{};
  uint8_t halvings = 0;
  uint8_t has_cells = 0;
  uint64_t width = 0;
  uint64_t depth = 0;
};

// The name of the aggregate that makes this kind of sketch.
std::string_view name_of(StoredKind kind);

// Reads a plain value from bytes that need not be aligned.
template <class T>
T load_at(std::string_view bytes, size_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes.data() + offset, sizeof value);
  return value;
}

template <class T>
void append_plain(const T& value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace weir
