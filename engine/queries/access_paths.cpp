#include "engine/queries/access_paths.h"

#include <algorithm>

#include "engine/queries/memory_budget.h"
#include "executor/expressions/stages.h"
#include "executor/state/key_table.h"

namespace weir {
namespace {

using plan::ColumnTest;
using plan::ColumnTests;

// The shortest list of values that the tests give a column, or null.
const ColumnTest* equality_on(size_t ordinal, const ColumnTests& tests) {
  const ColumnTest* best = nullptr;
  for (const ColumnTest& test : tests) {
    if (test.ordinal == ordinal && test.kind == ColumnTest::Kind::In &&
        (!best || test.values->size() < best->values->size()))
      best = &test;
  }
  return best;
}

bool bounds(const ColumnTest& test, size_t ordinal) {
  return test.ordinal == ordinal && test.kind != ColumnTest::Kind::In;
}

// The values of a layout's first columns, for as many as have some and are cheaper to look up than to scan.
std::vector<ColumnPtr> fixed_prefix(const KeyLayout& layout, const ColumnTests& tests, size_t rows) {
  const size_t most_look_ups = std::max<size_t>(rows / 4, 64);
  std::vector<ColumnPtr> prefix;
  size_t look_ups = 1;
  for (const KeyColumn& column : layout) {
    const ColumnTest* test = equality_on(column.index, tests);
    if (!test || (look_ups *= test->values->size()) > most_look_ups) break;
    prefix.push_back(test->values);
  }
  return prefix;
}

// Each distinct combination of a value from every column.
Rows combinations_of(const std::vector<ColumnPtr>& columns) {
  Rows result{.count = 1};
  for (const ColumnPtr& column : columns) {
    const Rows values{{column}, column->size()};
    Selection distinct;
    KeyTable().find_or_add(Keys(values, {{.index = 0}}), &distinct);
    Selection earlier;
    Selection added;
    for (RowIndex row = 0; row < result.count; ++row) {
      earlier.insert(earlier.end(), distinct.size(), row);
      added.insert(added.end(), distinct.begin(), distinct.end());
    }
    result = side_by_side(result.gather(earlier), values.gather(added));
  }
  return result;
}

// Places in an index.
struct Stretch {
  size_t size() const { return end > first ? end - first : 0; }

  size_t first;
  size_t end;
};

// The rows that begin with `prefix`, and are within the tests' bounds on the next column.
Stretch stretch_of(const OrderedIndex& index, std::vector<Cell> prefix, const ColumnTests& tests) {
  using Kind = ColumnTest::Kind;
  Stretch stretch{index.count_before(prefix, false), index.count_before(prefix, true)};
  if (prefix.size() == index.layout().size()) return stretch;
  const KeyColumn& column = index.layout()[prefix.size()];
  const auto narrow = [&](bool is_start, Cell value, bool includes_it) {
    prefix.push_back(value);
    const size_t place = index.count_before(prefix, is_start != includes_it);
    prefix.pop_back();
    stretch = is_start ? Stretch{std::max(stretch.first, place), stretch.end}
                       : Stretch{stretch.first, std::min(stretch.end, place)};
  };
  for (const ColumnTest& test : tests) {
    if (!bounds(test, column.index)) continue;
    const bool is_lower = test.kind == Kind::Above || test.kind == Kind::From;
    narrow(is_lower != column.descending, test.values->values<std::byte>(),
           test.kind == Kind::From || test.kind == Kind::Through);
    narrow(column.nulls_first, nullptr, false);
  }
  return stretch;
}

// Counts the rows that get through the nodes below a LIMIT. One that fails is left for the query to report.
class LimitCounter {
 public:
  LimitCounter(const plan::WantedRows& wanted, int64_t hidden, const TimeZone& zone)
      : ordinals_(wanted.ordinals),
        missing_(saturating_add(wanted.first->count, hidden)),
        functions_{zone},
        stages_(functions_, [](const RowErrors& /*errors*/, const Batch& /*batch*/) {}) {
    const auto& chain = wanted.first->chain;
    const auto last_filter = std::find_if(chain.rbegin(), chain.rend(),
                                          [](const plan::Node* node) { return node->as<plan::Filter>(); });
    for (auto node = chain.begin(); node != last_filter.base(); ++node) stages_.append(**node);
  }

  // How many rows to look at next, which grows for as long as too few get through. Zero once there are
  // enough.
  size_t next_part() {
    if (missing_ <= 0) return 0;
    part_rows_ = std::max<size_t>(2 * part_rows_, missing_);
    return part_rows_;
  }

  void count(const TableRows& rows, std::span<const Slot> slots) {
    Selection passed = row_range(0, slots.size());
    stages_.apply(
        Batch::in_step(rows.table().store().read(slots, ordinals_), share(Timeline{Step::initial()})),
        &passed);
    for (const RowIndex row : passed) missing_ -= rows.copies(slots[row]);
  }

 private:
  const std::vector<size_t>& ordinals_;
  int64_t missing_;
  size_t part_rows_ = 0;
  FunctionContext functions_;
  Stages stages_;
};

// Reads from one end of a stretch until the counter has enough, and then the rows that tie with the last one
// in the index's first `tie_columns`.
void list_first_in_order(const TableRows& rows, const OrderedIndex& index, Stretch left, bool is_backwards,
                         size_t tie_columns, LimitCounter& counter, std::vector<Slot>& slots) {
  const auto take = [&](size_t count) {
    count = std::min(count, left.size());
    const size_t first = is_backwards ? (left.end -= count) : std::exchange(left.first, left.first + count);
    index.list(first, first + count, slots);
    return std::span(slots).last(count);
  };
  Slot last = kNoSlot;
  for (size_t part = counter.next_part(); part > 0 && left.size() > 0; part = counter.next_part()) {
    const std::span<const Slot> taken = take(part);
    last = is_backwards ? taken.front() : taken.back();
    counter.count(rows, taken);
  }
  if (last == kNoSlot || left.size() == 0) return;
  std::vector<Cell> tie;
  for (const KeyColumn& column : std::span(index.layout()).first(tie_columns))
    tie.push_back(rows.table().store().at(last, column.index));
  const size_t place = index.count_before(tie, !is_backwards);
  take(is_backwards ? left.end - place : place - left.first);
}

}  // namespace

struct AccessPaths::Path {
  enum class Kind : uint8_t { ByKey, Ordered };

  // Equalities count most, then an order that a LIMIT can stop in, and then a range.
  auto merit() const { return std::tuple(prefix.size(), ordered_columns > 0, has_range, index != nullptr); }

  Kind kind;
  const ColumnTests* tests;
  std::vector<ColumnPtr> prefix;
  const OrderedIndex* index = nullptr;  // with none, an Ordered path goes by the order of the key
  bool has_range = false;
  size_t ordered_columns = 0;  // so many after the prefix have the order of the LIMIT
  bool is_backwards = false;
};

AccessPaths::AccessPaths(Runtime& runtime, const plan::Plan& plan, size_t input, TimeZone zone,
                         const std::function<const Rows*(size_t)>& contents_of)
    : runtime_(runtime), zone_(std::move(zone)), scans_(plan::find_wanted_rows(plan, input)) {
  for (plan::WantedRows& wanted : scans_) {
    for (const auto& [ordinal, other_input, other_ordinal] : wanted.joined) {
      const Rows* other = contents_of(other_input);
      if (!other) continue;
      for (ColumnTests& tests : wanted.alternatives)
        tests.push_back({ordinal, ColumnTest::Kind::In, other->columns[other_ordinal]});
    }
  }
}

std::optional<AccessPaths::Path> AccessPaths::choose(const TableRows& rows, const ColumnTests& tests,
                                                     const plan::FirstRows* first) const {
  const KeyLayout key = key_of(rows.table().key());
  if (auto prefix = fixed_prefix(key, tests, rows.distinct_rows());
      !key.empty() && prefix.size() == key.size())
    return Path{Path::Kind::ByKey, &tests, std::move(prefix)};

  std::optional<Path> best;
  const auto consider = [&](const KeyLayout& layout, const OrderedIndex* index) {
    Path path{Path::Kind::Ordered, &tests, fixed_prefix(layout, tests, rows.distinct_rows()), index};
    const auto rest = std::span(layout).subspan(path.prefix.size());
    path.has_range = !rest.empty() && std::ranges::any_of(tests, [&](const auto& test) {
      return bounds(test, rest[0].index);
    });
    for (; first && path.ordered_columns < std::min(rest.size(), first->order.size());
         ++path.ordered_columns) {
      const KeyColumn& has = rest[path.ordered_columns];
      const plan::FirstRows::Order& wants = first->order[path.ordered_columns];
      if (path.ordered_columns == 0) path.is_backwards = has.descending != wants.descending;
      if (has.index != wants.ordinal || (has.descending != wants.descending) != path.is_backwards ||
          (has.nulls_first != wants.nulls_first) != path.is_backwards)
        break;
    }
    const bool helps = !path.prefix.empty() || path.has_range || path.ordered_columns > 0;
    if (helps && (!best || path.merit() > best->merit())) best = std::move(path);
  };
  for (const OrderedIndex* index : rows.indexes()) consider(index->layout(), index);
  // Twice its size, so that it is not dropped again at once.
  if (rows.has_key_order() ||
      has_room_for_cache(runtime_, 2 * rows.distinct_rows() * OrderedIndex::kRowBytes))
    consider(key, nullptr);
  return best;
}

void AccessPaths::follow(const Path& path, TableRows& rows, const plan::WantedRows& wanted, int64_t hidden,
                         std::vector<Slot>& slots) const {
  const Rows prefixes = combinations_of(path.prefix);
  if (path.kind == Path::Kind::ByKey) return rows.table().list_by_key(prefixes, slots);

  const OrderedIndex& index = path.index ? *path.index : rows.key_order(runtime_.caches);
  const Cells cells(prefixes);
  for (size_t row = 0; row < prefixes.count; ++row) {
    std::vector<Cell> prefix;
    for (size_t column = 0; column < path.prefix.size(); ++column) prefix.push_back(cells.at(row, column));
    const Stretch stretch = stretch_of(index, prefix, *path.tests);
    // The first rows of all are among the first of each stretch.
    if (path.ordered_columns > 0) {
      LimitCounter counter(wanted, hidden, zone_);
      list_first_in_order(rows, index, stretch, path.is_backwards, prefix.size() + path.ordered_columns,
                          counter, slots);
    } else if (stretch.size() > 0) {
      index.list(stretch.first, stretch.end, slots);
    }
  }
}

bool AccessPaths::is_selective(const TableRows& rows) const {
  return std::ranges::all_of(scans_, [&](const plan::WantedRows& wanted) {
    return std::ranges::all_of(wanted.alternatives, [&](const ColumnTests& tests) {
      return choose(rows, tests, wanted.first ? &*wanted.first : nullptr).has_value();
    });
  });
}

Rows AccessPaths::read(TableRows& rows, int64_t hidden) const {
  std::vector<std::pair<Path, const plan::WantedRows*>> paths;
  for (const plan::WantedRows& wanted : scans_) {
    for (const ColumnTests& tests : wanted.alternatives) {
      std::optional<Path> path = choose(rows, tests, wanted.first ? &*wanted.first : nullptr);
      if (!path) return rows.all();
      paths.emplace_back(std::move(*path), &wanted);
    }
  }
  std::vector<Slot> slots;
  for (const auto& [path, wanted] : paths) {
    follow(path, rows, *wanted, hidden, slots);
    // Paths that overlap must not cost more than reading everything.
    if (slots.size() > rows.distinct_rows()) return rows.all();
  }
  std::ranges::sort(slots);
  slots.erase(std::ranges::unique(slots).begin(), slots.end());
  return rows.read_copies(slots);
}

}  // namespace weir
