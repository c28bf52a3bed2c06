#include "engine/writer/index_memory.h"

#include <algorithm>
#include <set>

#include "engine/queries/memory_budget.h"
#include "engine/queries/query.h"

namespace weir {
namespace {

bool is_an_index(const InfoPtr& info) { return info && info->kind == ObjectKind::Index; }

size_t rows_after(Object& target, std::span<const entry::TableRows::Change> changes) {
  const size_t rows = target.channel->contents().distinct_rows();
  const auto change = std::ranges::find(changes, target.info->id, &entry::TableRows::Change::table);
  if (change == changes.end()) return rows;
  return change->added.count + (change->removed ? rows - std::min(rows, change->removed->count) : 0);
}

}  // namespace

void check_index_memory(const Runtime& runtime, const Transaction& transaction,
                        std::span<const entry::TableRows::Change> changes) {
  const Catalog& catalog = transaction.catalog();
  std::set<ObjectId> targets;
  for (const ObjectPtr& draft : transaction.drafts()) targets.insert(draft->info->id);
  for (const auto& [id, info] : catalog.changes()) {
    if (is_an_index(info)) targets.insert(info->dependencies.at(0).object);
  }

  size_t total = 0;
  for (const ObjectId id : targets) {
    const InfoPtr info = catalog.find(id);
    const ObjectPtr target = info ? transaction.object_of(*info) : nullptr;
    if (!target || !target->channel || info->is_stream) continue;
    const TableRows& rows = target->channel->contents();
    const size_t wanted =
        std::ranges::count_if(catalog.dependants_of(id), is_an_index) * rows_after(*target, changes);
    const size_t held = rows.indexes().size() * rows.distinct_rows();
    if (wanted <= held) continue;
    const size_t bytes = (wanted - held) * OrderedIndex::kRowBytes;
    if (target->query) check_memory_for_indexes(*target->query, bytes);
    check_memory_for_indexes(runtime, total += bytes);
  }
}

}  // namespace weir
