#include "executor/sketches/cell_sketch.h"

#include <algorithm>
#include <numbers>

#include "common/encoding/text_form.h"
#include "common/limits.h"
#include "common/random/random_sequence.h"
#include "executor/sketches/hyper_log_log.h"
#include "executor/sketches/methods.h"
#include "executor/sketches/words.h"

namespace weir {
namespace {

constexpr uint64_t kLeastWidth = 16;
constexpr uint64_t kMostDepth = 1024;

// Where the cells are. A hash has `depth` places: in rows of their own for Count-Min, in one for the others.
struct Grid {
  explicit Grid(const StoredHeader& stored)
      : header(stored), width(((header.width - 1) >> header.halvings) + 1) {}

  size_t bytes() const {
    if (header.kind == StoredKind::CountMin) return width * header.depth * sizeof(int64_t);
    return header.kind == StoredKind::Bloom ? (width + 7) / 8 : width;
  }
  size_t most_journal_bytes() const { return std::clamp<size_t>(bytes() / 8 * 8, 128, 4096); }

  size_t place_of(uint64_t hash, size_t turn) const {
    if (header.kind != StoredKind::HyperLogLog)
      hash = RandomSequence::mix(hash + turn * RandomSequence::kGoldenRatio);
    const auto place = static_cast<size_t>(UInt128{hash} * header.width >> 64) >> header.halvings;
    return header.kind == StoredKind::CountMin ? turn * width + place : place;
  }

  uint64_t get(std::string_view cells, size_t place) const {
    if (header.kind == StoredKind::CountMin) return load_at<uint64_t>(cells, place * sizeof(uint64_t));
    return header.kind == StoredKind::Bloom ? cells[place / 8] >> place % 8 & 1
                                            : static_cast<uint8_t>(cells[place]);
  }

  void raise(char* cells, size_t place, uint64_t value) const {
    if (header.kind == StoredKind::CountMin) {
      value += get({cells, bytes()}, place);
      std::memcpy(cells + place * sizeof value, &value, sizeof value);
    } else if (header.kind == StoredKind::Bloom) {
      cells[place / 8] = static_cast<char>(cells[place / 8] | value << place % 8);
    } else {
      cells[place] = static_cast<char>(std::max<uint64_t>(static_cast<uint8_t>(cells[place]), value));
    }
  }

  void add(char* cells, uint64_t hash) const {
    const uint64_t value = header.kind == StoredKind::HyperLogLog ? hll::level_of(hash) : 1;
    for (size_t turn = 0; turn < header.depth; ++turn) raise(cells, place_of(hash, turn), value);
  }

  // The other is at least as wide.
  void fold_in(char* cells, const CellView& other) const {
    const Grid from(other.header);
    const int shift = header.halvings - other.header.halvings;
    if (shift == 0 && header.kind == StoredKind::Bloom) {
      std::ranges::transform(other.cells, std::span(cells, bytes()), cells, std::bit_or<>());
      return;
    }
    for (size_t row = 0; row < (header.kind == StoredKind::CountMin ? header.depth : 1); ++row) {
      for (size_t place = 0; place < from.width; ++place)
        raise(cells, row * width + (place >> shift), from.get(other.cells, row * from.width + place));
    }
  }

  StoredHeader header;
  size_t width;
};

// Values of the types of one family are equal if their hashes are.
TypeId family_of(Type type) {
  return type.is_number() ? TypeId::Numeric : type.is_string() ? TypeId::Text : type.id;
}

// A value of another family is read as a literal would be.
uint64_t hash_for(const StoredHeader& header, const Column& values, size_t row) {
  if (family_of(values.type()) == header.input) return hash_at(values, row);
  std::string text;
  format_into(values, row, TimeZone(), text);
  Column converted(header.input, 1);
  parse_into(text, TimeZone(), converted, 0);
  return hash_at(converted, 0);
}

std::vector<uint64_t> distinct_hashes(const CellView& view) {
  std::vector<uint64_t> hashes(view.journal_size());
  for (size_t i = 0; i < hashes.size(); ++i) hashes[i] = view.journal_at(i);
  std::ranges::sort(hashes);
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  return hashes;
}

int64_t copies_in_journal(const CellView& view, uint64_t hash) {
  int64_t copies = 0;
  for (size_t i = 0; i < view.journal_size(); ++i) copies += static_cast<int64_t>(view.journal_at(i) == hash);
  return copies;
}

std::string describe(const StoredHeader& header) {
  const std::string values = header.input == TypeId::Numeric ? "numbers" : Type(header.input).name();
  if (header.kind == StoredKind::HyperLogLog)
    return fmt::format("hll() of {} with precision {}", values, std::countr_zero(header.width));
  return fmt::format("{}() of {} with {} cells and {} hashes", name_of(header.kind), values, header.width,
                     header.depth);
}

SketchSpec cell_spec(StoredKind kind, Type input, double width, double depth, double bytes) {
  SketchSettings::check_size(bytes);
  return spec_of<CellSketch>(
      Words::Hashes,
      StoredHeader{.kind = kind,
                   .input = family_of(input),
                   .width = std::max(kLeastWidth, static_cast<uint64_t>(width)),
                   .depth = std::clamp<uint64_t>(static_cast<uint64_t>(depth), 1, kMostDepth)});
}

}  // namespace

CellView CellView::of(std::string_view sketch, const StoredHeader& header) {
  header.require(header.input > TypeId::Unknown && Type(header.input).exists() &&
                 header.halvings <= kMostHalvings && header.width >> header.halvings >= kLeastWidth &&
                 header.width <= 8 * limits::kSketchBytes && header.depth >= 1 && header.depth <= kMostDepth);
  if (header.kind == StoredKind::HyperLogLog)
    header.require(std::has_single_bit(header.width) && header.width <= uint64_t{1} << hll::kMostPrecision &&
                   header.depth == 1);
  const size_t full_bytes = Grid(header).bytes();
  const size_t cell_bytes = header.has_cells ? full_bytes : 0;
  sketch.remove_prefix(sizeof header);
  header.require(full_bytes <= limits::kSketchBytes && sketch.size() >= cell_bytes &&
                 (sketch.size() - cell_bytes) % sizeof(uint64_t) == 0);
  return {header, sketch.substr(0, cell_bytes), sketch.substr(cell_bytes)};
}

CellSketch::CellSketch(const StoredHeader& header) {
  replace(std::string(reinterpret_cast<const char*>(&header), sizeof header));
}

void CellSketch::replace(std::string bytes) {
  const auto header = load_at<StoredHeader>(bytes, 0);
  const Grid grid(header);
  full_size_ = sizeof header + (header.has_cells ? grid.bytes() : 0) + grid.most_journal_bytes();
  bytes_ = std::make_shared<std::string>(std::move(bytes));
  is_lent_ = false;
}

void CellSketch::add(const Items& items) {
  for (const RowIndex row : items.rows) take(items.words[row]);
}

void CellSketch::take(uint64_t hash) {
  if (bytes_->size() >= full_size_) empty_journal();
  if (bytes_->size() + sizeof hash > bytes_->capacity()) {
    std::string roomier;
    roomier.reserve(std::min(full_size_, 2 * bytes_->size()));
    replace(std::move(roomier.append(*bytes_)));
  }
  append_plain(hash, *bytes_);
}

void CellSketch::empty_journal() {
  const CellView before = view();
  if (!before.header.has_cells && before.header.kind != StoredKind::CountMin) {
    const std::vector<uint64_t> hashes = distinct_hashes(before);
    if (2 * hashes.size() * sizeof(uint64_t) <= Grid(before.header).most_journal_bytes()) {
      std::string bytes = bytes_->substr(0, sizeof(StoredHeader));
      for (const uint64_t hash : hashes) append_plain(hash, bytes);
      return replace(std::move(bytes));
    }
  }
  char* cells = cells_to_write();
  const CellView now = view();
  const Grid grid(now.header);
  for (size_t i = 0; i < now.journal_size(); ++i) grid.add(cells, now.journal_at(i));
  bytes_->resize(bytes_->size() - now.journal.size());
}

char* CellSketch::cells_to_write() {
  CellView now = view();
  if (is_lent_ || !now.header.has_cells) {
    const Grid grid(now.header);
    std::string bytes;
    bytes.reserve(sizeof now.header + grid.bytes() + grid.most_journal_bytes());
    now.header.has_cells = 1;
    append_plain(now.header, bytes);
    bytes.append(now.cells).resize(sizeof now.header + grid.bytes());
    replace(std::move(bytes.append(now.journal)));
  }
  return bytes_->data() + sizeof(StoredHeader);
}

void CellSketch::merge(const CellView& other) {
  const auto shape = [](const StoredHeader& header) {
    return std::tuple(header.kind, header.input, header.width, header.depth);
  };
  if (shape(view().header) != shape(other.header)) {
    throw SqlError(sqlstate::kInvalidParameter, "cannot merge unlike sketches")
        .with_detail(
            fmt::format("One is {}, and another {}.", describe(view().header), describe(other.header)))
        .with_hint("Make all with one function, from one type of value, and with the same parameters.");
  }
  shrink_to(other.header.halvings);
  if (other.header.has_cells) {
    char* cells = cells_to_write();
    Grid(view().header).fold_in(cells, other);
  }
  for (size_t i = 0; i < other.journal_size(); ++i) take(other.journal_at(i));
}

Answer CellSketch::answer() {
  is_lent_ = true;
  return SharedBytes{bytes_, bytes_->size()};
}

void CellSketch::shrink_to(int halvings) {
  StoredHeader header = view().header;
  while (header.width >> halvings < kLeastWidth) --halvings;
  if (halvings <= header.halvings) return;
  header.halvings = halvings;
  header.has_cells = 0;
  CellSketch narrower(header);
  narrower.merge(view());
  *this = std::move(narrower);
}

SketchSpec hll_spec(const SketchSettings& settings) {
  const int64_t precision =
      settings.integer(0, "precision", hll::kLeastPrecision, hll::kMostPrecision, hll::kDefaultPrecision);
  const double registers = std::exp2(precision);
  return cell_spec(StoredKind::HyperLogLog, settings.input, registers, 1, registers);
}

// Cormode and Muthukrishnan, 2005.
SketchSpec count_min_spec(const SketchSettings& settings) {
  const double width = std::ceil(std::numbers::e / settings.fraction(0, "epsilon", 0.001));
  const double depth = std::ceil(-std::log(settings.fraction(1, "delta", 0.01)));
  return cell_spec(StoredKind::CountMin, settings.input, width, depth, width * depth * sizeof(int64_t));
}

SketchSpec bloom_spec(const SketchSettings& settings) {
  const auto capacity = static_cast<double>(settings.integer(0, "capacity", 1, INT64_MAX, 100'000));
  const double hashes = -std::log2(settings.fraction(1, "fpp", 0.01));
  const double bits = std::ceil(capacity * hashes / std::numbers::ln2);
  return cell_spec(StoredKind::Bloom, settings.input, bits, std::round(hashes), bits / 8);
}

int64_t hll_count(std::string_view sketch) {
  const CellView view = CellView::of(sketch, StoredHeader::read(sketch, StoredKind::HyperLogLog));
  if (view.cells.empty()) return std::ssize(distinct_hashes(view));
  std::string cells(view.cells);
  const Grid grid(view.header);
  for (size_t i = 0; i < view.journal_size(); ++i) grid.add(cells.data(), view.journal_at(i));
  return hll::estimate(hll::levels_of({reinterpret_cast<const uint8_t*>(cells.data()), cells.size()}));
}

int64_t count_min_estimate(std::string_view sketch, const Column& values, size_t row) {
  const CellView view = CellView::of(sketch, StoredHeader::read(sketch, StoredKind::CountMin));
  const uint64_t hash = hash_for(view.header, values, row);
  if (view.cells.empty()) return copies_in_journal(view, hash);
  const Grid grid(view.header);
  uint64_t least = UINT64_MAX;
  for (size_t turn = 0; turn < view.header.depth; ++turn) {
    const size_t place = grid.place_of(hash, turn);
    uint64_t count = grid.get(view.cells, place);
    // As if the journal had been emptied, so that a merge of parts gives what the whole would.
    for (size_t i = 0; i < view.journal_size() && count < least; ++i)
      count += static_cast<uint64_t>(grid.place_of(view.journal_at(i), turn) == place);
    least = std::min(least, count);
  }
  return static_cast<int64_t>(least);
}

bool bloom_contains(std::string_view sketch, const Column& values, size_t row) {
  const CellView view = CellView::of(sketch, StoredHeader::read(sketch, StoredKind::Bloom));
  const uint64_t hash = hash_for(view.header, values, row);
  const Grid grid(view.header);
  bool is_in_cells = !view.cells.empty();
  for (size_t turn = 0; turn < view.header.depth && is_in_cells; ++turn)
    is_in_cells = grid.get(view.cells, grid.place_of(hash, turn)) != 0;
  return is_in_cells || copies_in_journal(view, hash) > 0;
}

}  // namespace weir
