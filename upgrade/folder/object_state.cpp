#include "upgrade/folder/object_state.h"

#include <algorithm>

#include "common/encoding/tagged.h"
#include "upgrade/folder/layouts.h"
#include "upgrade/folder/old_connectors.h"
#include "upgrade/folder/spool.h"
#include "upgrade/plans/state_conversion.h"

namespace weir::format1 {
namespace {

// Nothing if a count is negative, which shows that the rows were not all known.
std::optional<Rows> bag_of(const CountedRows& rows) {
  const auto is_negative = [&](Slot slot) { return rows.count(slot) < 0; };
  return std::ranges::any_of(rows.slots(), is_negative) ? std::nullopt : std::optional(rows.contents());
}

// The operators are converted first, since what comes of that belongs in the parts that precede theirs.
class ObjectConversion {
 public:
  ObjectConversion(const StateFiles& files, uint64_t place, const ObjectInfo& object, const OldObject* old)
      : files_(files), place_(place), object_(object), old_(old), operators_(files.folder.files()) {}

  ConvertedObject run() {
    const bool has_query = read(Part::Query, [&](ByteReader& in) { convert_query(in); });
    if (has_query != object_.has_query && object_.kind != ObjectKind::View)
      throw SqlError(sqlstate::kDataCorrupted, "the saved state of \"{}\" does not fit its definition",
                     object_.name);
    read(Part::Connector, [&](ByteReader& in) {
      write(saved::Notes{convert_connector_state(object_, in.get_string()).state});
    });
    read(Part::Steps, [&](ByteReader& in) { convert_steps(in); });
    read(Part::Contents, [&](ByteReader& in) { convert_contents(in); });
    if (!has_query) return converted_;

    const bool has_failed = query_.failure.has_value();
    write(std::move(query_));
    if (!has_failed) {
      files_.to.add([&](ByteWriter& out) {
        encode(out, saved::Part{place_, saved::Operators{}});
        operators_.copy_to(out);
      });
    }
    return converted_;
  }

 private:
  bool read(Part part, const GetBytes& get) const { return files_.from.read(object_.name, part, get); }

  void write(decltype(saved::Part::body) body) const {
    files_.to.add([&](ByteWriter& out) { encode(out, saved::Part{place_, std::move(body)}); });
  }

  void convert_steps(ByteReader& in) {
    const auto old = get_fields<SavedSteps>(in);
    converted_.steps = old.steps;
    converted_.has_ended = old.is_finished;
    converted_.has_corrections = corrections_.has_value();
    if (old.source_offset != 0) write(saved::Notes{generator_state(object_, old.source_offset).state});
    if (object_.is_stream && object_.is_base())
      write(saved::StreamClock{old.stream_watermark, old.newest, old.clock_logged_at,
                               CredibleTimes(old.newest)});

    // Format 1 recorded neither when the rows last changed nor what had been trimmed. Both get their worst
    // case.
    const Position changed_at = old.steps > 0 ? files_.position : 0;
    saved::Steps steps{.counts = {old.steps, old.first_position, old.rows, old.late_rows, old.watermark,
                                  old.least_watermark, old.time_has_stopped, old.is_finished, changed_at},
                       .history = {.trimmed_steps = old.trimmed_steps, .sealed = old.sealed_segments},
                       .held_changes = std::move(corrections_)};
    if (changed_at > 0) steps.counts.last_cause = Arrival::logged(changed_at);
    if (old.trimmed_steps > 0)
      steps.history.trimmed = {saturating_add(old.watermark, object_.watermark_delay), files_.time};

    const size_t added = old_ ? old_->definition.amendments.columns.size() : 0;
    const size_t first_width = object_.columns.size() - added;
    for (size_t more = 0; more <= added; ++more)
      steps.layouts.push_back(layout_of_width(object_, first_width + more));
    uint32_t layout = 0;
    for (uint64_t left = old.segments; left > 0; --left) {
      const auto segment = get_fields<SavedSegment>(in);
      SavedBlock block = read_block(in);
      if (layout < added) layout = std::max(width_or(block, 0), first_width + layout) - first_width;
      in.require(layout <= added);
      steps.history.segments.emplace_back(
          SegmentSummary{segment.steps_before, segment.last_step, segment.first_arrival, segment.last_arrival,
                         segment.rows, segment.bytes, layout, segment.earliest, segment.latest},
          std::move(block));
    }
    write(std::move(steps));
  }

  // Damage to a history file fails those who read it, and not the start.
  size_t width_or(const SavedBlock& block, size_t if_damaged) const {
    try {
      return width_of(files_.folder, block);
    } catch (const SqlError& error) {
      const auto& place = std::get<SavedBlock::Place>(block.content);
      const bool is_there =
          std::ranges::binary_search(files_.folder.numbers_of(FileKind::History), place.file);
      if (is_there && error.code != sqlstate::kDataCorrupted) throw;
      return if_damaged;
    }
  }

  void convert_contents(ByteReader& in) const {
    saved::Contents contents;
    for (SavedContents& part : get_fields<std::vector<SavedContents>>(in))
      contents.parts.push_back({widened(object_, std::move(part.rows)), std::move(part.copies)});
    write(std::move(contents));
  }

  void convert_query(ByteReader& in) {
    in.require(old_ && old_->query);
    const auto old = get_fields<SavedQuery>(in);
    in.require(old.fingerprints.size() == old_->query->released.inputs.size());
    query_ = {.start = old.start,
              .counters = {old.rows_in, old.rows_out, old.late_rows, old.rejected_rows},
              .is_finished = old.is_finished,
              .fingerprints = old.fingerprints};
    for (const plan::Input& input : old_->query->current.inputs) query_.inputs.push_back(*input.object);
    if (old.failure) {
      query_.failure = {old.failure->code, old.failure->message, old.failure->hint};
    } else {
      for (size_t left = in.get_count(); left > 0; --left) query_.waiting.push_back(read_waiting_rounds(in));
      convert_operators(in, old.rejected_rows > static_cast<uint64_t>(old.late_rows));
    }
    if (in.at_end()) return;
    const auto shedding = get_fields<SavedShedding>(in);
    converted_.decision = shedding.decision;
    query_.counters.shed_rows = shedding.shed_rows;
    query_.permits = {.through = 0, .current = convert_decision(shedding.decision)};
  }

  saved::WaitingRounds read_waiting_rounds(ByteReader& in) {
    saved::WaitingRounds rounds{in.get<uint64_t>(), in.get<uint64_t>(), in.get<uint64_t>()};
    for (const auto [round, step] : in.get_vector<std::array<uint64_t, 2>>())
      rounds.ends.emplace_back(round, step);
    rounds.block = read_block(in);
    in.require(rounds.input < old_->query->released.inputs.size());

    // A round that an equality filter has thinned has only the columns that the query read.
    const plan::Input& input = old_->query->released.inputs[rounds.input];
    const size_t width = width_or(rounds.block, input.object->columns.size());
    rounds.layout = width == input.ordinals.size()
                        ? layout_of_ordinals(*input.object, input.ordinals)
                        : layout_of_width(*files_.catalog.find(input.object->id), width);
    if (width == input.ordinals.size() &&
        !std::ranges::includes(input.ordinals, old_->query->current.inputs[rounds.input].ordinals))
      lacks_columns_ = true;
    return rounds;
  }

  void convert_operators(ByteReader& in, bool has_had_errors) {
    const OldQuery& plans = *old_->query;
    // Only a relation's failing rows are counted, and that takes all the state in memory.
    const bool reads_a_relation = std::ranges::any_of(
        plans.current.inputs, [](const plan::Input& input) { return !input.object->is_stream; });
    Surroundings surroundings{.functions = {object_.zone, old_->definition.planned_at},
                              .input_contents = [this](size_t input) { return contents_as_seen(input); },
                              .has_had_errors = has_had_errors && reads_a_relation};
    if (object_.as<QueryInfo>()->has_steps && !object_.is_stream) {
      surroundings.own_contents = [this] {
        CountedRows rows(all_types(object_), true);
        add_saved_contents(files_.from, object_, rows);
        return bag_of(rows);
      };
    }
    Conversion done = convert_state(plans.released, plans.current, old_->definition.lanes, surroundings, in,
                                    operators_.writer());
    if (plans.failure) return fail(*plans.failure);
    if (done.failure) return fail(*done.failure);
    if (lacks_columns_) {
      return fail(SqlError(sqlstate::kNotInPrerequisiteState,
                           "the input that Weir 0.1 kept waiting for it lacks a column that it needs")
                      .with_hint("CREATE OR REPLACE rebuilds it from history."));
    }
    if (!done.copies.empty()) corrections_ = {std::move(done.corrections), std::move(done.copies)};
    query_.failing_rows.counts = std::move(done.failing_rows);
  }

  std::optional<Rows> contents_as_seen(size_t input) const {
    const RelationInfo& relation = *old_->query->current.inputs[input].object;
    CountedRows rows(all_types(relation), true);
    if (relation.is_stream || !files_.add_contents(relation, rows)) return std::nullopt;
    for (const saved::WaitingRounds& rounds : query_.waiting) {
      if (rounds.input != input || rounds.ends.empty()) continue;
      const Batch batch = load_block(files_.folder, rounds.block).slice_steps(0, rounds.ends.back().second);
      add_copies(relation, batch.rows, [&](size_t row) { return -batch.diff_of(row); }, rows);
    }
    return bag_of(rows);
  }

  void fail(const SqlError& error) {
    files_.folder.report(fmt::format("\"{}\" cannot go on after the upgrade: {}. {}", object_.name,
                                     error.message, error.hint));
    query_.failure = entry::Error::of(error);
    query_.waiting.clear();
  }

  const StateFiles& files_;
  uint64_t place_;
  const ObjectInfo& object_;
  const OldObject* old_;
  Spool operators_;
  saved::Query query_;
  std::optional<saved::CountedPart> corrections_;
  ConvertedObject converted_;
  bool lacks_columns_ = false;
};

}  // namespace

ConvertedObject convert_object(const StateFiles& files, uint64_t place, const ObjectInfo& object,
                               const OldObject* old) {
  return ObjectConversion(files, place, object, old).run();
}

void add_saved_contents(const OldStateFile& file, const RelationInfo& relation, CountedRows& into) {
  file.read(relation.name, Part::Contents, [&](ByteReader& in) {
    for (const SavedContents& part : get_fields<std::vector<SavedContents>>(in)) {
      in.require(part.copies.size() == part.rows.count);
      add_copies(relation, part.rows, [&](size_t row) { return part.copies[row]; }, into);
    }
  });
}

void add_copies(const RelationInfo& relation, Rows rows, const std::function<int64_t(size_t row)>& copies_of,
                CountedRows& into) {
  rows = widened(relation, std::move(rows));
  rows.columns.resize(relation.columns.size());
  const std::vector<Slot> slots = into.find_or_add(rows);
  for (size_t row = 0; row < slots.size(); ++row) into.count(slots[row]) += copies_of(row);
}

entry::Shedding convert_decision(const Shed& decision) {
  return {decision.number,
          decision.round,
          decision.level,
          {decision.window_rows, decision.halvings},
          decision.limit};
}

}  // namespace weir::format1
