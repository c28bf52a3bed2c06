#pragma once

#include <optional>
#include <vector>

#include "upgrade/operators/table_set.h"
#include "upgrade/plans/state_conversion.h"

namespace weir::format1 {

// Works out what the relations inside a stopped query hold, from its operators' tables and its inputs.
class RelationReader {
 public:
  // Whose rules of comparison the state follows.
  enum class Version : uint8_t { Released, Current };

  RelationReader(TableSet& tables, const Surroundings& surroundings, Version version)
      : tables_(tables), surroundings_(surroundings), version_(version) {}

  // The node's rows, each once for each copy. Nothing for a stream, or for a relation that has rows of which
  // nothing is kept, such as those of an unbounded window or of windows that have closed.
  std::optional<Rows> contents(const plan::Node& node) const;
  // Rows for each input, from which the node's operator would make its contents.
  std::optional<std::vector<Rows>> inputs_of(const plan::Node& node) const;
  // Those rows of one input that the operator itself keeps. Nothing if it is not of a kind that does.
  std::optional<Rows> kept_rows(const plan::Node& node, size_t input) const;
  // Whether the operator keeps values that it compares, and that compare otherwise than by their bytes.
  bool compares_differently(const plan::Node& node) const;
  // The columns of all the operator's tables.
  std::vector<ColumnPtr> kept_values(const plan::Node& node) const;

 private:
  // `run_as` is the node itself, or a copy that holds some columns under other types.
  std::optional<Rows> output_of(const plan::Node& node, const plan::Node& run_as) const;
  std::optional<Rows> scan(const plan::Node& node) const;
  std::optional<Rows> read_groups(const plan::Node& node) const;
  Rows without_held_changes(const plan::Node& hold, const Rows& input) const;

  TableSet& tables_;
  const Surroundings& surroundings_;
  Version version_;
};

// The role of the table whose rows start with the columns of this input. Empty if there is none.
std::string_view role_of_input_rows(const plan::Node& node, size_t input);

// Whether it is an Aggregate that keeps summaries in place of its window's rows.
bool is_summarised(const plan::Node& node);

}  // namespace weir::format1
