// Decodes the two sides of joins.

#include <algorithm>
#include <array>

#include "upgrade/operators/decoders.h"

namespace weir::format1 {
namespace {

constexpr std::array<const char*, 2> kSideSynopses = {"left rows by key", "right rows by key"};
constexpr std::array<const char*, 2> kSideRoles = {"left rows", "right rows"};

// The places of the columns that a side stored: those that the join gave out, and then those that its
// conditions read.
std::vector<size_t> stored_columns(const plan::Node& join, size_t side) {
  const plan::Columns& input = join.inputs[side].columns;
  const plan::ColumnSet left = plan::ids_of(join.inputs[0].columns);
  std::vector<size_t> places;
  const auto add = [&](plan::ColumnId column) {
    if (left.contains(column) != (side == 0)) return;
    const size_t place = plan::index_of(input, column);
    if (std::ranges::count(places, place) == 0) places.push_back(place);
  };
  for (const plan::Column& column : join.columns) add(column.id);
  plan::ColumnSet tested;
  for (const plan::Expr& condition : join.as<plan::Join>()->conditions) condition.collect_columns(tested);
  for (const plan::Column& column : input) {
    if (tested.contains(column.id)) add(column.id);
  }
  return places;
}

// One side's rows, chained by key. A side that retracted had them in a pool, and indexed whole rows too.
class JoinSideImage {
 public:
  JoinSideImage(ByteReader& in, const plan::Node& join, size_t side)
      : input_(join.inputs[side]),
        stored_(stored_columns(join, side)),
        chains_(in.get_vector<Chain>()),
        next_(in.get_vector<Slot>()),
        partners_(in.get_vector<uint32_t>()),
        added_(in, plan::types_at(input_.columns, stored_)),
        removable_(in, plan::types_at(input_.columns, stored_)),
        back_links_(in.get_vector<BackLinks>()),
        identities_(in),
        identity_of_row_(back_links_.size(), kNoSlot) {
    const auto newest_twins = in.get_vector<Slot>();
    for (const Slot identity : identities_.slots()) {
      const auto older = [&](Slot row) { return at(back_links_, row).older_twin; };
      for (const Slot row : linked_slots(at(newest_twins, identity), back_links_.size(), older))
        identity_of_row_[row] = identity;
    }
    for (const plan::JoinKey& pair : join.as<plan::Join>()->keys)
      key_.push_back(plan::index_of(input_.columns, side == 0 ? pair.left : pair.right));
  }

  void write(const KeyTableImage& chain_keys, bool is_outer, TableSink& out) const {
    std::vector<Slot> rows;
    std::vector<Slot> chain_of_row(next_.size());
    for (Slot chain = 0; chain < chains_.size(); ++chain) {
      for (const Slot row :
           linked_slots(chains_[chain].first, next_.size(), [&](Slot at_row) { return at(next_, at_row); }))
        chain_of_row[rows.emplace_back(row)] = chain;
    }
    require(rows.size() == added_.size() + removable_.slots().size());
    in_parts(rows, [&](std::span<const Slot> slots) {
      Rows part = input_.properties.retracts
                      ? read(slots, removable_.read(slots), identities_, identity_of_row_,
                             first_places(input_.columns.size()))
                      : read(slots, added_.read(slots), chain_keys, chain_of_row, key_);
      if (is_outer)
        part.columns.push_back(column_of_each(slots, [&](Slot row) { return at(partners_, row); }));
      out.write(part);
    });
  }

 private:
  struct Chain {
    Slot first;
    Slot last;
  };

  struct BackLinks {
    Slot previous;
    Slot older_twin;
  };

  // Whole rows, from their stored columns and the columns `in_key` of their keys. Any others are NULL.
  Rows read(std::span<const Slot> rows, const Rows& stored, const KeyTableImage& keys,
            const std::vector<Slot>& key_of_row, const std::vector<size_t>& in_key) const {
    std::vector<Slot> key_slots(rows.size());
    std::ranges::transform(rows, key_slots.begin(), [&](Slot row) { return at(key_of_row, row); });
    const Rows values =
        keys.read(key_slots, plan::types_at(input_.columns, in_key), input_.properties.retracts);
    Rows whole = Rows::empty(plan::types_of(input_.columns)).gather(Selection(rows.size(), kNoRow));
    for (size_t c = 0; c < in_key.size(); ++c) whole.columns[in_key[c]] = values.columns[c];
    for (size_t c = 0; c < stored_.size(); ++c) whole.columns[stored_[c]] = stored.columns[c];
    return whole;
  }

  const plan::Node& input_;
  std::vector<size_t> stored_;
  std::vector<size_t> key_;
  // In the order of the image.
  std::vector<Chain> chains_;
  std::vector<Slot> next_;
  std::vector<uint32_t> partners_;
  RowLogImage added_;
  RowPoolImage removable_;
  std::vector<BackLinks> back_links_;
  KeyTableImage identities_;
  std::vector<Slot> identity_of_row_;
};

}  // namespace

void convert_join(const OperatorImage& image) {
  const plan::Join& join = *image.node().as<plan::Join>();
  expect_synopsis(image.in, "keys");
  const KeyTableImage chain_keys(image.in);
  for (size_t side = join.method == plan::Join::Method::Symmetric ? 0 : 1; side < 2; ++side) {
    expect_synopsis(image.in, kSideSynopses[side]);
    const bool is_outer =
        side == 0 ? join.kind != plan::Join::Kind::Inner : join.kind == plan::Join::Kind::Full;
    const std::vector<Type> types = plan::types_of(image.node().inputs[side].columns);
    image.begin(kSideRoles[side], is_outer ? followed_by(types, {TypeId::BigInt}) : types);
    JoinSideImage(image.in, image.node(), side).write(chain_keys, is_outer, image.out);
  }
}

void convert_interval_join(const OperatorImage& image) {
  struct Entry {
    Time due;
    uint32_t hash;
    uint32_t back;
    uint8_t matches_nothing;
    uint8_t has_joined;
  };
  for (size_t side = 0; side < 2; ++side) {
    expect_synopsis(image.in, kSideSynopses[side]);
    const std::vector<Type> types = plan::types_of(image.node().inputs[side].columns);
    const RowLogImage rows(image.in, types);
    const auto entries = image.in.get_vector<Entry>();
    require(entries.size() == rows.size());
    image.begin(kSideRoles[side], followed_by(types, {TypeId::BigInt, TypeId::Boolean}));
    in_parts(row_range(0, rows.size()), [&](std::span<const Slot> slots) {
      const std::span part = std::span(entries).subspan(slots[0], slots.size());
      image.out.write(followed_by(
          rows.read(slots), {column_of_each(part, &Entry::due), column_of_each(part, [](const Entry& entry) {
                               return entry.has_joined != 0;
                             })}));
    });
  }
}

}  // namespace weir::format1
