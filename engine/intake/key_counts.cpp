#include "engine/intake/key_counts.h"

#include "common/strings.h"
#include "engine/intake/rejections.h"

namespace weir {

void count_unique_keys(const Batch& round, const std::vector<size_t>& key, std::string_view sink,
                       CountedRows& counts) {
  const Rows keys = round.rows.pick_columns(key);
  const std::vector<Slot> slots = counts.find_or_add(keys);
  for (size_t first = 0, end = 0; first < round.size(); first = end) {
    end = round.end_of_step(first);
    for (size_t row = first; row < end; ++row) counts.count(slots[row]) += round.diff_of(row);
    for (size_t row = first; row < end; ++row) {
      if (counts.count(slots[row]) <= 1) continue;
      throw SqlError(sqlstate::kUniqueViolation, "two rows of \"{}\" have the key ({})", sink,
                     printable(row_text(keys, row, TimeZone()), 1000))
          .with_hint("The option key must name columns that tell the rows apart, such as those of GROUP BY.");
    }
  }
  for (const Slot slot : slots) {
    if (counts.count(slot) == 0) counts.erase(slot);
  }
}

}  // namespace weir
