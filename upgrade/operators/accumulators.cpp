#include "upgrade/operators/accumulators.h"

#include <algorithm>
#include <map>

namespace weir::format1 {

std::vector<Type> NamedGroups::schema_with(const std::vector<Type>& columns) const {
  std::vector<Type> schema = types;
  schema.insert(schema.end(), columns.begin(), columns.end());
  return schema;
}

GroupTableWriter::GroupTableWriter(const OperatorImage& image, std::string role, const NamedGroups& names,
                                   const std::vector<Type>& columns)
    : RowBuilder(columns), out_(image.out), names_(names) {
  image.begin(std::move(role), names.schema_with(columns));
}

void GroupTableWriter::assign_to(Slot group) {
  groups_.resize(size(), group);
  if (is_full()) flush();
}

void GroupTableWriter::flush() {
  if (size() > 0) out_.write(side_by_side(names_.keys_of(groups_), take()));
  groups_.clear();
}

std::vector<Type> AccumulatorsImage::GroupedRows::types() const {
  std::vector<Type> types;
  for (const ColumnPtr& column : rows.columns) types.push_back(column->type());
  return types;
}

AccumulatorsImage::AccumulatorsImage(ByteReader& in, const std::vector<plan::AggregateCall>& calls,
                                     const plan::Columns& input, Retraction retraction) {
  // DISTINCT calls with the same arguments shared a table. The tables came in the order of those places.
  std::map<std::vector<size_t>, std::vector<size_t>> sharers;
  for (size_t c = 0; c < calls.size(); ++c) {
    const CallDecoder decoder(calls[c], input, retraction);
    GroupedRows states = read_call(in, calls[c], decoder);
    if (decoder.is_list()) {
      lists_.emplace_back(fmt::format("call {}", c), std::move(states));
    } else if (totals_) {
      require(states.rows.count == totals_->rows.count);
      totals_->rows = side_by_side(std::move(totals_->rows), states.rows);
    } else {
      totals_ = std::move(states);
    }
    if (calls[c].distinct) sharers[plan::indexes_of(input, calls[c].args)].push_back(c);
  }
  for (const auto& [args, sharing] : sharers) read_distinct(in, sharing, plan::types_at(input, args));
}

AccumulatorsImage::GroupedRows AccumulatorsImage::read_call(ByteReader& in, const plan::AggregateCall& call,
                                                            const CallDecoder& decoder) {
  if (is_sketch(call)) halvings_ = in.get<int32_t>();
  GroupedRows states;
  RowBuilder out(decoder.columns());
  // An array began with its size in bytes.
  for (size_t left = in.get_count() / decoder.struct_bytes().value_or(1); left > 0; --left) {
    decoder.read_group(in, out);
    states.starts.push_back(out.size());
  }
  states.rows = out.take();
  return states;
}

void AccumulatorsImage::read_distinct(ByteReader& in, const std::vector<size_t>& calls,
                                      const std::vector<Type>& types) {
  struct Links {
    Slot previous;
    Slot next;
  };
  const KeyTableImage values(in);
  const auto links = in.get_vector<Links>();
  const auto counts = in.get_vector<int64_t>();
  const auto first_of_group = in.get_vector<Slot>();
  for (size_t sharer = 0; sharer < calls.size(); ++sharer) {
    const auto count_of = [&](Slot value) { return at(counts, value * calls.size() + sharer); };
    GroupedRows table;
    std::vector<Slot> held;
    for (const Slot first : first_of_group) {
      for (const Slot value :
           linked_slots(first, links.size(), [&](Slot slot) { return at(links, slot).next; })) {
        if (count_of(value) != 0) held.push_back(value);
      }
      table.starts.push_back(held.size());
    }
    // A key ended with the number of its group, whose place the count takes.
    table.rows = values.read(held, followed_by(types, {TypeId::BigInt}));
    table.rows.columns.back() = column_of_each(held, count_of);
    lists_.emplace_back(fmt::format("distinct {}", calls[sharer]), std::move(table));
  }
}

void AccumulatorsImage::write_tables(const OperatorImage& image, const NamedGroups& names) const {
  if (halvings_) {
    image.begin("halvings", {TypeId::BigInt});
    image.out.write(row_of_integers({*halvings_}));
  }
  if (totals_) write(image, "totals", *totals_, names);
  for (const auto& [role, table] : lists_) write(image, role, table, names);
}

void AccumulatorsImage::write(const OperatorImage& image, std::string role, const GroupedRows& table,
                              const NamedGroups& names) {
  image.begin(std::move(role), names.schema_with(table.types()));
  // Sketches are large, so a part has fewer rows where the rows are long.
  constexpr size_t kPartBytes = size_t{1} << 20;
  const size_t part_rows =
      std::clamp<size_t>(kPartBytes * table.rows.count / (table.rows.bytes() + 1), 1, kPartRows);
  std::vector<Slot> groups;
  Selection picks;
  const auto flush = [&] {
    if (!picks.empty()) image.out.write(side_by_side(names.keys_of(groups), table.rows.gather(picks)));
    groups.clear();
    picks.clear();
  };
  for (const Slot group : names.groups) {
    for (size_t row = at(table.starts, group); row < at(table.starts, size_t{group} + 1); ++row) {
      groups.push_back(group);
      picks.push_back(row);
      if (picks.size() == part_rows) flush();
    }
  }
  flush();
}

}  // namespace weir::format1
