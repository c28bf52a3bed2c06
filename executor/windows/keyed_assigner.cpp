#include "executor/windows/keyed_assigner.h"

namespace weir {

KeyedAssigner::KeyedAssigner(const plan::Node& node, int64_t ids_before) : ids_before_(ids_before) {
  const plan::Columns& input = node.input().columns;
  const std::vector<size_t> places = plan::indexes_of(input, node.as<plan::ClosingWindow>()->partition);
  key_ = key_of(places);
  key_types_ = plan::types_at(input, places);
}

Rows KeyedAssigner::names_of(std::span<const Slot> windows) const {
  std::vector<Slot> partitions;
  partitions.reserve(windows.size());
  for (const Slot window : windows) partitions.push_back(name_of(window).first);
  return followed_by(keys_of(partitions),
                     {column_of_each(windows, [&](Slot window) { return name_of(window).second; })});
}

std::vector<Slot> KeyedAssigner::find(const Rows& names) const {
  std::vector<Slot> slots = partitions_.find(Keys(names, key_of_all(key_.size(), false)));
  const auto* numbers = names.columns[key_.size()]->values<int64_t>();
  for (size_t row = 0; row < names.count; ++row) {
    const auto found = restored_.find(Name(slots[row], numbers[row]));
    require_sound(found != restored_.end());
    slots[row] = found->second;
  }
  return slots;
}

StateTable KeyedAssigner::ids_table() {
  StateTable table = ids_given_.table("window ids");
  table.finish = [this] { restored_ = decltype(restored_)(); };
  return table;
}

StateTable KeyedAssigner::partition_table(std::string role, std::initializer_list<Type> columns) const {
  return {std::move(role), followed_by(key_types_, columns), first_places(key_.size())};
}

std::vector<Slot> KeyedAssigner::restore_partitions(const Rows& part) {
  return partitions_.find_or_add(Keys(part, key_of_all(key_.size(), false)));
}

}  // namespace weir
