#include "libweir/runtime/first_rows.h"

#include <algorithm>
#include <bit>

#include "common/error.h"

namespace weir::embedded {
namespace {

// Writes a difference seven bits at a time, with its sign in the lowest bit.
void put_difference(uint64_t difference, std::string& out) {
  uint64_t rest = std::rotl(static_cast<int64_t>(difference) < 0 ? difference ^ INT64_MAX : difference, 1);
  for (; rest >= 0x80; rest >>= 7) out += static_cast<char>(rest | 0x80);
  out += static_cast<char>(rest);
}

uint64_t get_difference(std::string_view& in) {
  uint64_t bits = 0;
  for (int shift = 0; shift < 64 && !in.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(in[0]);
    in.remove_prefix(1);
    bits |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return std::rotr(bits, 1) ^ (bits % 2 == 0 ? 0 : INT64_MAX);
  }
  throw SqlError(sqlstate::kDataCorrupted, "a list of rows' times is damaged");
}

// With its node in the map.
size_t bytes_of_run(const std::vector<RowOrder>& run) { return 80 + run.capacity() * sizeof(RowOrder); }

}  // namespace

void keep_first_of_each_time(std::vector<RowOrder>& rows) {
  if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows, {}, &RowOrder::time).begin(), rows.end());
}

std::string pack_row_orders(std::span<const RowOrder> rows) {
  std::string bytes;
  for (RowOrder last{0, 0}; const RowOrder& row : rows) {
    put_difference(static_cast<uint64_t>(row.time) - static_cast<uint64_t>(last.time), bytes);
    put_difference(row.position - last.position, bytes);
    last = row;
  }
  return bytes;
}

std::vector<RowOrder> unpack_row_orders(std::string_view bytes) {
  std::vector<RowOrder> rows;
  for (RowOrder row{0, 0}; !bytes.empty(); rows.push_back(row)) {
    row.time = static_cast<Time>(static_cast<uint64_t>(row.time) + get_difference(bytes));
    row.position += get_difference(bytes);
  }
  return rows;
}

void FirstRows::add(std::vector<RowOrder> rows) {
  if (rows.empty()) return;
  saved_.reset();
  keep_first_of_each_time(rows);
  const Run& run = runs_.emplace(rows[0].time, Run(rows.rbegin(), rows.rend()))->second;
  charge_.set(run_bytes_ += bytes_of_run(run));
}

std::span<const RowOrder> FirstRows::up_to(Time watermark) {
  const size_t known = reached_.size();
  while (!runs_.empty() && runs_.begin()->first <= watermark) {
    auto node = runs_.extract(runs_.begin());
    Run& run = node.mapped();
    for (; !run.empty() && run.back().time <= watermark; run.pop_back()) reached_.push_back(run.back());
    if (run.empty()) {
      charge_.set(run_bytes_ -= bytes_of_run(run));
    } else {
      node.key() = run.back().time;
      runs_.insert(std::move(node));
    }
  }
  if (reached_.size() > known) keep_first_of_each_time(reached_);
  return reached_;
}

void FirstRows::forget_before(Time watermark) {
  const auto kept = std::ranges::lower_bound(reached_, watermark, {}, &RowOrder::time);
  if (kept == reached_.begin()) return;
  saved_.reset();
  reached_ = std::vector(kept, reached_.end());
}

const std::string& FirstRows::save() {
  if (saved_) return *saved_;
  std::vector<RowOrder> all = reached_;
  for (const auto& [time, run] : runs_) all.insert(all.end(), run.rbegin(), run.rend());
  keep_first_of_each_time(all);
  return saved_.emplace(pack_row_orders(all));
}

}  // namespace weir::embedded
