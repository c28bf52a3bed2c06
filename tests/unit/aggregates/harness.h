#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/encoding/text_form.h"
#include "executor/aggregates/accumulator.h"

namespace weir::test {

inline const AggregateFunction& find_aggregate(std::string_view name, const std::vector<TypeId>& types) {
  const auto fits = [](TypeId parameter, TypeId type) {
    return parameter == type || parameter == TypeId::Unknown;
  };
  for (const AggregateFunction& function : aggregate_functions()) {
    if (function.signature.name == name && std::ranges::equal(function.signature.parameters, types, fits))
      return function;
  }
  throw std::logic_error("no such overload of " + std::string(name));
}

// "NULL" is a NULL.
inline Value value_of(std::string_view text, TypeId type) {
  return text == "NULL" ? Value::null(type) : parse_value(text, type, {});
}

// A result in text form, or the SQLSTATE of its error.
inline std::string text_of(const Column& result, const RowErrors& errors, RowIndex row) {
  const auto error = std::ranges::find(errors, row, &RowError::row);
  return error == errors.end() ? format_value(result.get(row), {}) : std::string(error->error.code);
}

struct ArgumentColumns {
  explicit ArgumentColumns(const std::vector<std::vector<Value>>& values) {
    std::vector<Type> types;
    for (const Value& value : values[0]) types.push_back(value.type);
    rows = Rows::from_values(types, values);
    for (const ColumnPtr& column : rows.columns) pointers.push_back(column.get());
  }

  Rows rows;
  std::vector<const Column*> pointers;
};

// One group of one aggregate. A row's arguments are written "1|2". Each change returns the value after it.
class Group {
 public:
  Group(std::string_view name, TypeId type, bool retracts = true)
      : Group(name, std::vector{type}, retracts) {}
  Group(std::string_view name, std::vector<TypeId> types, bool retracts = true)
      : types_(std::move(types)),
        function_(find_aggregate(name, types_)),
        accumulator_(function_.make_accumulator(retracts ? Retraction::Any : Retraction::None)) {
    accumulator_->grow(1);
  }

  std::string add(std::string_view text) { return change(text, 1); }
  std::string remove(std::string_view text) { return change(text, -1); }
  std::string add_all(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) add(text);
    return change("NULL", 0);
  }

  Accumulator& accumulator() { return *accumulator_; }

 private:
  std::string change(std::string_view text, int8_t weight) {
    std::vector<Value> values;
    for (const TypeId type : types_) {
      const size_t bar = text.find('|');
      values.push_back(value_of(text.substr(0, bar), type));
      text = bar == std::string_view::npos ? "NULL" : text.substr(bar + 1);
    }
    const ArgumentColumns arguments({values});
    const RowIndex first[] = {0};
    Column result(function_.signature.result, 1);
    RowErrors errors;
    accumulator_->fold({arguments.pointers, first, {&weight, 1}, {&kNoRow, 1}, first, result, errors});
    return text_of(result, errors, 0);
  }

  std::vector<TypeId> types_;
  const AggregateFunction& function_;
  std::unique_ptr<Accumulator> accumulator_;
};

}  // namespace weir::test
