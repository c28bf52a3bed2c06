#include <algorithm>

#include "engine/writer/transaction.h"

// The part of Transaction that keeps others from changing what it has changed.
namespace weir {
namespace {

// Whether what was planned on the one version might not hold on the other.
bool is_restructured(const InfoPtr& before, const InfoPtr& after) {
  if (!before) return false;
  if (!after) return true;
  const auto* query = after->as<QueryInfo>();
  return !have_same_layout(*before, *after) || before->definition != after->definition ||
         (query && query->id != before->as<QueryInfo>()->id);
}

// Whether one of `changes` needs, or has the name of, something that `others` change.
bool builds_on(const Catalog::Changes& changes, const Catalog::Changes& others, const Catalog& committed) {
  const auto is_unsettled = [&](ObjectId needed) {
    const auto found = others.find(needed);
    return found != others.end() && is_restructured(committed.find(needed), found->second);
  };
  // Two replacements, each of which reads the other's object through further views, would make a cycle.
  std::set<ObjectId> seen;
  const std::function<bool(const ObjectInfo&)> reaches_unsettled = [&](const ObjectInfo& info) {
    return std::ranges::any_of(info.dependencies, [&](const Dependency& needed) {
      if (!seen.insert(needed.object).second) return false;
      const auto own = changes.find(needed.object);
      const InfoPtr next = own == changes.end() ? committed.find(needed.object) : own->second;
      return is_unsettled(needed.object) || (next && reaches_unsettled(*next));
    });
  };
  std::set<std::pair<ObjectId, std::string_view>> names;
  bool ends_role = false;
  for (const auto& [id, info] : others) {
    if (info) names.emplace(info->schema_id, info->own_name);
    const InfoPtr before = committed.find(id);
    ends_role |= before && before->kind == ObjectKind::Role && (!info || info->own_name != before->own_name);
  }
  return std::ranges::any_of(changes, [&](const auto& change) {
    const auto& [id, info] = change;
    if (others.contains(id)) return true;
    if (const InfoPtr before = committed.find(id);
        before && info && before->definition != info->definition && reaches_unsettled(*info))
      return true;
    // Grants name their roles, and an object's name is made from its schema's.
    return info && (ends_role || names.contains({info->schema_id, info->own_name}) ||
                    others.contains(info->schema_id) ||
                    std::ranges::any_of(info->dependencies, is_unsettled, &Dependency::object));
  });
}

}  // namespace

bool Transaction::try_claim(const Object& table, const std::optional<Rows>& removed,
                            const std::optional<Rows>& added) {
  has_row_claims_ = true;
  const Transaction* claimant = claimant_of(table, removed, added);
  return wait_for(claimant, [&] {
    return conflict_in(*table.info).with_detail("Each was waiting for rows of the other's.");
  });
}

bool Transaction::try_claim(const Catalog::Changes& changes) {
  const Catalog& committed = writer_.machine.catalog();
  const auto collides = [&](const Transaction* other) {
    const Catalog::Changes& theirs = other->catalog_.changes();
    return other != this && (builds_on(changes, theirs, committed) || builds_on(theirs, changes, committed));
  };
  const auto claimant = std::ranges::find_if(writer_.claimants, collides);
  return wait_for(claimant == writer_.claimants.end() ? nullptr : *claimant, [] {
    return SqlError(sqlstate::kDeadlockDetected, "deadlock detected")
        .with_detail("Each transaction was waiting for definitions of the other's.")
        .with_hint("Run the transaction again.");
  });
}

bool Transaction::wait_for(const Transaction* claimant, const std::function<SqlError()>& deadlock) {
  for (const Transaction* other = claimant; other; other = other->awaited_) {
    if (other == this) throw deadlock();
  }
  awaited_ = claimant;
  update_listing();
  return !claimant;
}

const Transaction* Transaction::claimant_of(const Object& table, const std::optional<Rows>& removed,
                                            const std::optional<Rows>& added) const {
  const InfoPtr own = catalog_.current(*table.info);
  for (const Transaction* other : writer_.claimants) {
    const auto found = other->tables_.find(own->id);
    if (other == this || !other->has_row_claims_ || found == other->tables_.end()) continue;
    if (have_same_layout(*found->second.info, *own) && found->second.changes.overlaps(removed, added))
      return other;
  }
  return nullptr;
}

void Transaction::release_row_claims() {
  has_row_claims_ = false;
  awaited_ = nullptr;
  update_listing();
  // Those that wait for its definitions will find that they must go on waiting.
  if (is_listed_) wake_waiters();
}

void Transaction::wake_waiters() {
  for (Transaction* other : writer_.claimants) {
    if (other->awaited_ != this) continue;
    other->awaited_ = nullptr;
    writer_.runtime.progress.notify();
  }
}

void Transaction::update_listing() {
  const bool must_be_listed = has_row_claims_ || awaited_ || !catalog_.changes().empty();
  if (std::exchange(is_listed_, must_be_listed) == must_be_listed) return;
  if (must_be_listed) {
    writer_.claimants.push_back(this);
  } else {
    writer_.claimants.remove(this);
    wake_waiters();
  }
}

}  // namespace weir
