#include <algorithm>

#include "engine/durability/durability.h"
#include "engine/sessions/database.h"

// The part of Database that keeps the record of rows that were left out or lost.
namespace weir {

bool Database::is_in_log(const Object& object) const {
  const auto listed = objects_.find(object.info->name);
  return listed != objects_.end() && listed->second.get() == &object && !object.is_provisional;
}

void Database::log_rejections() {
  if (rejections_.empty() || is_recovering_) return;
  auto [rows, counts] = rejections_.take();
  if (!durability_ || durability_->admits_rejected_rows(rows.bytes()))
    append_rows(*objects_.at(std::string(Rejections::kStreamName)), rows);
  if (!counts.empty()) log(entry::RejectionCounts{std::move(counts)});
  count_error_rows();
}

// The rows of a table that is being loaded wait until it is in the catalog.
void Database::count_error_rows() {
  std::erase_if(rejections_.error_counts(), [&](const auto& counted) {
    const auto listed = objects_.find(counted.first);
    if (listed == objects_.end()) return false;
    // Each query that reads a finite file meets its bad rows again.
    if (Object& object = *listed->second; !object.is_read_on_demand())
      set_error_rows(object, object.error_rows + counted.second);
    return true;
  });
}

void Database::set_error_rows(Object& object, int64_t count) {
  object.error_rows = count;
  if (is_in_log(object)) log(entry::ErrorRows{object.info->name, count});
}

void Database::note_loss(Object& object, std::string detail) {
  rejections_.add_note(object.info->name, detail);
  object.losses.push_back({object.info->name, take_positions(1), now(), std::move(detail)});
  if (is_in_log(object)) log(object.losses.back());
}

void Database::clear_losses(std::vector<Position> ids) {
  if (ids.empty()) return;
  std::ranges::sort(ids);
  for (const auto& [name, object] : objects_)
    std::erase_if(object->losses,
                  [&](const entry::Loss& loss) { return std::ranges::binary_search(ids, loss.id); });
  log(entry::ClearLosses{std::move(ids)});
}

}  // namespace weir
