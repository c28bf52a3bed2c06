#include "executor/state/rank_tree.h"

#include <iterator>
#include <utility>

namespace weir {
namespace {

template <class T>
auto at(std::vector<T>& values, size_t index) {
  return values.begin() + static_cast<ptrdiff_t>(index);
}

template <class T>
std::vector<T> take_second_half(std::vector<T>& values) {
  const auto middle = at(values, values.size() / 2);
  std::vector<T> half(std::make_move_iterator(middle), std::make_move_iterator(values.end()));
  values.erase(middle, values.end());
  values.shrink_to_fit();
  return half;
}

// Nodes are never merged, so one that empties gives its memory back.
template <class T>
void erase_at(std::vector<T>& values, size_t index) {
  constexpr size_t kLeastCapacity = 8;
  values.erase(at(values, index));
  if (values.capacity() > std::max(4 * values.size(), kLeastCapacity)) values.shrink_to_fit();
}

}  // namespace

size_t RankTree::child_at(size_t& place) const {
  const std::vector<RankTree>& children = inner_->children;
  size_t index = 0;
  for (; index + 1 < children.size() && place >= children[index].size(); ++index)
    place -= children[index].size();
  return index;
}

void RankTree::list(size_t first, size_t count, std::vector<Slot>& rows) const {
  if (!inner_) {
    for (size_t place = first; place < entries_.size() && place - first < count; ++place)
      rows.push_back(entries_[place].row);
    return;
  }
  for (size_t index = child_at(first); index < inner_->children.size() && count > 0; ++index) {
    const size_t before = rows.size();
    inner_->children[index].list(std::exchange(first, 0), count, rows);
    count -= rows.size() - before;
  }
}

void RankTree::insert(size_t place, Entry entry) {
  insert_below(place, entry);
  if (entries_.size() <= kMostEntries) return;
  auto root = std::make_unique<Inner>();
  root->size = size();
  root->children.push_back(std::exchange(*this, {}));
  entries_.push_back(root->children[0].entries_[0]);
  inner_ = std::move(root);
  split_child(0);
}

void RankTree::insert_below(size_t place, Entry entry) {
  if (!inner_) {
    entries_.insert(at(entries_, place), entry);
    return;
  }
  const size_t index = child_at(place);
  RankTree& child = inner_->children[index];
  child.insert_below(place, entry);
  ++inner_->size;
  entries_[index] = child.entries_[0];
  if (child.entries_.size() > kMostEntries) split_child(index);
}

void RankTree::split_child(size_t index) {
  RankTree& left = inner_->children[index];
  RankTree right;
  right.entries_ = take_second_half(left.entries_);
  if (left.inner_) {
    right.inner_ = std::make_unique<Inner>();
    right.inner_->children = take_second_half(left.inner_->children);
    for (const RankTree& moved : right.inner_->children) right.inner_->size += moved.size();
    left.inner_->size -= right.inner_->size;
  }
  entries_.insert(at(entries_, index + 1), right.entries_[0]);
  inner_->children.insert(at(inner_->children, index + 1), std::move(right));
}

RankTree::Entry RankTree::erase(size_t place) {
  const Entry entry = erase_below(place);
  while (inner_ && entries_.size() == 1) *this = RankTree(std::move(inner_->children[0]));
  return entry;
}

RankTree::Entry RankTree::erase_below(size_t place) {
  if (!inner_) {
    const Entry entry = entries_[place];
    erase_at(entries_, place);
    return entry;
  }
  const size_t index = child_at(place);
  RankTree& child = inner_->children[index];
  const Entry entry = child.erase_below(place);
  --inner_->size;
  if (child.size() > 0) {
    entries_[index] = child.entries_[0];
  } else {
    erase_at(entries_, index);
    erase_at(inner_->children, index);
  }
  return entry;
}

}  // namespace weir
