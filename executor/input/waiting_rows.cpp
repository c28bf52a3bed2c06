#include "executor/input/waiting_rows.h"

#include <algorithm>

namespace weir {
namespace {

bool is_later(const WaitingRows::Entry& a, const WaitingRows::Entry& b) {
  // The turns of one step's rows are close together, so their difference is right even when they wrap.
  return a.order() != b.order() ? a.order() > b.order() : static_cast<int32_t>(a.turn - b.turn) > 0;
}

}  // namespace

WaitingRows::WaitingRows(const std::vector<std::vector<Type>>& input_types) {
  for (const std::vector<Type>& types : input_types) rows_.push_back(std::make_unique<RowChunks>(types));
}

void WaitingRows::push_straggler(Entry entry) {
  entry.turn = turns_++;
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

void WaitingRows::save(uint32_t input, const StateTable::Write& write) {
  std::vector<Entry> part;
  const auto flush = [&] {
    std::vector<RowChunks::Place> places(part.size());
    std::ranges::transform(part, places.begin(), &Entry::place);
    write(followed_by(rows_[input]->read(places),
                      {column_of_each(part, &Entry::time), column_of_each(part, &Entry::row)}));
    part.clear();
  };
  const auto add = [&](const Entry& entry) {
    if (entry.input == input) part.push_back(entry);
    if (part.size() == kPartRows) flush();
  };
  for (size_t i = 0; i < in_order_.size(); ++i) add(in_order_[i]);
  std::vector<Entry> latest_first = stragglers_;
  std::ranges::sort(latest_first, is_later);
  std::for_each(latest_first.rbegin(), latest_first.rend(), add);
  flush();
}

StateTable WaitingRows::table(uint32_t input) {
  const auto restore = [this, input](const Rows& part) {
    const size_t width = rows_[input]->types().size();
    RowChunks::Place place = rows_[input]->add(first_columns(part, width));
    for (size_t row = 0; row < part.count; ++row, ++place.row)
      push(part.columns[width]->values<Time>()[row], part.columns[width + 1]->values<Position>()[row], input,
           place);
  };
  return {.role = fmt::format("waiting rows {}", input),
          .schema = followed_by(rows_[input]->types(), {TypeId::BigInt, TypeId::BigInt}),
          .save = std::bind_front(&WaitingRows::save, this, input),
          .restore = restore};
}

}  // namespace weir
