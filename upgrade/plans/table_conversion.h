#pragma once

#include <map>
#include <set>

#include "upgrade/plans/column_origins.h"
#include "upgrade/plans/relation_reader.h"

namespace weir::format1 {

// Nodes with this id, or a later one, stand for a feeder: the first for a plan's first input, and so on. They
// say where the input's columns come from, and have no tables.
inline constexpr OperatorId kFirstFeederId = OperatorId{1} << 30;

// Turns the tables of the released plan's operators into those of the current plan's, from the leaves up.
//
// An operator that a rule has left alone keeps its tables, with any new column filled in. The state of one
// that follows a relation depends only on that relation's contents, so where a rule has changed either, the
// state is made again from the contents. The same then holds for each operator above it, up to the query's
// result or to a stream, of which nothing is ever taken back.
class TableConversion {
 public:
  // `from` has the released plan's tables, and `to` the initial ones of the current plan.
  TableConversion(const plan::Node& released, const plan::Node& current, TableSet& from, TableSet& to,
                  const Surroundings& surroundings);

  // Both throw 55000 if the old state lacks something that the current plan needs. The second returns whether
  // the query's result may now differ from what it has emitted.
  void convert_source(const plan::Plan& released, const plan::Plan& current);
  bool convert_operators();

 private:
  // The nodes between two operators that keep state or join their inputs.
  struct Segment {
    const plan::Node* below = nullptr;
    std::set<Origin> tests;
    bool has_changed_expressions = false;
  };

  Segment segment_from(const plan::Node& top) const;
  // These three return whether the node's contents may have changed. `old` is null if the node is new.
  bool convert_input(const plan::Node& node, const plan::Node* old);
  bool convert(const plan::Node& node);
  bool convert_relation(const plan::Node& node, const plan::Node* old,
                        const std::vector<bool>& changed_inputs);
  bool convert_window(const plan::Node& node, const plan::Node& old);
  void convert_stream_operator(const plan::Node& node, const plan::Node& old);

  bool has_same_columns(const plan::Node& node, const plan::Node& old) const;
  bool has_same_order(const plan::Node& node, const plan::Node& old) const;
  bool works_as_before(const plan::Node& node, const plan::Node& old) const;
  std::optional<Rows> input_rows(const plan::Node& node, const plan::Node* old, size_t input) const;
  void rebuild(const plan::Node& node, const std::vector<Rows>& inputs);
  void carry(const plan::Node& node, const plan::Node& old);
  void carry_buffered_rows(const plan::Node& window, const plan::Node& old);
  // Replaces the first columns, which are those of `old`, with those of `node`.
  std::optional<Rows> with_current_columns(const Rows& rows, const plan::Node& node,
                                           const plan::Node& old) const;

  const plan::Node& released_;
  const plan::Node& current_;
  TableSet& from_;
  TableSet& to_;
  const Surroundings& surroundings_;
  ColumnOrigins origins_;
  RelationReader old_relations_;
  RelationReader relations_;
  std::map<const plan::Node*, const plan::Node*> counterparts_;  // in the released plan
};

// The error of a query that cannot go on. `what` says what the old state lacks.
SqlError cannot_convert(std::string_view what);

}  // namespace weir::format1
