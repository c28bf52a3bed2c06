#include "upgrade/folder/conversion.h"

#include <algorithm>

#include "common/encoding/tagged.h"
#include "common/strings.h"
#include "engine/intake/connector_info.h"
#include "planner/definitions.h"
#include "upgrade/folder/layouts.h"
#include "upgrade/folder/object_state.h"
#include "upgrade/folder/old_connectors.h"
#include "upgrade/folder/old_log.h"

namespace weir::format1 {
namespace {

using Outcome = FinishQuery::Outcome;

// The first checkpoint is the empty database, and has no file.
constexpr uint64_t kFirstCheckpoint = 1;

uint64_t newest_old_checkpoint(const DataFolder& folder) {
  const std::vector<uint64_t> numbers = folder.numbers_of(FileKind::Checkpoint);
  return numbers.empty() ? kFirstCheckpoint : numbers.back();
}

bool is_told_to_shed(const ObjectInfo& object) {
  return std::ranges::any_of(options_of(object), [](const Option& option) {
    return option.name == "overload" && (!option.variable.empty() || ascii_lower(option.value) == "shed");
  });
}

class FolderConversion {
 public:
  FolderConversion(DataFolder& folder, const Catalog& built_in)
      : folder_(folder),
        old_number_(newest_old_checkpoint(folder)),
        new_number_(std::max(old_number_, kFirstCheckpoint + 1)),
        old_log_(folder, old_number_),
        catalog_(built_in),
        log_(folder, {FileKind::Log, new_number_}) {
    if (old_number_ > kFirstCheckpoint)
      checkpoint_.emplace(folder, FileName{FileKind::Checkpoint, old_number_});
  }

  void run() {
    convert_checkpoint();
    old_log_.for_each([&](Entry entry) {
      position_ = entry.position;
      time_ = std::max(time_, entry.time);
      std::visit([&](auto& body) { convert(body); }, entry.body);
    });
    release_corrections();
    log_.finish();
  }

 private:
  // A replacement takes effect where its query began. Format 1 gave its name to the old object until it
  // ended.
  struct Replacement {
    std::string name;
    Outcome outcome;
  };

  void convert_checkpoint() {
    const SavedCatalog old = checkpoint_ ? checkpoint_->catalog() : SavedCatalog();
    position_ = old.position;
    time_ = old.time;
    for (const auto& [name, role] : old.roles) catalog_.change_role({name, role});
    for (const auto& [name, grants] : old.system_grants) {
      if (catalog_.find(name)) catalog_.amend(name, {.grants = grants});
    }
    for (const Definition& definition : old.definitions) catalog_.define(definition);

    saved::Header header{.position = position_, .time = time_, .next_history_file = old.next_history_file};
    for (const auto& [name, value, flag] : old.settings) header.settings.push_back({name, value, flag});
    header.rejection_counts = by_query(old.rejection_counts);
    header.next_id = catalog_.next_id();
    for (const InfoPtr& object : catalog_.catalog().in_order()) header.objects.push_back(*object);
    write_state_file({FileKind::Checkpoint, new_number_}, header, checkpoint_ ? &*checkpoint_ : nullptr);
    for (const ObjectInfo& object : header.objects) permit_whole_log(object);
  }

  void write_state_file(FileName name, const saved::Header& header, const OldStateFile* old) {
    StagedFile file(folder_, name);
    file.add([&](ByteWriter& out) { encode(out, header); });
    for (size_t place = 0; old && place < header.objects.size(); ++place) {
      const ObjectInfo& object = header.objects[place];
      if (object.schema_id == Catalog::kSchemas || object.schema_id == Catalog::kRoles) continue;
      const StateFiles files{folder_,
                             catalog_.catalog(),
                             *old,
                             file,
                             position_,
                             time_,
                             std::bind_front(&FolderConversion::add_contents, this)};
      const ConvertedObject done = convert_object(files, place, object, catalog_.old_object(object.id));
      if (done.decision) saved_decisions_[object.as<QueryInfo>()->id] = done.decision->number;
      saved_steps_[object.id] = done.steps;
      if (done.has_ended) ended_.insert(object.id);
      if (done.has_corrections) corrected_.insert(object.id);
    }
    file.finish();
  }

  // What a relation holds at the present position. A view's contents are known only at the checkpoint.
  bool add_contents(const RelationInfo& relation, CountedRows& into) const {
    const OldObject* old = catalog_.old_object(relation.id);
    const Position saved_at = checkpoint_ ? checkpoint_->catalog().position : 0;
    if (!old || (relation.has_query && position_ > saved_at)) return false;
    // The name may have been another table's, until this one was defined.
    const Position defined_at = defined_at_.contains(relation.id) ? defined_at_.at(relation.id) : 0;
    if (checkpoint_ && defined_at == 0) add_saved_contents(*checkpoint_, relation, into);
    if (position_ == saved_at) return true;
    old_log_.for_each([&](const Entry& entry) {
      const auto* commit = std::get_if<Commit>(&entry.body);
      if (!commit || entry.position < defined_at || entry.position > position_) return;
      for (const Commit::Change& change : commit->changes) {
        if (change.table != relation.name) continue;
        add_copies(relation, change.removed, [](size_t) { return -1; }, into);
        add_copies(relation, change.added, [](size_t) { return 1; }, into);
      }
    });
    return true;
  }

  // Format 1 logged a decision after its round, and let a replay take every round that had none. So no
  // round is allowed until all the decisions are there.
  void permit_whole_log(const ObjectInfo& object) {
    const auto* query = object.as<QueryInfo>();
    if (!query || !(saved_decisions_.contains(query->id) || is_told_to_shed(object))) return;
    uint64_t& last = saved_decisions_[query->id];
    for (const Shed& decision :
         old_log_.decisions_of(catalog_.old_object(object.id)->definition.planned_at)) {
      if (decision.number <= last) continue;
      last = decision.number;
      write(entry::Permit{.query = query->id, .decision = convert_decision(decision)});
    }
    write(entry::Permit{query->id, std::max(position_, old_log_.last_position())});
  }

  // Gives each corrected view a round, so that it is right before its input next changes.
  void release_corrections() {
    std::set<ObjectId> seen;
    position_ = std::max(position_, old_log_.last_position());
    for (std::vector<ObjectId> pending(corrected_.begin(), corrected_.end()); !pending.empty();) {
      const InfoPtr object = catalog_.catalog().find(pending.back());
      pending.pop_back();
      if (!object || !seen.insert(object->id).second) continue;
      if (const auto* query = object->as<QueryInfo>()) {
        pending.insert(pending.end(), query->inputs.begin(), query->inputs.end());
      } else if (!object->is_system && !is_read_on_demand(*object) && !ended_.contains(object->id)) {
        ++position_;
        // A stream's watermark stays where it is, and a table's is the clock.
        write(entry::Heartbeat{object->id, entry::Heartbeat::Kind::Watermark,
                               object->is_stream ? kNoTime : time_});
      }
    }
  }

  // Counts for a query that never came to exist must not fall to a later one with its id.
  std::map<QueryId, uint64_t> by_query(const std::map<Position, uint64_t>& counts) {
    std::map<QueryId, uint64_t> converted;
    for (const auto& [planned_at, count] : counts) {
      if (catalog_.has_query_id(planned_at) || old_log_.creates(planned_at))
        converted[catalog_.query_id(planned_at)] = count;
    }
    return converted;
  }

  void write(entry::Body body) {
    log_.add([&](ByteWriter& out) { encode(out, entry::Entry{position_, time_, std::move(body)}); });
  }

  bool is_being_replaced(const std::string& name) const { return replacement_ && replacement_->name == name; }

  void convert(StreamRows& old) {
    const InfoPtr stream = catalog_.get(old.stream);
    write(entry::StreamRows{stream->id, widened(*stream, std::move(old.rows))});
  }

  void convert(PartitionedRows& old) {
    const InfoPtr stream = catalog_.get(old.stream);
    Rows reached{{old.rows.columns.at(old.rows.columns.size() - 1)}, old.rows.count};
    old.rows.columns.pop_back();
    write(entry::StreamRows{stream->id, widened(*stream, std::move(old.rows)), std::move(reached)});
  }

  void convert(Commit& old) {
    entry::TableRows rows;
    for (Commit::Change& change : old.changes) {
      const InfoPtr table = catalog_.get(change.table);
      rows.changes.push_back(
          {table->id, widened(*table, std::move(change.removed)), widened(*table, std::move(change.added))});
    }
    write(std::move(rows));
  }

  void convert(const Signal& old) {
    using Kind = entry::Heartbeat::Kind;
    const Kind kind = old.kind == Signal::Kind::Watermark ? Kind::Watermark
                      : old.kind == Signal::Kind::Clock   ? Kind::Clock
                                                          : Kind::End;
    const ObjectId object = catalog_.get(old.object)->id;
    if (kind == Kind::End) ended_.insert(object);
    write(entry::Heartbeat{object, kind, old.time});
  }

  void convert(const SourceProgress& old) { write(generator_state(*catalog_.get(old.stream), old.offset)); }
  void convert(const RejectionCounts& old) { write(entry::RejectionCounts{by_query(old.counts)}); }
  void convert(const Setting& old) { write(entry::Setting{old.name, old.value, old.flag}); }
  void convert(const RoleChange& old) { write(catalog_.change_role(old)); }
  void convert(const Drop& old) { write(catalog_.drop(old.object)); }
  void convert(const Shed& /*old*/) {}
  void convert(const FinishQuery& /*old*/) { replacement_.reset(); }

  void convert(const Define& old) {
    entry::Define define = catalog_.define(old.definition);
    defined_at_[define.put.at(0).id] = position_;
    write(std::move(define));
  }

  void convert(const BeginQuery& old) {
    const Outcome outcome = old_log_.outcome_of(position_);
    if (outcome == Outcome::Abandoned) return;
    const FileName name{FileKind::Created, position_};
    if (!std::ranges::binary_search(created_files_, position_)) throw missing_file(folder_, name);

    entry::Define define = catalog_.define(old.definition);
    const ObjectInfo object = define.put.at(0);
    const QueryId query = object.as<QueryInfo>()->id;
    const OldStateFile old_file(folder_, name);
    write_state_file(
        name, {.position = position_, .time = time_, .next_id = catalog_.next_id(), .objects = {object}},
        &old_file);
    using Kind = entry::Define::Start::Kind;
    define.starts = {{query, outcome == Outcome::Swapped ? Kind::Swap : Kind::New}};
    write(entry::Prepare{});
    write(std::move(define));
    permit_whole_log(object);
    replacement_ = {object.name, outcome};
  }

  void convert(Amend& old) {
    const InfoPtr object = catalog_.find(old.object);
    if (!object) return;  // a system table that is gone
    if (is_being_replaced(old.object)) {
      Amendments amendments = catalog_.old_object(object->id)->definition.amendments;
      amendments.grants = std::move(old.amendments.grants);
      old.amendments = std::move(amendments);
    }
    write(catalog_.amend(old.object, old.amendments));
    permit_whole_log(*catalog_.get(old.object));
  }

  void convert(const Failure& old) {
    if (is_being_replaced(old.object)) return;
    if (const auto* query = catalog_.get(old.object)->as<QueryInfo>())
      write(entry::Failure{query->id, {old.code, old.message, old.hint}});
  }

  void convert(const ConnectorState& old) {
    if (is_being_replaced(old.object) && replacement_->outcome != Outcome::Swapped) return;
    const InfoPtr object = catalog_.get(old.object);
    entry::ConnectorState state = convert_connector_state(*object, old.state);
    if (state.delivered > saved_steps_[object->id]) require_no_correction(*object);
    write(std::move(state));
  }

  // The replay makes a correction part of the first steps after the saved ones. A sink that has delivered
  // steps with those numbers would never send it.
  void require_no_correction(const ObjectInfo& sink) {
    if (!checked_sinks_.insert(sink.as<QueryInfo>()->id).second) return;
    const auto reaches_sink = [&](ObjectId corrected) {
      const std::vector<InfoPtr> readers = catalog_.catalog().all_dependants_of(corrected);
      return corrected == sink.id ||
             std::ranges::any_of(readers, [&](const InfoPtr& reader) { return reader->id == sink.id; });
    };
    if (std::ranges::none_of(corrected_, reaches_sink)) return;
    throw SqlError(
        sqlstate::kNotInPrerequisiteState,
        "a fix changes the rows of sink \"{}\", which has delivered some since the last checkpoint",
        sink.name)
        .with_hint("Start Weir 0.1 on the folder, stop it cleanly, and then start this version.");
  }

  DataFolder& folder_;
  const uint64_t old_number_;
  const uint64_t new_number_;
  const std::vector<uint64_t> created_files_ = folder_.numbers_of(FileKind::Created);
  const OldLog old_log_;
  std::optional<OldStateFile> checkpoint_;
  OldCatalog catalog_;
  StagedFile log_;

  Position position_ = 0;
  int64_t time_ = 0;
  std::optional<Replacement> replacement_;
  std::map<ObjectId, Position> defined_at_;  // of the objects that the log defines
  std::map<ObjectId, StepNumber> saved_steps_;
  std::set<QueryId> checked_sinks_;
  std::set<ObjectId> corrected_;
  std::set<ObjectId> ended_;  // streams whose generators have run out
  std::map<QueryId, uint64_t>
      saved_decisions_;  // the last number that is written, for each query that may shed
};

}  // namespace

void stage_conversion(DataFolder& folder, const Catalog& built_in) {
  FolderConversion(folder, built_in).run();
}

}  // namespace weir::format1
