#pragma once

#include <concepts>

#include "common/encoding/tagged.h"
#include "planner/logical/functions.h"
#include "planner/logical/plan.h"

// The fields under which each part of a plan is stored. A member's tag is its place in the list here, so a
// new member goes last, and none is moved or taken out. The enums of these parts grow only at their ends.
namespace weir::plan {

template <class T, class Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

struct AnyMember {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class Record, class... Members>
constexpr size_t member_count() {
  if constexpr (requires { Record{Members{}..., AnyMember{}}; }) {
    return member_count<Record, Members..., AnyMember>();
  } else {
    return sizeof...(Members);
  }
}

template <size_t kLeftOut = 0, class Record>
void list_members(Record& /*record*/, auto&& field, auto&... members) {
  static_assert(member_count<std::remove_const_t<Record>>() == sizeof...(members) + kLeftOut,
                "Every member of a plan must be stored: add the new one to the end of its list.");
  FieldTag tag = kEndOfFields;
  (field(++tag, members), ...);
}

// A member that points to a function, and where a function of its sort is found again.
template <class Pointer>
struct Callee {
  Callee(Overloads (Functions::*sort)(const std::string&) const, Pointer* member)
      : overloads(sort), signature(member) {}

  Overloads (Functions::*overloads)(const std::string&) const;
  Pointer* signature;
};

// What a call carries if an argument names a time zone: that zone's rules, or every zone's if rows name it.
std::optional<TimeZone> zone_to_store(const Expr& expr);

template <Is<Expr> Self>
void fields_of(Self& self, auto&& field) {
  Callee function{&Functions::scalar, &self.function};
  const auto list = [&](auto& zone) {
    list_members(self, field, self.kind, self.type, self.offset, self.id, self.name, self.value, function,
                 self.args, zone);
  };
  if constexpr (std::is_const_v<Self>) {
    const std::optional<TimeZone> zone = zone_to_store(self);
    list(zone);
  } else {
    list(self.zone);
  }
}
void fields_of(Is<Column> auto& self, auto&& field) {
  list_members(self, field, self.id, self.type, self.name);
}
void fields_of(Is<Scan> auto& self, auto&& field) {
  list_members(self, field, self.input, self.ordinals, self.is_stream, self.is_base, self.is_snapshot,
               self.time_offsets);
}
void fields_of(Is<Values> auto& self, auto&& field) { list_members(self, field, self.rows); }
void fields_of(Is<Filter> auto& self, auto&& field) { list_members(self, field, self.predicate); }
void fields_of(Is<Project> auto& self, auto&& field) {
  list_members(self, field, self.exprs, self.hides_rows);
}
void fields_of(Is<Expand> auto& self, auto&& field) {
  Callee function{&Functions::set_returning, &self.function};
  list_members(self, field, function, self.args, self.keeps_empty);
}
void fields_of(Is<Window::Approximation> auto& self, auto&& field) {
  list_members(self, field, self.epsilon, self.offset);
}
void fields_of(Is<Window> auto& self, auto&& field) {
  list_members(self, field, self.kind, self.size, self.partition, self.by_arrival, self.final_only,
               self.approximation, self.is_summarised);
}
void fields_of(Is<Sample> auto& self, auto&& field) { list_members(self, field, self.share, self.seed); }
void fields_of(Is<AggregateCall> auto& self, auto&& field) {
  Callee function{&Functions::aggregate, &self.function};
  list_members(self, field, function, self.args, self.filter, self.distinct, self.settings,
               self.merges_states_of, self.remembers_spelling);
}
void fields_of(Is<Aggregate> auto& self, auto&& field) {
  list_members(self, field, self.keys, self.calls, self.final_only);
}
void fields_of(Is<Trigger> auto& self, auto&& field) {
  list_members(self, field, self.mode, self.every_rows, self.every_ticks, self.lateness);
}
void fields_of(Is<ClosingWindow> auto& self, auto&& field) {
  list_members(self, field, self.kind, self.size, self.slide, self.shift, self.zone, self.fill,
               self.partition, self.trigger, self.aggregate, self.ttl, self.shares_slices);
}
void fields_of(Is<JoinKey> auto& self, auto&& field) {
  list_members(self, field, self.left, self.right, self.nulls_match);
}
void fields_of(Is<Join> auto& self, auto&& field) {
  list_members(self, field, self.kind, self.method, self.keys, self.conditions, self.interval,
               self.interval_is_ttl);
}
void fields_of(Is<SetOperation> auto& self, auto&& field) { list_members(self, field, self.kind, self.all); }
void fields_of(Is<SortKey> auto& self, auto&& field) {
  list_members(self, field, self.column, self.descending, self.nulls_first);
}
void fields_of(Is<TopN> auto& self, auto&& field) {
  list_members(self, field, self.partition, self.order, self.skip, self.limit);
}
void fields_of(Is<OverCall> auto& self, auto&& field) {
  list_members(self, field, self.kind, self.call, self.n);
}
void fields_of(Is<FrameBound> auto& self, auto&& field) {
  list_members(self, field, self.distance, self.limit);
}
void fields_of(Is<Over::Top> auto& self, auto&& field) { list_members(self, field, self.places, self.dense); }
void fields_of(Is<Over> auto& self, auto&& field) {
  list_members(self, field, self.method, self.partition, self.order, self.is_range, self.start, self.end,
               self.range_value, self.calls, self.top, self.waits_for_peers);
}
void fields_of(Is<Sort> auto& self, auto&& field) { list_members(self, field, self.order); }
void fields_of(Is<Limit> auto& self, auto&& field) { list_members(self, field, self.skip, self.limit); }
void fields_of(Is<ToStream> auto& self, auto&& field) { list_members(self, field, self.deleted); }
void fields_of(Is<Hold> auto& self, auto&& field) { list_members(self, field, self.every, self.counts_rows); }
void fields_of(Is<Retime> auto& self, auto&& field) {
  list_members(self, field, self.column, self.delay, self.clock_input);
}
void fields_of(Is<Expire> auto& self, auto&& field) { list_members(self, field, self.keys, self.ttl); }
void fields_of(Is<Net> auto& self, auto&& field) { list_members(self, field, self.final_only); }
void fields_of(Is<Pattern::Value> auto& self, auto&& field) {
  Callee function{&Functions::aggregate, &self.function};
  list_members(self, field, self.event, self.pick, self.n, self.args, function, self.filter, self.distinct,
               self.settings);
}
void fields_of(Is<Pattern::Comparison> auto& self, auto&& field) {
  list_members(self, field, self.own, self.earlier, self.event, self.of_first, self.if_less, self.if_equal,
               self.if_greater, self.text);
}
void fields_of(Is<Pattern::Event> auto& self, auto&& field) {
  list_members(self, field, self.name, self.input, self.step, self.is_absent, self.duration, self.own_tests,
               self.comparisons, self.other_tests, self.read_values, self.read_columns);
}
void fields_of(Is<Pattern::Step> auto& self, auto&& field) {
  list_members(self, field, self.first_event, self.end_event, self.is_either, self.least, self.most,
               self.rearms);
}
void fields_of(Is<Pattern> auto& self, auto&& field) {
  list_members(self, field, self.events, self.steps, self.is_sequence, self.always_starts,
               self.is_fixed_sequence, self.within, self.partition, self.values);
}
void fields_of(Is<Properties> auto& self, auto&& field) {
  list_members(self, field, self.is_stream, self.retracts, self.has_transients, self.is_static,
               self.one_row_a_step, self.at_most_one_row, self.in_windows, self.time_offsets);
}
void fields_of(Is<Node> auto& self, auto&& field) {
  // All but those that only the binder uses.
  list_members<2>(self, field, self.id, self.operation, self.columns, self.properties, self.depth,
                  self.inputs);
}
void fields_of(Is<Input> auto& self, auto&& field) {
  list_members(self, field, self.object, self.ordinals, self.shown_columns, self.sets_time,
               self.drives_output);
}
void fields_of(Is<Plan> auto& self, auto&& field) {
  // All but `dependencies`.
  list_members<1>(self, field, self.root, self.inputs, self.is_one_shot, self.is_ordered, self.uses_time,
                  self.time, self.omitted_casts);
}

}  // namespace weir::plan
