#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "common/columns/rows.h"
#include "common/types/signature.h"
#include "executor/aggregates/group_rows.h"
#include "executor/state/synopsis.h"

namespace weir {

class SketchSettings;
struct SketchSpec;

// Rows to fold into their groups, in order, and the moments at which to read a group's value.
// The spans have an entry for each row.
struct Fold {
  std::span<const Column* const> args;
  std::span<const GroupId> groups;
  // 1 adds the row, -1 takes back one added before, and 0 skips it, as FILTER and DISTINCT ask.
  std::span<const int8_t> weights;
  // The row of `result` that gets the group's value just before, or just after, this row; or kNoRow.
  // A row that is skipped has its readings too.
  std::span<const RowIndex> read_before;
  std::span<const RowIndex> read_after;
  Column& result;
  RowErrors& errors;  // by row of `result`, for a value that cannot be given, such as an overflowed sum
};

// The columns in which an accumulator saves a group.
struct SavedForm {
  std::vector<Type> columns;
  // A group has any number of rows. Otherwise it has exactly one, and that is small.
  bool is_list = false;
};

// One aggregate call's state for all groups. Adding and removing never fail; only reading can.
// Reading does not change the state, so a retraction repeats the value that was emitted.
class Accumulator : public Synopsis {
 public:
  // Groups below `count` may be used from now on. A new group is empty.
  virtual void grow(size_t count) = 0;
  virtual void fold(const Fold& fold) = 0;
  // Row i of `result` gets the value of groups[i].
  virtual void read(std::span<const GroupId> groups, Column& result, RowErrors& errors) = 0;
  // Makes these groups empty, whatever they hold, and frees their memory.
  virtual void clear(std::span<const GroupId> groups) = 0;

  virtual bool can_merge() const = 0;
  // Adds the rows of from[i], which keeps them, to into[i].
  virtual void merge(std::span<const GroupId> from, std::span<const GroupId> into) = 0;

  virtual SavedForm saved_form(const std::vector<Type>& arg_types) const = 0;
  // Adds the group's values to `out`. `arity` is the number of the call's arguments.
  virtual void save(GroupId group, size_t arity, GroupRows& out) const = 0;
  // Adds row i of what an accumulator of the same call has saved to groups[i], which need not be empty.
  virtual void restore(std::span<const GroupId> groups, const Rows& saved) = 0;

  // Gives up accuracy as Sketch::shrink_to does. An exact accumulator has none to give up.
  virtual void shrink_to(int /*halvings*/) {}
};

// Which rows an accumulator must be able to take back. The fewer, the less min, for one, need keep.
enum class Retraction : uint8_t { None, OldestFirst, Any };

struct AggregateFunction {
  Signature signature;  // count(*) is "count" with no parameters
  std::function<std::unique_ptr<Accumulator>(Retraction)> make_accumulator;  // of an exact one
  SketchSpec (*make_sketch_spec)(const SketchSettings&) = nullptr;
};

// Every overload of every aggregate.
const std::vector<AggregateFunction>& aggregate_functions();

}  // namespace weir
