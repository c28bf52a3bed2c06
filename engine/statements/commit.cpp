#include "engine/statements/commit.h"

#include <algorithm>

#include "engine/queries/query_graph.h"
#include "engine/statements/checkpoint.h"
#include "engine/statements/drafts.h"
#include "engine/statements/replacement.h"
#include "planner/physical/widen_inputs.h"

namespace weir {
namespace {

using Start = entry::Define::Start;

// The stretch from a Prepare entry to the Define that ends it, or else to an Abandon.
class Preparation {
 public:
  Preparation(Writer& writer, std::vector<ObjectPtr> drafts) : writer_(writer), drafts_(std::move(drafts)) {
    std::erase_if(drafts_, [](const ObjectPtr& draft) { return !draft->query; });
    at = writer.write(entry::Prepare{});
    for (const ObjectPtr& draft : drafts_) draft->query->hold(at, false);
  }
  Preparation(const Preparation&) = delete;
  Preparation& operator=(const Preparation&) = delete;
  ~Preparation() {
    if (!writer_.machine.is_prepared()) return;
    for (const ObjectPtr& draft : drafts_) {
      writer_.runtime.storage->before_change(draft->info->id);
      if (draft->query) draft->query->let_go();
    }
    writer_.write(entry::Abandon{});
    writer_.runtime.progress.notify();
  }

  Position at;

 private:
  Writer& writer_;
  std::vector<ObjectPtr> drafts_;
};

// Keeps writers from giving these objects' queries more to do, for as long as it lasts.
class Draining {
 public:
  explicit Draining(std::vector<ObjectPtr> objects) : objects_(std::move(objects)) { set(true); }
  Draining(const Draining&) = delete;
  Draining& operator=(const Draining&) = delete;
  ~Draining() { set(false); }

 private:
  void set(bool is_draining) const {
    for (const ObjectPtr& object : objects_) {
      if (object->query) object->query->set_draining(is_draining);
    }
  }

  std::vector<ObjectPtr> objects_;
};

class Commit {
 public:
  Commit(Execution& execution, bool ends_block)
      : execution_(execution),
        database_(execution.database),
        transaction_(execution.session.transaction),
        ends_block_(ends_block) {
    for (const ObjectPtr& draft : transaction_.drafts()) {
      if (draft->query && transaction_.catalog().find(draft->info->id)) starting_.push_back(draft);
    }
  }

  Job<> run() {
    try {
      co_await save_drafts();
      co_await wait_for_exchanges();
      finish();
    } catch (...) {
      preparation_.reset();
      if (ends_block_) execution_.session.roll_back();
      throw;
    }
    for (size_t i = 0; i < starting_.size(); ++i) {
      if (starting_[i]->life == Object::Life::Committed)
        co_await deliver_backfill(execution_, starting_[i], replaces_[i]);
    }
  }

 private:
  void check() {
    for (const ObjectPtr& draft : starting_) check_draft(execution_, *draft);
  }

  bool have_reached(Position position) const {
    return std::ranges::all_of(starting_, [&](const ObjectPtr& draft) {
      const ObjectPtr old = transaction_.predecessor_of(*draft);
      return draft->has_reached(position) && (!old || old->is_readable_at(position));
    });
  }

  entry::Define definitions() const {
    entry::Define define = transaction_.definitions();
    for (const ObjectPtr& draft : starting_) define.starts.push_back(start_of(execution_, *draft));
    return define;
  }

  // A draft that has been dropped again is left out unless another reads it, since its own inputs may be
  // gone.
  std::vector<ObjectPtr> drafts_for_replay() const {
    std::vector<ObjectPtr> needed;
    std::set<ObjectPtr> inputs;
    for (auto draft = transaction_.drafts().rbegin(); draft != transaction_.drafts().rend(); ++draft) {
      if (!transaction_.catalog().find((*draft)->info->id) && !inputs.contains(*draft)) continue;
      needed.insert(needed.begin(), *draft);
      if ((*draft)->query) std::ranges::copy((*draft)->query->inputs(), std::inserter(inputs, inputs.end()));
    }
    return needed;
  }

  Job<> save_drafts() {
    if (starting_.empty()) co_return;
    // Rows that came during the backfill go first, so that little is left to do while they are held.
    const Position arrived = database_.writer.catch_up();
    while (check(), !have_reached(arrived)) co_await execution_.await_progress();
    if (!database_.durability) co_return;
    // A replay might take a failed sink further than it got, and then it would have missed other steps.
    if (std::ranges::count(definitions().starts, Start::Kind::CatchUp, &Start::kind) > 0)
      co_await take_checkpoint(execution_);

    const std::vector<ObjectPtr> drafts = drafts_for_replay();
    for (bool is_saved = false; !is_saved;) {
      preparation_.reset();
      while (check(), !database_.durability->is_free()) co_await execution_.await_progress();
      const Position at = preparation_.emplace(database_.writer, drafts).at;
      while (check(), !have_reached(at - 1)) co_await execution_.await_progress();
      const std::shared_ptr<const Checkpoint> file = database_.durability->save_drafts(drafts, at);
      while (check(), !file->is_over()) co_await execution_.await_progress();
      if (file->status() == Checkpoint::Status::Failed) throw SqlError(file->failure());
      is_saved = file->status() == Checkpoint::Status::Done;
    }
  }

  Job<> wait_for_exchanges() {
    const std::vector<ObjectPtr> exchanged = database_.machine.exchanged_by(definitions());
    const Draining draining(exchanged);
    std::vector<int64_t> error_rows;
    for (const ObjectPtr& object : exchanged) error_rows.push_back(object->query->error_rows());
    while (true) {
      check();
      for (const ObjectPtr& object : exchanged) refuse_if_stalled(execution_.runtime, *object);
      database_.writer.catch_up();
      if (database_.machine.is_ready_for(definitions())) break;
      co_await execution_.await_progress();
    }
    for (size_t i = 0; i < exchanged.size(); ++i)
      refuse_widening_of_failing_rows(*exchanged[i], error_rows[i]);
  }

  // A row that has failed was never added to the query's state, so a wider type must not let it be taken
  // back.
  void refuse_widening_of_failing_rows(const Object& object, int64_t earlier_error_rows) const {
    const InfoPtr next = transaction_.catalog().find(object.info->id);
    const QueryInfo& running = *object.info->as<QueryInfo>();
    if (!next || next->as<QueryInfo>()->id != running.id || next->as<QueryInfo>()->plan == running.plan ||
        object.query->failure())
      return;
    // Outside a block, the new plan may rest on no row having failed when ALTER began.
    if (!ends_block_ && earlier_error_rows == 0 && object.query->error_rows() > 0) {
      throw SqlError(sqlstate::kSerializationFailure, "a row has failed in \"{}\" meanwhile",
                     object.info->name)
          .with_hint("Run the statement again.");
    }
    if (!object.query->has_own_failing_rows()) return;
    throw SqlError(sqlstate::kNotInPrerequisiteState,
                   "cannot change what \"{}\" reads while a row of a table fails in it", object.info->name)
        .with_hint("Mend that row first, or drop the view and create it again afterwards.");
  }

  void finish() {
    std::vector<Start> starts = definitions().starts;
    std::vector<std::pair<ObjectPtr, std::string>> losses;
    for (size_t i = 0; i < starting_.size(); ++i) {
      const ObjectPtr old = transaction_.predecessor_of(*starting_[i]);
      replaces_.push_back(old != nullptr);
      const Delivery* delivery =
          old && starts[i].kind == Start::Kind::New ? database_.connectors.delivery_of(*old) : nullptr;
      if (const int64_t steps = delivery ? *delivery->report().lag : 0; steps > 0) {
        losses.emplace_back(starting_[i],
                            fmt::format("\"{}\" had not delivered its last {} {} when it was replaced",
                                        old->info->name, steps, steps == 1 ? "step" : "steps"));
      }
    }
    std::map<ObjectId, bool> ignoring;
    for (const auto& [id, info] : transaction_.catalog().changes()) {
      if (const ObjectPtr object = database_.machine.find(id)) ignoring[id] = object->ignores_bad_rows;
    }
    for (const ObjectPtr& draft : starting_) ignoring[draft->info->id] = draft->ignores_bad_rows;

    if (ends_block_) {
      execution_.session.commit(std::move(starts));
    } else {
      transaction_.commit(std::move(starts));
    }
    preparation_.reset();
    for (const auto& [sink, detail] : losses) {
      database_.writer.note_loss(*sink, detail);
      execution_.session.notify(Notice(sqlstate::kWarning, "{}", detail));
    }
    // A view follows a change of on_error from its next round on.
    for (const auto& [id, ignored_bad_rows] : ignoring) {
      const ObjectPtr object = database_.machine.find(id);
      if (!object || !object->query || object->ignores_bad_rows == ignored_bad_rows) continue;
      if (Object* base = live_base_of(*object->query)) database_.writer.log_empty_round(*base);
    }
  }

  Execution& execution_;
  Database& database_;
  Transaction& transaction_;
  bool ends_block_;
  std::vector<ObjectPtr> starting_;  // the drafts whose queries are to go on
  std::vector<bool> replaces_;
  std::optional<Preparation> preparation_;
};

plan::FailedRows failed_rows_of(const Execution& execution, ObjectId id) {
  const ObjectPtr object = execution.database.machine.find(id);
  const Query* query = object ? object->query.get() : nullptr;
  if (query && query->has_own_failing_rows()) return plan::FailedRows::Some;
  // A row may yet fail while the query catches up, or before a transaction block commits.
  const bool is_clean =
      query && query->error_rows() == 0 && query->is_idle() && !execution.session.in_block();
  return is_clean ? plan::FailedRows::None : plan::FailedRows::Unknown;
}

Job<std::string> run_definition(Execution& execution, std::string tag, EditCatalog edit) {
  execution.session.check_writable(tag);
  co_await change_catalog(execution, edit);
  co_return tag;
}

}  // namespace

Job<> change_catalog(Execution& execution, const EditCatalog& edit) {
  SessionState& session = execution.session;
  while (true) {
    Catalog edited = Catalog::over(session.transaction.catalog());
    const Names names = session.names_in(edited);
    PlanContext context = execution.plan_context(names);
    std::vector<Notice> notices;
    Definer definer{
        .context = context,
        .catalog = edited,
        .owner = session.privileges.owner_name(),
        .now = execution.runtime.now(),
        .new_id = [&] { return execution.database.machine.new_id(); },
        .notify = [&](Notice notice) { notices.push_back(std::move(notice)); },
        .check_owner = [&](const ObjectInfo& object) { session.privileges.require_owner(object); },
        .check_create = [&](const ObjectInfo& schema) { session.privileges.require_create_in(schema); },
        .failed_rows = [&](ObjectId id) { return failed_rows_of(execution, id); }};
    edit(definer);
    if (session.transaction.try_claim(edited.changes())) {
      session.transaction.define(edited.changes());
      for (Notice& notice : notices) session.notify(std::move(notice));
      co_return;
    }
    co_await execution.wait_for_claimant();
  }
}

Command definition_command(Execution& execution, std::string tag, EditCatalog edit) {
  return {std::nullopt, run_definition(execution, std::move(tag), std::move(edit))};
}

Job<bool> commit_block(Execution& execution) {
  SessionState& session = execution.session;
  if (session.status() == TransactionStatus::Failed || session.transaction.catalog().changes().empty())
    co_return session.commit();
  Commit commit(execution, true);
  co_await commit.run();
  co_return true;
}

Job<> commit_statement(Execution& execution) {
  if (execution.session.in_block()) co_return;
  Commit commit(execution, false);
  co_await commit.run();
}

}  // namespace weir
