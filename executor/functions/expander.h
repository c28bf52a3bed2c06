#pragma once

#include <optional>
#include <string_view>

#include "executor/functions/row_function.h"
#include "executor/functions/table_functions.h"

// Turns a *source* of single values into a set-returning function. A source can be copied, and has:
//
//   void start(const ArgumentRow&, const FunctionContext&);   throws for bad arguments
//   bool append_next(Column& out);                            false at the end; never throws
namespace weir {

template <class Source>
class SourceExpander final : public Expander {
 public:
  SourceExpander(Source source, FunctionContext context)
      : source_(std::move(source)), context_(std::move(context)) {}

  void start(std::span<const Column* const> args, size_t row) override {
    source_.start({args, static_cast<RowIndex>(row)}, context_);
  }

  size_t next(size_t most, Column& out) override {
    size_t count = 0;
    while (count < most && source_.append_next(out)) ++count;
    return count;
  }

 private:
  Source source_;
  FunctionContext context_;
};

template <class Source>
TableFunction table_function(std::string name, std::vector<TypeId> parameters, TypeId result, Source source) {
  return {{.name = std::move(name), .parameters = std::move(parameters), .result = result},
          [source](const FunctionContext& context) -> std::unique_ptr<Expander> {
            return std::make_unique<SourceExpander<Source>>(source, context);
          }};
}

template <class T>
void append_value(const T& value, Column& out) {
  const size_t row = out.size();
  out.resize(row + 1);
  out.values<T>()[row] = value;
}

// Appends a copy of the text, or else a NULL.
void append_text(std::optional<std::string_view> text, Column& out);

void add_series(std::vector<TableFunction>& functions);
void add_splitters(std::vector<TableFunction>& functions);
void add_array_expanders(std::vector<TableFunction>& functions);
void add_json_expanders(std::vector<TableFunction>& functions);

}  // namespace weir
