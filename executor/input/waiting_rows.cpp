#include "executor/input/waiting_rows.h"

#include <algorithm>

namespace weir {
namespace {

bool is_later(const WaitingRows::Entry& a, const WaitingRows::Entry& b) { return a.order() > b.order(); }

}  // namespace

WaitingRows::WaitingRows(const std::vector<std::vector<Type>>& input_types) {
  for (const std::vector<Type>& types : input_types) rows_.push_back(std::make_unique<RowChunks>(types));
}

void WaitingRows::push_straggler(Entry entry) {
  stragglers_.push_back(entry);
  std::ranges::push_heap(stragglers_, is_later);
}

void WaitingRows::pop_straggler() {
  std::ranges::pop_heap(stragglers_, is_later);
  stragglers_.pop_back();
}

size_t WaitingRows::bytes() const {
  size_t total = in_order_.bytes() + bytes_of(stragglers_);
  for (const auto& rows : rows_) total += rows->bytes();
  return total;
}

void WaitingRows::save(ByteWriter& out) const {
  for (const auto& rows : rows_) rows->save(out);
  in_order_.save(out);
  out.put_vector(stragglers_);
}

void WaitingRows::restore(ByteReader& in) {
  for (const auto& rows : rows_) rows->restore(in);
  in_order_.restore(in);
  stragglers_ = in.get_vector<Entry>();
}

}  // namespace weir
