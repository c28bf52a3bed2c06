// The C interface. No exception leaves it.

#include "libweir/weir.h"

#include "executor/state/shards.h"
#include "libweir/task.h"

using namespace weir;
using namespace weir::embedded;

struct weir_error {
  SqlError error;
  std::string sqlstate{error.code};
};

struct weir_plan {
  std::shared_ptr<Job> job;
  std::string description = describe(*job);
  std::string explanation = explain(*job);
};

struct weir_task : JobTask {
  using JobTask::JobTask;
};

namespace {

static_assert(WEIR_SHARDS == kShards && WEIR_NO_TIME == kNoTime);

template <class Work>
weir_error* guarded(const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::make_unique<weir_error>(current_error()).release();
  }
}

template <class T>
T* required(T* pointer) {
  if (!pointer) throw SqlError(sqlstate::kInvalidParameter, "an argument is NULL");
  return pointer;
}

std::string_view bytes_at(const void* data, size_t size) {
  return {static_cast<const char*>(size > 0 ? required(data) : data), size};
}

FilePart part_at(const weir_part* part) {
  return {required(part)->file ? part->file : "", bytes_at(part->head, part->head_size), part->lines_before,
          bytes_at(part->data, part->size)};
}

}  // namespace

const char* weir_version() { return WEIR_VERSION; }

const char* weir_error_sqlstate(const weir_error* error) { return error->sqlstate.c_str(); }
const char* weir_error_message(const weir_error* error) { return error->error.message.c_str(); }
const char* weir_error_detail(const weir_error* error) { return error->error.detail.c_str(); }
const char* weir_error_hint(const weir_error* error) { return error->error.hint.c_str(); }
int64_t weir_error_offset(const weir_error* error) {
  return error->error.offset ? int64_t{*error->error.offset} : -1;
}
void weir_error_free(weir_error* error) { std::unique_ptr<weir_error>{error}; }

weir_error* weir_plan_open(const char* sql, size_t query, unsigned flags, int64_t now, weir_plan** plan) {
  return guarded([&] {
    *required(plan) = nullptr;
    if ((flags & ~WEIR_SPLIT) != 0)
      throw SqlError(sqlstate::kInvalidParameter, "flags {} are not known", flags);
    *plan = std::make_unique<weir_plan>(std::make_shared<Job>(required(sql), query, flags == WEIR_SPLIT, now))
                .release();
  });
}

void weir_plan_close(weir_plan* plan) { std::unique_ptr<weir_plan>{plan}; }
const char* weir_plan_describe(const weir_plan* plan) { return plan->description.c_str(); }
const char* weir_plan_explain(const weir_plan* plan) { return plan->explanation.c_str(); }

weir_error* weir_plan_load_table(weir_plan* plan, const char* table, const void* data, size_t size,
                                 uint64_t* rejected) {
  return guarded([&] {
    if (required(plan)->job.use_count() > 1)
      throw SqlError(sqlstate::kObjectInUse, "the plan has tasks")
          .with_hint("Load its tables before opening any.");
    *required(rejected) = 0;
    *rejected = plan->job->script.load_table(required(table), bytes_at(data, size));
  });
}

weir_error* weir_plan_find_head(const weir_plan* plan, const char* stream, const void* data, size_t size,
                                size_t* head_size, uint64_t* head_lines) {
  return guarded([&] {
    const Extent head = required(plan)->job->script.source(required(stream)).head_of(bytes_at(data, size));
    *required(head_size) = head.bytes;
    *required(head_lines) = head.lines;
  });
}

weir_error* weir_plan_find_rows(const weir_plan* plan, const char* stream, const void* data, size_t size,
                                size_t* rows_size, uint64_t* lines) {
  return guarded([&] {
    const Extent rows =
        required(plan)->job->script.source(required(stream)).whole_rows_of(bytes_at(data, size));
    *required(rows_size) = rows.bytes;
    *required(lines) = rows.lines;
  });
}

weir_error* weir_plan_first_watermark(const weir_plan* plan, const char* stream, const weir_part* part,
                                      int64_t* watermark) {
  return guarded([&] {
    const Job& job = *required(plan)->job;
    StreamReader reader(job.streams[job.stream_named(required(stream))], job.script.now());
    *required(watermark) = reader.first_watermark(part_at(part));
  });
}

weir_error* weir_task_open(const weir_plan* plan, int index, int count, weir_task** task) {
  return guarded([&] {
    *required(task) = nullptr;
    *task = std::make_unique<weir_task>(required(plan)->job, index, count).release();
  });
}

void weir_task_close(weir_task* task) { std::unique_ptr<weir_task>{task}; }

weir_error* weir_task_limit_memory(weir_task* task, size_t bytes) {
  return guarded([&] { required(task)->limit_memory(bytes); });
}

void weir_task_set_clock(weir_task* task, int64_t now) { task->set_clock(now); }

weir_error* weir_task_expect(weir_task* task, const char* stream, uint32_t partition, const char* file,
                             int64_t watermark) {
  return guarded([&] { required(task)->expect(required(stream), partition, file ? file : "", watermark); });
}

weir_error* weir_task_push(weir_task* task, const char* stream, uint32_t partition, const void* data,
                           size_t size) {
  const weir_part part{.data = data, .size = size};
  return weir_task_push_part(task, stream, partition, &part);
}

weir_error* weir_task_push_part(weir_task* task, const char* stream, uint32_t partition,
                                const weir_part* part) {
  return guarded([&] { required(task)->push(required(stream), partition, part_at(part)); });
}

weir_error* weir_task_push_messages(weir_task* task, const char* stream, uint32_t partition,
                                    const weir_message* messages, size_t count) {
  return guarded([&] {
    std::vector<Envelope> envelopes;
    envelopes.reserve(count);
    for (const weir_message& message : std::span(count > 0 ? required(messages) : messages, count)) {
      envelopes.push_back({bytes_at(message.value, message.value_size),
                           bytes_at(message.key, message.key_size), static_cast<int32_t>(partition),
                           message.offset, message.timestamp_millis});
    }
    required(task)->push(required(stream), partition, envelopes);
  });
}

weir_error* weir_task_advance(weir_task* task, const char* stream, uint32_t partition, int64_t watermark) {
  return guarded([&] { required(task)->advance(required(stream), partition, watermark); });
}

weir_error* weir_task_end(weir_task* task, const char* stream, uint32_t partition) {
  return guarded([&] { required(task)->end(required(stream), partition); });
}

weir_error* weir_task_receive(weir_task* task, const void* data, size_t size) {
  return guarded([&] { required(task)->receive(bytes_at(data, size)); });
}

weir_error* weir_task_drain(weir_task* task, const weir_output** output) {
  return guarded([&] {
    *required(output) = nullptr;
    *output = required(task)->drain();
  });
}

int64_t weir_task_counter(const weir_task* task, int counter) { return task->counter(counter); }

weir_error* weir_task_save(weir_task* task, int shard, const void** data, size_t* size) {
  return guarded([&] {
    const std::string_view saved = required(task)->save(shard);
    *required(data) = saved.data();
    *required(size) = saved.size();
  });
}

weir_error* weir_task_restore(weir_task* task, const void* data, size_t size) {
  return guarded([&] { required(task)->restore(bytes_at(data, size)); });
}
