#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <type_traits>

#include "executor/aggregates/accumulator.h"
#include "executor/aggregates/inputs.h"
#include "executor/state/arena.h"

// An aggregate supplies the *state* of one group, and the column loops here do the rest. A state has:
//
//   using Input = T;                     a layout's type, with string_view for text; void to count rows
//   void update(const T&, int weight);   weight is 1 or -1; NULLs are skipped, unless it has update_null
//   std::optional<R> result() const;     may throw; under any name, or a free function of the state, since
//                                        aggregates may share a state
//   void merge(const State&);            only if the result does not depend on the order of the rows
//
// A state that is not plain bytes is made from an Arena&, from which it allocates.
// An aggregate of several arguments also supplies a class like OneArgument, to hand a row to its state.
//
// A state is saved in one of two ways. A *total* has columns of its own:
//
//   static constexpr TypeId kSaved[];
//   void save(RowBuilder&) const;
//   void restore(RowReader&);            adds a saved row to what it holds
//
// Any other state is saved as the rows of arguments that make it again, each with its number of copies:
//
//   void for_each(visit) const;          calls visit(copies, what `update` took), in the order of adding
//
// A total has one row, and any other state a list of rows, unless `static constexpr bool kIsList` differs.
namespace weir {

template <class State>
class OneArgument {
 public:
  explicit OneArgument(const Fold& fold)
      : values_(fold.args.empty() ? nullptr : fold.args[0]->values<std::byte>()),
        nulls_(fold.args.empty() ? nullptr : fold.args[0]->nulls()) {}

  void apply(size_t row, int weight, State& state) const {
    using Input = typename State::Input;
    const bool is_null = nulls_ && nulls_[row];
    if constexpr (std::is_void_v<Input>) {
      // No branch on the weight, which a FILTER makes hard to predict.
      state.update(is_null ? 0 : weight);
    } else if (weight == 0) {
      return;
    } else if (is_null) {
      if constexpr (requires { state.update_null(weight); }) state.update_null(weight);
    } else {
      state.update(input_at<Input>(values_, row), weight);
    }
  }

  template <class Input>
  static void save(size_t /*arity*/, RowBuilder& out, const Input& value) {
    out.add(value);
  }

 private:
  const void* values_;
  const uint8_t* nulls_;
};

// Saved rows of arguments, in the form that a class like OneArgument reads.
class SavedArguments {
 public:
  SavedArguments(std::span<const GroupId> groups, const Rows& saved)
      : copies(saved.columns.back()->values<int64_t>()), groups_(groups) {
    for (size_t arg = 0; arg + 1 < saved.columns.size(); ++arg) args_.push_back(saved.columns[arg].get());
  }

  Fold fold() { return {.args = args_, .groups = groups_, .result = no_result_, .errors = no_errors_}; }

  const int64_t* copies;

 private:
  std::span<const GroupId> groups_;
  std::vector<const Column*> args_;
  Column no_result_{TypeId::BigInt, 0};
  RowErrors no_errors_;
};

template <class State, auto kResult, class Arguments>
class StateAccumulator final : public Accumulator {
 public:
  void grow(size_t count) override {
    while (states_.size() < count) states_.push_back(empty_state());
  }

  void fold(const Fold& fold) override {
    Arguments arguments(fold);
    // Copied, so that the compiler need not load them again after each store.
    State* const states = states_.data();
    const auto groups = fold.groups;
    const auto weights = fold.weights;
    const auto read_before = fold.read_before;
    const auto read_after = fold.read_after;
    for (size_t row = 0; row < groups.size(); ++row) {
      State& state = states[groups[row]];
      if (read_before[row] != kNoRow) read_one(state, read_before[row], fold.result, fold.errors);
      arguments.apply(row, weights[row], state);
      if (read_after[row] != kNoRow) read_one(state, read_after[row], fold.result, fold.errors);
    }
  }

  void read(std::span<const GroupId> groups, Column& result, RowErrors& errors) override {
    for (RowIndex row = 0; row < groups.size(); ++row) read_one(states_[groups[row]], row, result, errors);
  }

  void clear(std::span<const GroupId> groups) override {
    // An assignment would let a container keep its memory.
    for (const GroupId group : groups) {
      std::destroy_at(&states_[group]);
      std::construct_at(&states_[group], empty_state());
    }
  }

  bool can_merge() const override { return kMerges; }

  void merge(std::span<const GroupId> from, std::span<const GroupId> into) override {
    WEIR_ASSERT(kMerges);
    if constexpr (kMerges) {
      for (size_t i = 0; i < from.size(); ++i) states_[into[i]].merge(states_[from[i]]);
    }
  }

  SavedForm saved_form(const std::vector<Type>& arg_types) const override {
    if constexpr (kIsTotal) {
      return {{std::begin(State::kSaved), std::end(State::kSaved)}, is_list()};
    } else {
      return {followed_by(arg_types, {TypeId::BigInt}), is_list()};
    }
  }

  void save(GroupId group, size_t arity, GroupRows& out) const override {
    if constexpr (kIsTotal) {
      states_[group].save(out);
    } else {
      bool is_empty = true;
      states_[group].for_each([&](int64_t copies, const auto&... held) {
        Arguments::save(arity, out, held...);
        out.add(copies);
        if (is_list()) out.assign_to(group);
        is_empty = false;
      });
      if (is_empty && !is_list()) out.add(std::nullopt, 0);
    }
  }

  void restore(std::span<const GroupId> groups, const Rows& saved) override {
    if constexpr (kIsTotal) {
      for (size_t row = 0; row < groups.size(); ++row) {
        RowReader reader(saved, row);
        states_[groups[row]].restore(reader);
      }
    } else {
      SavedArguments rows(groups, saved);
      Arguments arguments(rows.fold());
      for (size_t row = 0; row < groups.size(); ++row) {
        for (int64_t left = rows.copies[row]; left > 0; left -= INT32_MAX)
          arguments.apply(row, static_cast<int>(std::min<int64_t>(left, INT32_MAX)), states_[groups[row]]);
      }
    }
  }

  size_t bytes() const override { return states_.capacity() * sizeof(State) + arena_.bytes(); }

 private:
  static constexpr bool kIsPlain = std::is_trivially_copyable_v<State>;
  static constexpr bool kMerges = requires(State state) { state.merge(state); };
  static constexpr bool kIsTotal = requires { State::kSaved; };

  static constexpr bool is_list() {
    if constexpr (requires { State::kIsList; }) {
      return State::kIsList;
    } else {
      return !kIsTotal;
    }
  }

  State empty_state() {
    if constexpr (kIsPlain) {
      return State{};
    } else {
      return State(arena_);
    }
  }

  // g++ does not inline a member function through std::invoke.
  [[gnu::always_inline]] static auto result_of(const State& state) {
    if constexpr (std::is_member_function_pointer_v<decltype(kResult)>) {
      return (state.*kResult)();
    } else {
      return kResult(state);
    }
  }

  [[gnu::always_inline]] static void read_one(const State& state, RowIndex row, Column& result,
                                              RowErrors& errors) {
    try {
      // Not const: g++ would build a const value on the stack, and stall in copying it from there.
      auto value = result_of(state);
      using Result = typename decltype(value)::value_type;
      if (!value) {
        result.set_null(row);
      } else if constexpr (std::is_same_v<Result, ValueBytes>) {
        value->store(result, row);
      } else if constexpr (std::is_convertible_v<Result, std::string_view>) {
        result.values<Text>()[row] = result.copy_text(*value);
      } else {
        result.values<Result>()[row] = *value;
      }
    } catch (SqlError& error) {
      errors.push_back({row, std::move(error)});
      result.set_null(row);
    }
  }

  Arena arena_;  // outlives the states
  std::vector<State> states_;
};

template <class State, auto kResult, class Arguments = OneArgument<State>>
std::unique_ptr<Accumulator> make_accumulator() {
  return std::make_unique<StateAccumulator<State, kResult, Arguments>>();
}

}  // namespace weir
