#pragma once

#include "connectors/formats/dialect.h"
#include "connectors/formats/format.h"

namespace weir {

// Reads the keys of CSV messages. Their fields have no names, so it learns from each message that has both a
// key and a value which column each field is.
class CsvKeys {
 public:
  // For each field of a key, the place of its column among the value's fields.
  using Order = std::vector<size_t>;

  // `order` is assumed until the messages show another.
  CsvKeys(Dialect dialect, size_t columns, Order order)
      : dialect_(std::move(dialect)), columns_(columns), order_(std::move(order)) {}

  void learn(std::string_view key, std::string_view value);
  // A line that has the key's fields in their columns, and nothing else. Throws if it is no such key.
  std::string row_with_key(std::string_view key) const;

  const Order& order() const { return order_; }

 private:
  std::vector<std::string_view> fields_of(std::string_view line) const;

  Dialect dialect_;
  size_t columns_;
  Order order_;
  bool is_certain_ = false;
};

}  // namespace weir
