#include "engine/statements/loading.h"

#include "engine/queries/finite_source.h"
#include "engine/queries/memory_budget.h"
#include "engine/runtime/progress_meter.h"

namespace weir {

Job<> load_table(Execution& execution, ObjectPtr table, const BoundSource& source) {
  Runtime& runtime = execution.runtime;
  const ObjectInfo& info = *table->info;
  Intake intake(*table, source.completion, target_ordinals(info, {}), execution.function_context());
  const auto reader = source.source->open(std::vector<bool>(source.completion.input.size(), true));
  TableChanges& changes = execution.session.transaction.table(table);
  size_t rows_read = 0;
  size_t ignored = 0;
  size_t bytes = 0;
  MemoryCharge charge(runtime.memory);
  Alarm retry(runtime.alarms, *execution.session.waker);
  while (std::optional<Decoded> decoded = reader->read(runtime.batch_rows(), runtime.now())) {
    if (decoded->is_empty()) {
      retry.set(reader->next_due());
      co_await execution.pause();
      continue;
    }
    rows_read += decoded->rows.count;
    execution.meter->update(info.name, rows_read, reader.get(), runtime.now());
    Screened screened = intake.screen(std::move(*decoded), runtime.now(), &changes);
    ignored += screened.refusals.size();
    charge.set(bytes += screened.rows.own_bytes());
    check_memory_for_writes(runtime, bytes, true);
    const std::vector<TableEdit> edits = std::move(screened.edits);
    changes.edit(table->ignores_bad_rows ? std::move(screened).divert(info, runtime.rejections)
                                         : std::move(screened).all_or_nothing(),
                 edits);
    co_await execution.yield();
  }
  for (Notice& notice : reader->notices()) execution.session.notify(std::move(notice));
  if (ignored > 0) execution.session.notify(ignored_rows_notice(info.name, ignored));
  charge.set(0);
  execution.session.transaction.note_loaded(table);
}

Job<> connect_source(Execution& execution, ObjectPtr draft) {
  Transaction& transaction = execution.session.transaction;
  SourcePump& pump = execution.database.connectors.add_source(draft);
  TableChanges* table = draft->info->is_stream ? nullptr : &transaction.table(draft);
  MemoryCharge charge(execution.runtime.memory);
  while (!pump.prepare(table)) {
    charge.set(table ? table->bytes() : 0);
    check_memory_for_writes(execution.runtime, 0, true);
    co_await execution.await_progress();
  }
  charge.set(0);
  if (table) transaction.note_loaded(draft);
}

}  // namespace weir
