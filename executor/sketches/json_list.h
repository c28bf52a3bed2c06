#pragma once

#include "common/encoding/value_bytes.h"
#include "executor/sketches/sketch.h"

namespace weir {

// Writes a JSONB array, with values of one type in it.
class JsonList {
 public:
  explicit JsonList(Type type) : scratch_(type, 1) {}

  // Starts the next element. The keys of an object must come in JSONB's order.
  JsonList& next() { return text(json_.size() > 1 ? ", " : ""); }
  JsonList& text(std::string_view json) {
    json_ += json;
    return *this;
  }
  JsonList& number(int64_t value) { return text(std::to_string(value)); }
  JsonList& value(ValueBytes value);
  JsonList& value(const Answer& value);
  SharedBytes finish() &&;

 private:
  JsonList& scratch_value();

  Column scratch_;
  std::string json_ = "[";
};

}  // namespace weir
