#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/batch.h"
#include "executor/synopses/key_table.h"
#include "executor/synopses/row_store.h"

namespace weir {

// Each partition's rows in order, with marks at two places, between which lie the rows that are chosen.
// A row that comes or goes moves a mark by one at most.
class Ranking final : public Synopsis {
 public:
  struct Shape {
    KeyLayout partition;
    KeyLayout order;  // tells apart any two rows that are not identical
    size_t first = 0;
    size_t end = SIZE_MAX;  // places [first, end) are chosen
    bool retracts = false;  // if not, rows from `end` on can never come back, and are not kept
  };

  Ranking(std::vector<Type> types, Shape shape);

  // The changes to the chosen rows, which are not net. A batch with rows to forget has no others.
  Batch apply(const Batch& batch);
  void clear();

  size_t bytes() const override;
  void save(ByteWriter& out) const override;
  void restore(ByteReader& in) override;

 private:
  using Order = std::pmr::multimap<std::pmr::string, Slot, std::less<>>;

  // The first row after the leading `place` rows, or the end.
  struct Mark {
    size_t place;
    Order::iterator next;
    int8_t sign;  // what a row that comes before the mark means for the result
  };

  struct Partition {
    Partition(Arena& arena, const Shape& shape);

    Order rows;
    Mark first;
    Mark end;
  };

  Partition& partition_at(Slot slot);
  bool can_skip(const Partition& partition, std::string_view key) const;
  void insert(Partition& partition, std::string_view key, Slot row, StepIndex step);
  void remove(Partition& partition, std::string_view key, StepIndex step);

  Shape shape_;
  Arena arena_;
  RowPool rows_;
  KeyTable partition_keys_;
  std::vector<std::unique_ptr<Partition>> partitions_;

  Changes changes_;
  std::vector<Slot> removed_;
};

}  // namespace weir
