#include "engine/durability/recovery.h"

#include <algorithm>

#include "common/encoding/fields.h"
#include "engine/connectors/delivery.h"
#include "engine/connectors/feed_pump.h"
#include "engine/durability/backup.h"
#include "engine/durability/durability.h"
#include "engine/runtime/builder.h"
#include "engine/runtime/database.h"
#include "engine/runtime/query.h"
#include "engine/runtime/source_readers.h"

namespace weir {

class Recovery {
 public:
  explicit Recovery(Database& database)
      : database_(database), durability_(*database.durability()), folder_(durability_.folder()) {}

  void run() {
    database_.logged_decisions = std::bind_front(&Recovery::decisions_of, this);
    if (durability_.newest_.number > 1) restore_checkpoint();
    bool has_entries = false;
    durability_.log_.replay([&](ByteReader& in) {
      replay(entry::Entry::read(in));
      has_entries = true;
    });
    // Rows for standard output are not written a second time.
    for (const auto& [name, object] : database_.objects()) {
      if (object->sink && object->sink->needs_durable_input()) catch_up(*object);
    }
    database_.is_recovering_ = false;
    database_.replayed_through_ = database_.last_position();
    database_.logged_decisions = nullptr;
    for (const entry::Shed& decision : std::exchange(database_.decisions_in_recovery_, {}))
      database_.log_decision(decision);
    if (has_entries) durability_.note_unsaved_entry();
    tidy_folder();
    if (Backup::is_marked(folder_)) pause_sinks_of_backup();
    resume();
  }

 private:
  Object& object(const std::string& name) const { return *database_.objects().at(name); }

  // A decision is logged after the round that it is for, so this takes a pass of its own over the log.
  std::vector<entry::Shed> decisions_of(Position planned_at) {
    if (!std::exchange(has_read_decisions_, true)) {
      durability_.log_.replay([&](ByteReader& in) {
        const entry::Entry entry = entry::Entry::read(in);
        if (const auto* decision = std::get_if<entry::Shed>(&entry.body))
          decisions_[decision->planned_at].push_back(*decision);
      });
    }
    return decisions_[planned_at];
  }

  ObjectPtr rebuild(const Definition& definition) {
    try {
      return rebuild_object(database_, definition);
    } catch (SqlError& error) {
      throw SqlError(error.code, "cannot restore what \"{}\" defined: {}", definition.text, error.message)
          .with_hint(error.message.starts_with("environment")
                         ? error.hint
                         : "Open the folder with the version of Weir that wrote it.");
    }
  }

  void restore_checkpoint() {
    RecordReader reader(folder_, {FileKind::Checkpoint, durability_.newest_.number});
    SavedCatalog catalog;
    const uint64_t next =
        reader.read(kFileHeaderBytes, [&](ByteReader& in) { catalog = get_fields<SavedCatalog>(in); });
    database_.now_ = catalog.time;
    database_.roles_ = catalog.roles;
    for (const entry::Setting& setting : catalog.settings) apply(setting);
    database_.rejections().note_logged(catalog.rejection_counts);
    for (const auto& [name, grants] : catalog.system_grants)
      object(name).definition.amendments.grants = grants;
    for (const Definition& definition : catalog.definitions) database_.add(rebuild(definition));
    database_.last_position_ = durability_.newest_.position = catalog.position;
    next_history_file_ = catalog.next_history_file;

    restore_parts(reader, next, catalog.position, nullptr);
    for (const ObjectPtr& restored : database_.objects_in_order()) {
      if (!restored->channel || restored->info->is_stream) continue;
      restored->channel->contents().finish_restoring();
      database_.count_table(*restored);
    }
    for (const ObjectPtr& restored : database_.objects_in_order()) {
      if (restored->query) restored->query->convert_image();
    }
    for (const ObjectPtr& restored : database_.objects_in_order()) {
      if (restored->query) restored->query->let_go();
    }
  }

  // Into `only`, or else into the objects that they name.
  void restore_parts(RecordReader& reader, uint64_t offset, Position position, Object* only) {
    NamedFiles& named = durability_.pinned_.emplace(position, NamedFiles())->second;
    const auto restore = [&](ByteReader& in) {
      const auto part = in.get<SavedPart>();
      const std::string name(in.get_string());
      restore_part(part, only ? *only : object(name), position, in, named);
      in.require(in.at_end());
    };
    for (auto frame = reader.frame_at(offset); !frame || frame->kind != FrameKind::End;
         frame = reader.frame_at(offset))
      offset = reader.read(offset, restore);
  }

  static void restore_part(SavedPart part, Object& target, Position position, ByteReader& in,
                           NamedFiles& named) {
    switch (part) {
      case SavedPart::Steps: return restore_steps(target, position, in, named);
      case SavedPart::Query: return target.query->restore(in, named);
      case SavedPart::FailingRows: return target.query->restore_failing_rows(in);
      case SavedPart::Connector: return set_connector_state(target, std::string(in.get_string()));
      case SavedPart::Contents:
        for (const TableRows::Part& rows : get_fields<std::vector<TableRows::Part>>(in))
          target.channel->contents().restore(rows);
        return;
      case SavedPart::Errors: {
        auto errors = get_fields<SavedErrors>(in);
        target.error_rows = errors.error_rows;
        target.losses = std::move(errors.losses);
        return;
      }
      case SavedPart::Past: {
        const auto past = get_fields<SavedPast>(in);
        target.channel->restore_past(past.trimmed, past.changed_at);
        if (target.time) target.time->credible() = past.credible;
        return;
      }
    }
    in.require(false);
  }

  static void restore_steps(Object& target, Position position, ByteReader& in, NamedFiles& named) {
    const auto time = get_fields<SavedTime>(in);
    if (target.time) target.time->restore(time.watermark, time.newest);
    target.clock_logged_at = time.clock_logged_at;
    target.source_offset = time.source_offset;
    target.channel->restore(position, in, named);
  }

  static void set_connector_state(Object& target, std::string state) {
    target.connector_state = std::move(state);
    if (target.delivery) target.delivery->reload();
  }

  void replay(const entry::Entry& entry) {
    database_.last_position_ = entry.position - 1;
    database_.now_ = std::max(database_.now_, entry.time);
    std::visit([this](const auto& body) { apply(body); }, entry.body);
    database_.last_position_ = std::max(database_.last_position_, entry.position);
  }

  void catch_up(const Object& sink) {
    const Position end = database_.activation() ? database_.activation()->at - 1 : database_.last_position();
    database_.work_until([&] { return sink.is_readable_at(end); });
  }

  void keep_pace_with(const Object& written) {
    database_.work_until([&] { return !database_.is_congested(written); });
  }

  void apply(const entry::StreamRows& rows) {
    database_.take_rows(object(rows.stream), rows.rows, false, database_.now());
    keep_pace_with(object(rows.stream));
  }

  void apply(const entry::PartitionedRows& rows) {
    database_.take_rows(object(rows.stream), rows.rows, true, database_.now());
    keep_pace_with(object(rows.stream));
  }

  void apply(const entry::Commit& commit) {
    std::vector<TableCommit> commits;
    for (const auto& [table, removed, added] : commit.changes)
      commits.push_back({object(table), removed, added});
    database_.commit_tables(commits);
    for (const TableCommit& done : commits) keep_pace_with(done.table);
  }

  void apply(const entry::Truncation& truncation) {
    entry::Commit commit;
    for (const std::string& name : truncation.tables) {
      const Rows& all = object(name).channel->contents().all();
      commit.changes.push_back({name, all, all.slice(0, 0)});
    }
    apply(commit);
  }

  void apply(const entry::Signal& signal) {
    database_.signal(object(signal.object), signal.kind, signal.time);
    keep_pace_with(object(signal.object));
  }

  void apply(const entry::SourceProgress& progress) {
    object(progress.stream).source_offset = progress.offset;
  }
  void apply(const entry::ConnectorState& noted) { set_connector_state(object(noted.object), noted.state); }
  void apply(const entry::RejectionCounts& rejected) { database_.rejections().note_logged(rejected.counts); }
  void apply(const entry::ErrorRows& errors) { object(errors.object).error_rows = errors.count; }
  void apply(const entry::Loss& loss) { object(loss.object).losses.push_back(loss); }
  void apply(const entry::ClearLosses& cleared) { database_.clear_losses(cleared.ids); }
  void apply(const entry::Shed& /*decision*/) {}
  void apply(const entry::Define& define) { database_.add(rebuild(define.definition)); }
  void apply(const entry::Amend& amend) { database_.amend(object(amend.object), amend.amendments); }
  void apply(const entry::Drop& drop) { database_.drop(ObjectPtr(database_.objects().at(drop.object))); }
  void apply(const entry::RoleChange& change) { database_.set_role(change.name, change.role); }

  void apply(const entry::Setting& setting) {
    database_.server_settings_.restore(setting);
    database_.apply_settings();
  }

  void apply(const entry::Failure& failure) {
    // The steps that it had made are still to be delivered.
    if (object(failure.object).delivery) catch_up(object(failure.object));
    Query& query = *object(failure.object).query;
    query.failure_is_logged = true;
    query.fail(failure.error());
  }

  // With no file, its CREATE never finished.
  void apply(const entry::BeginQuery& begin) {
    created_ = {FileKind::Created, database_.last_position() + 1};
    is_unfinished_ = true;
    if (!std::ranges::binary_search(created_files_, created_.number)) return;
    const ObjectPtr fresh = rebuild(begin.definition);
    fresh->is_provisional = true;
    database_.begin_query(fresh);
    RecordReader reader(folder_, created_);
    restore_parts(reader, kFileHeaderBytes, created_.number, fresh.get());
    fresh->query->convert_image();
  }

  void apply(const entry::FinishQuery& finish) {
    is_unfinished_ = false;
    const std::optional<Activation>& activation = database_.activation();
    if (finish.outcome == entry::FinishQuery::Outcome::Abandoned) {
      if (activation) database_.drop(ObjectPtr(activation->fresh));
      return;
    }
    if (!activation) {
      throw SqlError(sqlstate::kDataCorrupted, "\"{}\" is missing", folder_.path_of(created_))
          .with_hint("Start from a backup. See \"Damaged files\" in docs/operating.md.");
    }
    if (finish.outcome == entry::FinishQuery::Outcome::Swapped)
      database_.work_until([&] { return activation->is_settled(); });
    database_.finish_query(finish.outcome);
  }

  void tidy_folder() {
    // These are from a part of the log that has been cut off, and their positions will come again.
    for (const uint64_t position : created_files_) {
      if (position > database_.last_position())
        folder_.files().remove(FileName{FileKind::Created, position}.text());
    }
    durability_.pinned_.emplace(0, durability_.blocks().adopt_leftovers(next_history_file_));
    durability_.blocks().remove_unheld_files();
  }

  // The server that made the backup may still be writing to their destinations.
  void pause_sinks_of_backup() {
    for (const ObjectPtr& sink : database_.objects_in_order()) {
      Amendments amendments = sink->definition.amendments;
      if (!sink->delivery || amendments.paused_at) continue;
      amendments.paused_at = database_.last_position();
      database_.amend(*sink, amendments);
      folder_.report(fmt::format("sink \"{}\" is paused, since this folder is a backup: RESUME starts it",
                                 sink->info->name));
    }
    durability_.log_.submit();
    folder_.finish_jobs();
    folder_.take_news();
    if (database_.durable_through() >= database_.logged_through()) Backup::unmark(folder_);
  }

  void resume() {
    if (database_.activation()) {
      database_.drop(ObjectPtr(database_.activation()->fresh));
    } else if (is_unfinished_) {
      database_.log(entry::FinishQuery{entry::FinishQuery::Outcome::Abandoned});
    }
    for (const ObjectPtr& restored : database_.objects_in_order()) {
      // The time that the server was down is not time that the stream was idle.
      if (restored->time) restored->time->break_silence(database_.now());
      if (restored->has_feed()) {
        (restored->feed = std::make_unique<FeedPump>(database_, *restored))->start();
      } else if (restored->source && restored->source->is_live()) {
        restored->pump = start_pump(database_, *restored);
      }
      if (restored->delivery && !restored->query->is_paused()) restored->delivery->start();
      if (!restored->query) continue;
      const bool had_failed = restored->query->failure().has_value();
      restored->query->check_files();
      restored->query->let_go();
      if (!had_failed && restored->query->failure()) folder_.report(restored->query->failure()->message);
    }
    database_.note_failure();
  }

  Database& database_;
  Durability& durability_;
  DataFolder& folder_;
  const std::vector<uint64_t> created_files_ = folder_.numbers_of(FileKind::Created);
  uint64_t next_history_file_ = 0;
  FileName created_{FileKind::Created, 0};  // of the last query that was begun
  bool is_unfinished_ = false;
  bool has_read_decisions_ = false;
  std::map<Position, std::vector<entry::Shed>> decisions_;
};

void recover(Database& database) { Recovery(database).run(); }

}  // namespace weir
