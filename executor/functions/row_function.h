#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "executor/functions/kernel.h"

// Turns a *row function*, which computes one row's result, into a kernel. A row function is a plain function,
// or a lambda without `auto` parameters.
//
// Takes:   optionally a RowContext&, then each argument as its layout's type (text also as string_view).
//          It is not called for a row with a NULL argument, whose result is NULL.
//          One that takes a RawRow in place of its arguments is called for every row.
// Returns: the result's layout type, or a std::optional of it to give NULL. Text is returned as a string or
//          string_view, which is copied, or as a TextSlice. One that returns void has set RawRow::result.
// Fails:   by throwing SqlError, which fails that row alone. One that cannot fail is declared noexcept.
//          The size of every result is checked. One whose result may be many times the size of its
//          arguments also calls constrain_size before it grows.
// Caches:  in the captures of a mutable lambda. Each kernel has its own copy.
namespace weir {

struct RowContext : FunctionContext {
  // An empty string in which to build a result. Its memory is reused from row to row.
  std::string& buffer() {
    scratch.clear();
    return scratch;
  }

  std::string scratch;
};

// One row of any type or number of arguments.
struct ArgumentRow {
  template <class T>
  const T& value(size_t arg) const {
    return args[arg]->values<T>()[index];
  }
  // An argument, or `absent` if the call has too few.
  std::string_view text(size_t arg, std::string_view absent = {}) const {
    return arg < args.size() ? value<Text>(arg).view() : absent;
  }
  int64_t integer(size_t arg, int64_t absent = 0) const {
    return arg < args.size() ? value<int64_t>(arg) : absent;
  }

  std::span<const Column* const> args;
  RowIndex index;
};

// The parameter of a row function that looks at NULLs, or takes any type or number of arguments.
struct RawRow : ArgumentRow {
  Column& result;
};

// A result that is part of an argument, and so needs no copy.
struct TextSlice {
  std::string_view bytes;
};

// A row function with the loop around it. `run` starts at `row`, and leaves `row` at the one that throws.
struct RowLoop {
  std::function<void(const KernelCall& call, RowContext& context, RowIndex& row)> run;
  bool skips_nulls;
  bool returns_slices;
  bool can_fail;
};

// Makes the result NULL wherever an argument is, also for a row function that takes a RawRow.
inline RowLoop skipping_nulls(RowLoop loop) {
  loop.skips_nulls = true;
  return loop;
}

Kernel kernel_of(RowLoop loop, const FunctionContext& context);

namespace row_function_detail {

template <class T>
struct Input {
  Input(const KernelCall& call, size_t index) : values(call.args[index]->values<T>()) {}
  const T& operator[](RowIndex row) const { return values[row]; }
  const T* values;
};

template <>
struct Input<std::string_view> : Input<Text> {
  using Input<Text>::Input;
  std::string_view operator[](RowIndex row) const { return values[row].view(); }
};

template <>
struct Input<RawRow> {
  Input(const KernelCall& kernel_call, size_t /*index*/) : call(kernel_call) {}
  RawRow operator[](RowIndex row) const { return {{call.args, row}, call.result}; }
  const KernelCall& call;
};

struct Output {
  template <class T>
  void set(RowIndex row, const T& value) const {
    static_assert(std::is_same_v<T, bool> || std::is_same_v<T, int64_t> || std::is_same_v<T, double> ||
                  std::is_same_v<T, Decimal> || std::is_same_v<T, Interval>);
    static_cast<T*>(values)[row] = value;
  }
  template <class T>
  void set(RowIndex row, const std::optional<T>& value) const {
    value ? set(row, *value) : column.set_null(row);
  }
  void set(RowIndex row, std::string_view text) const;
  void set(RowIndex row, const std::string& text) const { set(row, std::string_view(text)); }
  void set(RowIndex row, TextSlice slice) const { static_cast<Text*>(values)[row] = Text(slice.bytes); }

  Column& column;
  void* values;
};

template <bool kTakesContext, bool kCanFail, class Result, class... Args>
struct Shape {
  template <class Function>
  static RowLoop loop(Function function) {
    return {.run =
                [function](const KernelCall& call, RowContext& context, RowIndex& row) mutable {
                  run(function, call, context, row, std::index_sequence_for<Args...>());
                },
            .skips_nulls = !(std::is_same_v<Args, RawRow> || ...),
            .returns_slices = std::is_convertible_v<Result, std::optional<TextSlice>>,
            .can_fail = kCanFail};
  }

  template <class Function, size_t... kIndexes>
  static void run(Function& function, const KernelCall& call, RowContext& context, RowIndex& row,
                  std::index_sequence<kIndexes...> /*indexes*/) {
    if constexpr (kTakesContext) {
      const auto bound = [&](const Args&... args) -> Result { return function(context, args...); };
      run_rows(bound, call, row, Input<Args>(call, kIndexes)...);
    } else {
      run_rows(function, call, row, Input<Args>(call, kIndexes)...);
    }
  }

  template <class Function>
  static void run_rows(Function& function, const KernelCall& call, RowIndex& current,
                       const Input<Args>... inputs) {
    const Output output{call.result, call.result.values<std::byte>()};
    const uint8_t* nulls = call.result.nulls();
    const auto count = static_cast<RowIndex>(call.count);
    for (RowIndex row = current; row < count; ++row) {
      if (nulls && nulls[row]) continue;
      // `current` is stored only if the row can throw, since the store keeps a loop from being vectorised.
      if constexpr (kCanFail || !std::is_arithmetic_v<Result>) current = row;
      if constexpr (std::is_void_v<Result>) {
        function(inputs[row]...);
      } else {
        output.set(row, function(inputs[row]...));
      }
    }
  }
};

template <bool kCanFail, class Result, class... Args>
struct ShapeOf : Shape<false, kCanFail, Result, std::remove_cvref_t<Args>...> {};
template <bool kCanFail, class Result, class... Args>
struct ShapeOf<kCanFail, Result, RowContext&, Args...>
    : Shape<true, kCanFail, Result, std::remove_cvref_t<Args>...> {};

template <class Result, class... Args, bool kNoexcept>
ShapeOf<!kNoexcept, Result, Args...> shape_of(Result (*)(Args...) noexcept(kNoexcept));
template <class Function, class Result, class... Args, bool kNoexcept>
ShapeOf<!kNoexcept, Result, Args...> shape_of(Result (Function::*)(Args...) noexcept(kNoexcept));
template <class Function, class Result, class... Args, bool kNoexcept>
ShapeOf<!kNoexcept, Result, Args...> shape_of(Result (Function::*)(Args...) const noexcept(kNoexcept));

}  // namespace row_function_detail

// A lambda is inlined into its loop. Functions of one type share a loop, which calls through a pointer.
template <class Function>
RowLoop loop_over(Function function) {
  if constexpr (std::is_pointer_v<Function>) {
    return decltype(row_function_detail::shape_of(function))::loop(function);
  } else {
    return decltype(row_function_detail::shape_of(&Function::operator()))::loop(std::move(function));
  }
}

}  // namespace weir
