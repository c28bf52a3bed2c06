#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include <utility>
#include <vector>

#include "executor/state/key_table.h"
#include "executor/windows/assigner.h"

namespace weir {

// An assigner in which each partition has windows of its own: sessions, or count windows.
class KeyedAssigner : public WindowAssigner {
 public:
  KeyedAssigner(const plan::Node& node, int64_t ids_before);

  std::vector<Type> name_types() const final { return followed_by(key_types_, {TypeId::BigInt}); }
  Rows names_of(std::span<const Slot> windows) const final;
  std::vector<Slot> find(const Rows& names) const final;

 protected:
  using Name = std::pair<Slot, int64_t>;  // a partition, and the number of one of its windows

  virtual Name name_of(Slot window) const = 0;

  int64_t next_id() { return ids_before_ + ++ids_given_.value; }
  // "window ids": how many a lane has given. After a restore every lane counts on from the greatest.
  StateTable ids_table();
  // A table whose columns are a partition's keys and then `columns`.
  StateTable partition_table(std::string role, std::initializer_list<Type> columns) const;
  Rows keys_of(std::span<const Slot> partitions) const { return partitions_.read(partitions, key_types_); }
  // The partition of each row of such a table.
  std::vector<Slot> restore_partitions(const Rows& part);
  // Lets `find` know of a window that has been restored.
  void note_restored(Slot window) { restored_.emplace(name_of(window), window); }

  KeyLayout key_;
  KeyTable partitions_;

 private:
  std::vector<Type> key_types_;
  int64_t ids_before_;
  ValueSynopsis<int64_t> ids_given_{0};
  boost::unordered_flat_map<Name, Slot> restored_;  // empty once the restore has finished
};

}  // namespace weir
