#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planner/logical/plan.h"

namespace weir::format1 {

// Stands for the way in which a value is computed from a query's inputs.
using Origin = uint32_t;
using Origins = std::vector<Origin>;

// Matches the columns and expressions of two plans of one query, whose ids have nothing in common. Those that
// hold the same values have the same origin, however the plans' Projects are cut up and whatever they prune.
class ColumnOrigins {
 public:
  // The plans must outlive it.
  ColumnOrigins(const plan::Node& released, const plan::Node& current);

  const Origins& of(const plan::Node& node) const { return by_node_.at(&node); }
  // For a column of one of the node's inputs.
  Origin of_input(const plan::Node& node, plan::ColumnId column) const;
  // Of each conjunct of a Filter, or each key and condition of a Join.
  const Origins& tests_of(const plan::Node& node) const { return tests_.at(&node); }

  // Whether it is a part of the stamp by which first, last, string_agg and array_agg order their rows.
  bool is_stamp(Origin origin) const { return origin == stamp_; }
  // The value for a row that has only the columns `available`, whose ids are their places. Nothing if they do
  // not determine it. All rows from before the upgrade have one stamp, which comes before any other.
  std::optional<plan::Expr> express(Origin origin, const Origins& available) const;
  // Whether the value is the column's, or is computed from it row by row.
  bool reads(Origin value, Origin column) const;
  void collect_constants(Origin value, std::vector<Value>& into) const;

 private:
  void add_plan(const plan::Node& root);
  void add_node(const plan::Node& node);
  Origins origins_for(const plan::Node& node);
  Origin origin_for(const plan::Node& node, const plan::Expr& expr);
  Origin intern(const std::string& description, std::optional<plan::Expr> formula = std::nullopt);
  void find_stamps(const plan::Node& node);

  std::map<std::string, Origin> by_description_;
  std::vector<std::optional<plan::Expr>> formulas_;  // by origin; the ids of their columns are origins
  std::map<const plan::Node*, Origins> by_node_;
  std::map<const plan::Node*, Origins> tests_;
  Origin stamp_;

  // Of the plan that is being added.
  plan::ColumnSet stamp_columns_;
  std::map<size_t, size_t> nodes_by_kind_;
};

}  // namespace weir::format1
