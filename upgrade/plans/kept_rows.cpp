#include "upgrade/plans/kept_rows.h"

#include <algorithm>
#include <cmath>

#include "common/encoding/text_form.h"
#include "executor/expressions/evaluator.h"
#include "executor/state/row_builder.h"
#include "executor/state/state_table.h"
#include "upgrade/plans/node_parts.h"

namespace weir::format1 {
namespace {

// Values of the type that are likely to pass tests with these constants.
std::vector<Value> values_near(const std::vector<Value>& constants, Type type, const TimeZone& zone) {
  std::vector<std::string> texts = {"0", "1", "-1"};
  for (const Value& constant : constants) {
    if (constant.is_null()) continue;
    texts.push_back(format_value(constant, zone));
    if (!constant.type.is_number()) continue;
    const double number = std::trunc(parse_value(texts.back(), TypeId::Double, zone).as<double>());
    for (const double near : {number - 1, number + 1, number * 10})
      texts.push_back(fmt::format("{:.0f}", near));
  }
  std::vector<Value> values;
  for (const std::string& text : texts) {
    try {
      values.push_back(parse_value(text, type, zone));
    } catch (const SqlError&) {
      continue;
    }
  }
  return values;
}

}  // namespace

std::optional<Rows> KeptRows::convert(const Rows& rows, const plan::Node& node, const plan::Node& old,
                                      const std::set<Origin>& new_tests) const {
  Known known{origins_.of(old), rows};
  for (const Origin test : new_tests) {
    const std::optional<Selection> passed = rows_that_pass(test, known);
    if (!passed) return std::nullopt;
    known.rows = known.rows.gather(*passed);
  }
  Rows converted{.count = known.rows.count};
  RowErrors errors;
  for (size_t place = 0; place < node.columns.size(); ++place) {
    const Origin origin = origins_.of(node)[place];
    std::optional<ColumnPtr> values = evaluate(origin, node.columns[place].type, known, errors);
    // A row that is taken back comes with its true values.
    if (!values && !node.properties.retracts) values = stand_in(origin, node.columns[place].type, old, known);
    if (!values) return std::nullopt;
    converted.columns.push_back(std::move(*values));
  }
  converted = side_by_side(std::move(converted), columns_from(known.rows, old.columns.size()));
  return converted.gather(rows_without(errors, converted.count));
}

std::optional<ColumnPtr> KeptRows::evaluate(Origin origin, Type type, const Known& known,
                                            RowErrors& errors) const {
  std::optional<plan::Expr> value = origins_.express(origin, known.origins);
  if (!value) return std::nullopt;
  value->type = type;
  plan::Columns columns;
  for (const ColumnPtr& column : known.rows.columns)
    columns.push_back({static_cast<plan::ColumnId>(columns.size()), column->type(), ""});
  FunctionContext functions = functions_;
  return Evaluator(*value, columns, functions)
      .evaluate(Batch::in_step(known.rows, share(Timeline{Step::initial()})), errors);
}

std::optional<Selection> KeptRows::rows_that_pass(Origin test, const Known& known) const {
  RowErrors errors;
  const std::optional<ColumnPtr> results = evaluate(test, TypeId::Boolean, known, errors);
  if (!results) return std::nullopt;
  Selection passed = rows_without(errors, known.rows.count);
  std::erase_if(passed,
                [&](RowIndex row) { return (*results)->is_null(row) || !(*results)->values<bool>()[row]; });
  return passed;
}

// The current plan's tests of a column that the released plan has pruned, if the rows of `old` have passed
// them all and nothing else reads it. Only an order that the released plan ignored could be another reader.
std::optional<Origins> KeptRows::only_tests_of(Origin column, const plan::Node& old) const {
  std::set<Origin> passed;
  for_each_node(old, [&](const plan::Node& node) {
    if (node.as<plan::Filter>())
      passed.insert(origins_.tests_of(node).begin(), origins_.tests_of(node).end());
  });
  Origins tests;
  bool has_other_reader = false;
  for_each_node(current_, [&](const plan::Node& node) {
    const auto note_reader = [&](plan::ColumnId read) {
      has_other_reader |= origins_.reads(origins_.of_input(node, read), column);
    };
    const auto note_order = [&](const auto* ranking) {
      if (ranking) std::ranges::for_each(ranking->order, note_reader, &plan::SortKey::column);
    };
    note_order(node.as<plan::TopN>());
    note_order(node.as<plan::Over>());
    for_each_call(node,
                  [&](const plan::AggregateCall& call) { std::ranges::for_each(call.args, note_reader); });
    if (const auto* join = node.as<plan::Join>()) {
      std::ranges::for_each(join->keys, note_reader, &plan::JoinKey::left);
      std::ranges::for_each(join->keys, note_reader, &plan::JoinKey::right);
    }
    for (const plan::Node& input : node.inputs) {
      const auto reads_it = [&](Origin other) { return origins_.reads(other, column); };
      has_other_reader |= node.as<plan::Union>() && std::ranges::any_of(origins_.of(input), reads_it);
    }
    for (const Origin test : origins_.tests_of(node)) {
      if (!origins_.reads(test, column)) continue;
      tests.push_back(test);
      has_other_reader |= !passed.contains(test);
    }
  });
  if (has_other_reader || tests.empty()) return std::nullopt;
  return tests;
}

// A test that can fail has moved above a view's operators, which therefore keep the column that it reads. The
// old rows have passed it, so any value that passes it serves as well as their own.
std::optional<ColumnPtr> KeptRows::stand_in(Origin column, Type type, const plan::Node& old,
                                            Known known) const {
  const std::optional<Origins> tests = only_tests_of(column, old);
  if (!tests) return std::nullopt;
  std::vector<Value> constants;
  for (const Origin test : *tests) origins_.collect_constants(test, constants);
  known.rows = first_columns(known.rows, known.origins.size());
  known.origins.push_back(column);
  known.rows.columns.emplace_back();
  for (const Value& value : values_near(constants, type, functions_.zone)) {
    known.rows.columns.back() = share(Column::repeated(value, known.rows.count));
    const auto is_passed = [&](Origin test) {
      const std::optional<Selection> passed = rows_that_pass(test, known);
      return passed && passed->size() == known.rows.count;
    };
    if (std::ranges::all_of(*tests, is_passed)) return known.rows.columns.back();
  }
  return std::nullopt;
}

}  // namespace weir::format1
