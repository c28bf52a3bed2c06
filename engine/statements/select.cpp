#include <algorithm>

#include "engine/queries/query.h"
#include "engine/statements/read_access.h"
#include "engine/statements/row_stream.h"

// One-shot queries.
namespace weir {
namespace {

// The query runs only a little ahead of its reader.
class OneShot final : public RowStream, private Outlet {
 public:
  OneShot(Execution& execution, plan::Plan plan, const std::vector<ObjectPtr>& inputs)
      : RowStream(execution.runtime),
        session_(execution.session),
        access_(session_, execution.reads),
        query_(execution.runtime, std::move(plan), inputs,
               {.zone = execution.zone(), .statement = &session_, .meter = execution.meter}, *this) {}

  std::optional<Rows> pull() override {
    access_.check();
    for (Notice& notice : query_.take_notices()) session_.notify(std::move(notice));
    if (ready_.empty()) {
      if (query_.failure()) throw SqlError(*query_.failure());
      return std::nullopt;
    }
    if (!has_room()) query_.wake();
    Rows rows = std::move(ready_.front());
    ready_.pop_front();
    return rows;
  }

  bool has_ended() const override { return query_.is_finished(); }

 private:
  bool has_room() const override { return ready_.size() < 2; }

  void take(Batch batch, RoundId /*round*/) override {
    WEIR_ASSERT(!batch.diffs);
    if (batch.size() == 0) return;
    ready_.push_back(std::move(batch.rows));
    (*session_.waker)();
  }

  void finish() override {
    if (const int64_t late = query_.counters().late_rows; late > 0) {
      session_.notify(
          Notice(sqlstate::kNotice, "{} late {} left out", late, late == 1 ? "row was" : "rows were")
              .with_hint("They came after the watermark had passed their time. A longer delay in WATERMARK "
                         "waits for such rows."));
    }
    (*session_.waker)();
  }

  void fail(const SqlError& /*error*/) override { (*session_.waker)(); }

  SessionState& session_;
  ReadAccess access_;
  std::deque<Rows> ready_;
  Query query_;
};

Job<std::string> open_and_send(Execution& execution, Job<RowStreamPtr> open) {
  RowStreamPtr stream = co_await open;
  Job<std::string> send = send_rows(execution, std::move(stream));
  co_return co_await send;
}

}  // namespace

Job<> let_prompt_queries_catch_up(Execution& execution) {
  constexpr int64_t kPromptMicros = 250'000;
  const int64_t patience =
      execution.session.settings().is_on("wait_for_queries") ? kEndOfTime : kPromptMicros;
  Runtime& runtime = execution.runtime;
  const Position position = execution.database.writer.catch_up();
  const int64_t latest = saturating_add(runtime.now(), patience);
  Alarm alarm(runtime.alarms, *execution.session.waker);
  while (true) {
    int64_t deadline = kNoTime;
    for (const Query* query : runtime.queries) {
      if (query->is_temporary() || query->is_idle() || query->is_readable_at(position)) continue;
      deadline = std::max(deadline, std::min(latest, saturating_add(query->busy_since(), patience)));
    }
    if (deadline <= runtime.now()) co_return;
    alarm.set(deadline);
    co_await execution.await_progress();
  }
}

void commit_writes_for(Execution& execution, const plan::Plan& plan) {
  const auto follows_log = [](const plan::Input& input) {
    return input.object->is_system || !input.object->is_base();
  };
  if (std::ranges::any_of(plan.inputs, follows_log)) execution.commit_implicit_writes();
}

Job<RowStreamPtr> open_one_shot(Execution& execution, plan::Plan plan) {
  const Transaction& transaction = execution.session.transaction;
  commit_writes_for(execution, plan);
  if (std::ranges::any_of(plan.inputs, [](const plan::Input& input) { return input.object->is_system; })) {
    // What it says of a view's counters is to agree with what it reads of the view.
    const Position position = execution.database.writer.catch_up();
    for (const plan::Input& input : plan.inputs) {
      const ObjectPtr object = transaction.object_of(*input.object);
      while (!object->is_readable_at(position)) co_await execution.await_progress();
    }
    co_await let_prompt_queries_catch_up(execution);
  }
  const std::vector<ObjectPtr> inputs = transaction.inputs_of(plan);
  co_return std::make_unique<OneShot>(execution, std::move(plan), inputs);
}

RowSource plan_rows(Execution& execution, const ast::QueryPtr& query) {
  plan::Plan plan = plan_query(execution.planning, *query, QueryMode::OneShot);
  Schema columns = plan.schema();
  return {std::move(columns), open_one_shot(execution, std::move(plan))};
}

RowSource plan_rows(Execution& execution, const std::variant<ast::QueryPtr, ast::Subscribe>& source) {
  return std::visit([&](const auto& typed) { return plan_rows(execution, typed); }, source);
}

Job<std::optional<Rows>> next_rows(Execution& execution, RowStream& stream) {
  while (true) {
    execution.resume_position = stream.resume_position();
    std::optional<Rows> rows = stream.pull();
    execution.cause = stream.cause();
    if (rows || stream.has_ended()) co_return rows;
    co_await execution.pause();
  }
}

Job<std::string> send_rows(Execution& execution, RowStreamPtr stream) {
  size_t count = 0;
  while (true) {
    std::optional<Rows> rows = co_await next_rows(execution, *stream);
    if (!rows) co_return fmt::format("SELECT {}", count);
    count += rows->count;
    execution.send(std::move(*rows));
    co_await execution.pause();
  }
}

Command send_all(Execution& execution, RowSource source) {
  return {std::move(source.columns), open_and_send(execution, std::move(source.open))};
}

Command plan_command(Execution& execution, const ast::QueryPtr& query) {
  return send_all(execution, plan_rows(execution, query));
}

}  // namespace weir
