#pragma once

#include <coroutine>
#include <deque>
#include <optional>
#include <string>

#include "connectors/formats/format.h"
#include "engine/runtime/progress_meter.h"
#include "engine/sessions/session_state.h"
#include "engine/statements/job.h"
#include "executor/expressions/function_library.h"

namespace weir {

// One run of one statement: what its job reads, and how it speaks to the client.
class Execution {
 public:
  struct Pause : std::suspend_always {
    void await_suspend(std::coroutine_handle<> job) { execution.paused = job; }

    Execution& execution;
  };

  Execution(SessionState& state, Parameters given);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;

  // Awaiting it lets the client have the events so far. If there are none, the job rests until the session is
  // woken.
  Pause pause() { return {{}, *this}; }
  // The same, until some continuous query has got further.
  Pause await_progress() {
    runtime.progress.add(session.waker);
    return pause();
  }
  // The same, but only so that other sessions and queries get their turn.
  Pause yield() {
    (*session.waker)();
    return pause();
  }
  void send(Event event) { events.push_back(std::move(event)); }

  // Both throw unless the session has that privilege on the object as it now is. The second is for one that
  // holds rows.
  InfoPtr require(Privilege privilege, const RelationInfo& object) const;
  ObjectPtr open(const RelationInfo& object, Privilege privilege) const;
  // As in SessionState, but only the first time, since a statement's own definitions must wait for its end.
  void commit_implicit_writes();
  // Waits for the transaction's claim, after it has been refused one.
  Job<> wait_for_claimant();
  PlanContext plan_context(const Names& shown);

  const TimeZone& zone() const { return planning.zone; }
  FunctionContext function_context() { return {zone(), runtime.new_seed()}; }

  SessionState& session;
  Database& database;
  Runtime& runtime;
  Parameters parameters;
  FunctionLibrary functions;
  Names names;
  PlanContext planning;
  std::optional<pg::Contents> pg_catalog;  // once the statement has asked for it
  std::shared_ptr<ProgressMeter> meter;    // a query that it starts may outlive it

  std::deque<Event> events;
  // The last position that its events may show. Rows of a query say, so that they need not wait for later
  // writes.
  Position cause = kNever;
  std::optional<int64_t> resume_position;  // as in Portal
  std::vector<InfoPtr> reads;              // that its queries name
  std::coroutine_handle<> paused;
  Decoder* copy_input = nullptr;  // while COPY FROM STDIN runs
  bool copy_has_ended = false;

 private:
  bool is_unseen_by_draft(const ObjectInfo& view) const;

  bool has_committed_implicit_writes_ = false;
};

// A planned statement. Its job has not started, and gives the command tag.
struct Command {
  std::optional<Schema> columns;
  Job<std::string> job;
};

// Each plans one kind of statement, and throws for a mistake in it. None has an effect until its job runs.
Command plan_command(Execution& execution, const ast::QueryPtr& query);
Command plan_command(Execution& execution, const ast::Subscribe& subscribe);
Command plan_command(Execution& execution, const ast::Declare& declare);
Command plan_command(Execution& execution, const ast::Fetch& fetch);
Command plan_command(Execution& execution, const ast::Insert& insert);
Command plan_command(Execution& execution, const ast::Update& update);
Command plan_command(Execution& execution, const ast::Delete& remove);
Command plan_command(Execution& execution, const ast::Truncate& truncate);
Command plan_command(Execution& execution, const ast::Advance& advance);
Command plan_command(Execution& execution, const ast::CopyFrom& copy);
Command plan_command(Execution& execution, const ast::CopyTo& copy);
Command plan_command(Execution& execution, const ast::Create& create, const std::string& text);
Command plan_command(Execution& execution, const ast::CreateFunction& create, const std::string& text);
Command plan_command(Execution& execution, const ast::CreateIndex& create, const std::string& text);
Command plan_command(Execution& execution, const ast::Drop& given);
Command plan_command(Execution& execution, const ast::CreateSchema& create);
Command plan_command(Execution& execution, const ast::Comment& given);
Command plan_command(Execution& execution, const ast::Alter& statement);
Command plan_command(Execution& execution, const ast::Checkpoint& checkpoint);
Command plan_command(Execution& execution, const ast::DefineRole& role);
Command plan_command(Execution& execution, const ast::DropRole& drop);
Command plan_command(Execution& execution, const ast::Grant& grant);
Command plan_command(Execution& execution, const ast::Explain& explain);
Command plan_command(Execution& execution, const ast::ShowObjects& show);
Command plan_command(Execution& execution, const ast::ShowCreate& show);
Command plan_command(Execution& execution, const ast::Describe& describe);
Command plan_command(Execution& execution, const ast::ShowSetting& show);
Command plan_command(Execution& execution, const ast::Set& set);
Command plan_command(Execution& execution, const ast::AlterSystem& alter);
Command plan_command(Execution& execution, const ast::Transaction& control);
Command plan_command(Execution& execution, const ast::Release& release);

// A command for work that never waits. `act` gives the tag.
Command at_once(std::function<std::string()> act, std::optional<Schema> columns = std::nullopt);

}  // namespace weir
