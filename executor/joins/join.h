#pragma once

#include <array>
#include <optional>
#include <vector>

#include "executor/joins/join_index.h"
#include "executor/joins/join_operator.h"
#include "executor/joins/subquery_errors.h"

namespace weir {

// An inner, left or full hash join, with any further condition on the pairs.
//
// Emits:  for each row that comes or goes, its pairs with the other side's rows, and on an outer side the
//         row with NULLs for as long as it has no partner. In a step the right input's changes apply first.
//         A look-up emits only for left rows.
// Keeps:  each side's rows until they are retracted. A look-up keeps only the right side's.
// Errors: a pair whose condition raises one is reported, and does not join. If the right side is a
//         correlated subquery, a left row fails while a row fails in that.
//
// A row with very many partners is worked through over several quanta.
class Join final : public JoinOperator {
 public:
  Join(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override;
  StateTables tables() override;

 private:
  struct Side {
    std::optional<JoinIndex> index;  // none on a look-up's left, whose slots are rows of its round
    Batch round;
    std::vector<Slot> chains;          // for each row, if it has an index
    std::vector<Slot> partner_chains;  // for each row
    size_t next_row = 0;
  };

  size_t advance() override;
  size_t scratch_bytes() const override {
    return rounds_.unfinished_bytes() + unaligned_[kLeft].unfinished_bytes() +
           unaligned_[kRight].unfinished_bytes();
  }
  bool start_round();
  void take_final_right_rows();
  void stage(std::array<Batch, 2> rounds);
  void finish_round();
  std::optional<Pair> apply_next_row();
  // On an outer side a row's pairs are followed by one with no partner, which marks its end.
  Pairs list_pairs();
  Pairs settle_outer_rows(const Pairs& pairs, const std::vector<bool>& joins);
  Rows read_side(size_t side, std::span<const Slot> slots, std::span<const size_t> columns) override;

  plan::OperatorId id_;
  plan::Join::Method method_;
  std::optional<SubqueryErrors> subquery_errors_;
  KeyTable chain_keys_;
  std::array<Side, 2> sides_;
  AlignedRounds rounds_;
  std::array<RoundBuffer, 2> unaligned_;  // in place of `rounds_`, for a final look-up
  bool right_is_final_ = false;
  bool in_round_ = false;
  std::optional<Pair> probe_;  // the next of the row whose partners are being listed
  uint32_t probe_partners_ = 0;
};

}  // namespace weir
