#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/text_form.h"
#include "executor/aggregates/accumulator.h"

namespace weir::test {

inline const AggregateFunction& find_aggregate(std::string_view name, TypeId type) {
  for (const AggregateFunction& function : aggregate_functions()) {
    const std::vector<TypeId>& parameters = function.signature.parameters;
    if (function.signature.name != name || parameters.empty()) continue;
    if (parameters[0] == type || parameters[0] == TypeId::Unknown) return function;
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

// One group of one aggregate. Each change returns the value after it.
class Group {
 public:
  Group(std::string_view name, TypeId type, bool retracts = true)
      : type_(type),
        function_(find_aggregate(name, type)),
        accumulator_(function_.make_accumulator(retracts)) {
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
    const Column argument = Column::repeated(value_of(text, type_), 1);
    const Column* args[] = {&argument};
    const RowIndex first[] = {0};
    Column result(function_.signature.result, 1);
    RowErrors errors;
    accumulator_->fold({args, first, {&weight, 1}, {&kNoRow, 1}, first, result, errors});
    return text_of(result, errors, 0);
  }

  TypeId type_;
  const AggregateFunction& function_;
  std::unique_ptr<Accumulator> accumulator_;
};

}  // namespace weir::test
