#pragma once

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
// A state that is not plain bytes is made from an Arena&, from which it allocates, and has save and restore.
// An aggregate of several arguments also supplies a class like OneArgument, to hand a row to its state.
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

 private:
  const void* values_;
  const uint8_t* nulls_;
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

  void save_group(GroupId group, ByteWriter& out) const override {
    if constexpr (kIsPlain) {
      out.put(states_[group]);
    } else {
      states_[group].save(out);
    }
  }

  void merge_saved(ByteReader& in, GroupId into) override {
    WEIR_ASSERT(kMerges);
    if constexpr (kMerges && kIsPlain) {
      states_[into].merge(in.get<State>());
    } else if constexpr (kMerges) {
      State saved(arena_);
      saved.restore(in);
      states_[into].merge(saved);
    }
  }

  size_t bytes() const override { return states_.capacity() * sizeof(State) + arena_.bytes(); }

  void save(ByteWriter& out) const override {
    if constexpr (kIsPlain) {
      out.put_vector(states_);
    } else {
      out.put<uint64_t>(states_.size());
      for (const State& state : states_) state.save(out);
    }
  }

  void restore(ByteReader& in) override {
    if constexpr (kIsPlain) {
      states_ = in.get_vector<State>();
    } else {
      grow(in.get<uint64_t>());
      for (State& state : states_) state.restore(in);
    }
  }

 private:
  static constexpr bool kIsPlain = std::is_trivially_copyable_v<State>;
  static constexpr bool kMerges = requires(State state) { state.merge(state); };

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
