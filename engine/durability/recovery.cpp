#include "engine/durability/recovery.h"

#include <algorithm>
#include <thread>

#include "common/encoding/tagged.h"
#include "engine/queries/query.h"

namespace weir {
namespace {

// Makes the objects that a checkpoint, or the file of a Prepare, has saved.
class SavedFile {
 public:
  SavedFile(Runtime& runtime, const StateMachine& machine, Durability& durability, FileName name)
      : runtime_(runtime), machine_(machine), reader_(durability.folder(), name) {
    uint64_t offset = reader_.read(kFileHeaderBytes, [&](ByteReader& in) { decode(in, header); });
    runtime.move_clock_to(header.time);
    for (const ObjectInfo& info : header.objects) add_object(info);
    NamedFiles& named = durability.files_named_at(header.position);
    for (auto frame = reader_.frame_at(offset); !frame || frame->kind != FrameKind::End;
         frame = reader_.frame_at(offset))
      offset = restore_part(offset, named);
    for (const ObjectPtr& object : objects) finish(object.get());
  }

  saved::Header header;
  std::vector<ObjectPtr> objects;  // for each of the header's; null for one that holds nothing

 private:
  void add_object(const ObjectInfo& info) {
    std::vector<ObjectPtr>& inputs = inputs_.emplace_back();
    if (const auto* query = info.as<QueryInfo>()) {
      for (const ObjectId id : query->inputs)
        inputs.push_back(latest_.contains(id) ? latest_[id] : machine_.find(id));
    }
    ObjectPtr& object = objects.emplace_back();
    if (!holds_rows(info)) return;
    if (!info.is_system) {
      object = std::make_shared<Object>(runtime_, std::make_shared<const ObjectInfo>(info));
    } else if (const InfoPtr built_in = machine_.catalog().find(info.schema_id, info.own_name)) {
      object = machine_.find(built_in->id);
    }
    const auto* query = info.as<QueryInfo>();
    if (!query || std::ranges::count(header.continuing, query->id) == 0) latest_[info.id] = object;
  }

  uint64_t restore_part(uint64_t offset, NamedFiles& named) {
    saved::Part part;
    const uint64_t end = reader_.read(offset, [&](ByteReader& in) {
      decode(in, part);
      in.require(part.object < objects.size());
    });
    Object* object = objects[part.object].get();
    if (!object) return end;
    const auto restore = [&]<class Body>(const Body& body) {
      if constexpr (std::is_same_v<Body, saved::Notes>) {
        object->notes = body;
      } else if constexpr (std::is_same_v<Body, saved::StreamClock>) {
        object->time.value().restore(body.watermark, body.newest);
        object->time->credible() = body.credible;
        object->clock_logged_at = body.logged_at;
      } else if constexpr (std::is_same_v<Body, saved::Steps>) {
        object->channel->restore(body, named);
      } else if constexpr (std::is_same_v<Body, saved::Contents>) {
        for (const saved::CountedPart& rows : body.parts) object->channel->contents().restore(rows);
      } else if constexpr (std::is_same_v<Body, saved::Query>) {
        object->query = std::make_unique<Query>(runtime_, *object, inputs_[part.object], body, named);
      } else {
        static_assert(std::is_same_v<Body, saved::Operators>);
        restore_operators(*object->query, offset);
      }
    };
    std::visit(restore, part.body);
    return end;
  }

  void restore_operators(Query& query, uint64_t offset) {
    query.restore_operators([&](const GetBytes& get) {
      reader_.read(offset, [&](ByteReader& in) {
        decode<saved::Part>(in);
        get(in);
      });
    });
  }

  static void finish(Object* object) {
    if (!object || !object->channel) return;
    if (object->query && object->query->failure()) object->channel->release();
  }

  Runtime& runtime_;
  const StateMachine& machine_;
  RecordReader reader_;
  std::vector<std::vector<ObjectPtr>> inputs_;
  std::map<ObjectId, ObjectPtr> latest_;
};

class Recovery {
 public:
  Recovery(Runtime& runtime, StateMachine& machine, Durability& durability)
      : runtime_(runtime), machine_(machine), durability_(durability), folder_(durability.folder()) {}

  bool run() {
    if (durability_.newest().number > 1) restore_checkpoint();
    bool has_entries = false;
    durability_.log().replay([&](ByteReader& in) {
      replay(decode<entry::Entry>(in));
      has_entries = true;
    });
    discard_drafts();
    // Rows for standard output were for an earlier process to write.
    for (const auto& [id, object] : machine_.objects()) {
      if (!object->output || connector_of(*object->info) != "stdout") continue;
      while (!object->is_readable_at(runtime_.last_position) && can_get_further()) work();
    }
    tidy_folder();
    return has_entries;
  }

 private:
  void restore_checkpoint() {
    const SavedFile file(runtime_, machine_, durability_,
                         {FileKind::Checkpoint, durability_.newest().number});
    machine_.restore(file.header, file.objects);
    durability_.newest().position = file.header.position;
    next_history_file_ = file.header.next_history_file;
  }

  void replay(const entry::Entry& entry) {
    const auto* define = std::get_if<entry::Define>(&entry.body);
    const bool starts_queries = define && !define->starts.empty();
    if (starts_queries && machine_.drafts().empty()) {
      throw SqlError(sqlstate::kDataCorrupted, "\"{}\" is missing", folder_.path_of(prepared_))
          .with_hint("Start from a backup. See \"Damaged files\" in docs/operating.md.");
    }
    while (!machine_.is_ready_for(entry.body) && can_get_further()) work();
    machine_.apply(entry);
    if (std::holds_alternative<entry::Prepare>(entry.body)) restore_drafts(entry.position);
    if (starts_queries || std::holds_alternative<entry::Abandon>(entry.body)) discard_drafts();
  }

  // With no file, their transaction never committed.
  void restore_drafts(Position position) {
    prepared_ = {FileKind::Created, position};
    if (!std::ranges::binary_search(created_files_, position)) return;
    const SavedFile file(runtime_, machine_, durability_, prepared_);
    for (const ObjectPtr& draft : file.objects) machine_.add_draft(draft);
  }

  void discard_drafts() {
    while (!machine_.drafts().empty()) machine_.discard_draft(ObjectPtr(machine_.drafts().back()));
  }

  bool can_get_further() const {
    return durability_.is_behind() || !std::ranges::all_of(runtime_.queries, &Query::is_at_rest);
  }

  void work() {
    if (durability_.failure()) throw SqlError(*durability_.failure());
    durability_.work();
    runtime_.scheduler.run_quantum();
    if (runtime_.scheduler.has_work()) return;
    folder_.finish_jobs();
    std::this_thread::yield();
  }

  void tidy_folder() {
    // These are from a part of the log that has been cut off, and their positions will come again.
    for (const uint64_t position : created_files_) {
      if (position > runtime_.last_position)
        folder_.files().remove(FileName{FileKind::Created, position}.text());
    }
    durability_.files_named_at(0) = durability_.blocks()->adopt_leftovers(next_history_file_);
    durability_.blocks()->remove_unheld_files();
  }

  Runtime& runtime_;
  StateMachine& machine_;
  Durability& durability_;
  DataFolder& folder_;
  const std::vector<uint64_t> created_files_ = folder_.numbers_of(FileKind::Created);
  uint64_t next_history_file_ = 0;
  FileName prepared_{FileKind::Created, 0};  // of the last Prepare
};

}  // namespace

bool recover(Runtime& runtime, StateMachine& machine, Durability& durability) {
  return Recovery(runtime, machine, durability).run();
}

}  // namespace weir
