#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "upgrade/operators/call_images.h"
#include "upgrade/operators/decoders.h"

namespace weir::format1 {

// The groups whose state is to be written, and the columns that name them in today's tables.
struct NamedGroups {
  // The types of the names, and then these.
  std::vector<Type> schema_with(const std::vector<Type>& columns) const;

  std::vector<Type> types;
  std::vector<Slot> groups;
  std::function<Rows(std::span<const Slot>)> keys_of;
};

// Writes a table whose rows are made one by one, each after the name of its group.
class GroupTableWriter : public RowBuilder {
 public:
  GroupTableWriter(const OperatorImage& image, std::string role, const NamedGroups& names,
                   const std::vector<Type>& columns);

  // Gives the group the rows that have been added since the last call.
  void assign_to(Slot group);
  // Must be called after the last row.
  void flush();

 private:
  TableSink& out_;
  const NamedGroups& names_;
  std::vector<Slot> groups_;
};

// The image of the accumulators of some calls, for groups that their owner numbered.
class AccumulatorsImage {
 public:
  // `input` has the columns that the accumulators were given.
  AccumulatorsImage(ByteReader& in, const std::vector<plan::AggregateCall>& calls, const plan::Columns& input,
                    Retraction retraction);

  // Writes the tables that today's Accumulators has.
  void write_tables(const OperatorImage& image, const NamedGroups& names) const;

 private:
  // Rows in the order of their groups.
  struct GroupedRows {
    std::vector<Type> types() const;

    Rows rows;
    std::vector<size_t> starts = {0};  // of each group, and the end of the last
  };

  GroupedRows read_call(ByteReader& in, const plan::AggregateCall& call, const CallDecoder& decoder);
  void read_distinct(ByteReader& in, const std::vector<size_t>& calls, const std::vector<Type>& types);
  static void write(const OperatorImage& image, std::string role, const GroupedRows& table,
                    const NamedGroups& names);

  std::optional<int> halvings_;
  std::optional<GroupedRows> totals_;
  std::vector<std::pair<std::string, GroupedRows>> lists_;  // with their roles
};

}  // namespace weir::format1
