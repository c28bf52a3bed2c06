/* libweir: Weir's planner and executor inside another program. docs/embedding.md is the guide.
 *
 * It starts no thread, opens no file or socket, and reads no clock. A plan is one continuous query. A task
 * runs it, or a share of it: the program pushes bytes in and drains bytes out.
 *
 * A function that can fail returns an error, which the caller frees, or NULL. Strings are UTF-8. A task is
 * for one thread at a time. A plan is too while its tables are loaded, and after that for any number. Deeply
 * nested SQL needs up to 8 MiB of stack.
 *
 * Later releases add functions, constants and, at the end of weir_output, fields. They change none.
 */
#ifndef WEIR_H
#define WEIR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct weir_error weir_error;
typedef struct weir_plan weir_plan;
typedef struct weir_task weir_task;

/* Times are microseconds since 1970, or the values of a BIGINT time column. This is earlier than any. */
#define WEIR_NO_TIME INT64_MIN
/* The units in which a plan with a key is split and saved. */
#define WEIR_SHARDS 128

const char* weir_version(void);

/* ---- Errors. Their strings last until they are freed, and are never NULL. */

const char* weir_error_sqlstate(const weir_error* error);
const char* weir_error_message(const weir_error* error);
const char* weir_error_detail(const weir_error* error);
const char* weir_error_hint(const weir_error* error);
/* Where the error points, in bytes from the start of the SQL, or -1. */
int64_t weir_error_offset(const weir_error* error);
void weir_error_free(weir_error* error);

/* ---- Plans */

/* Splits the query into shards, so that several tasks can share it; and refuses one that has no way to be
 * split. */
#define WEIR_SPLIT 1u

/* `sql` declares streams, tables, views and functions, and has one or more queries, bare or in CREATE SINK.
 * This plans the one at place `query`, counted from 0. `now` is the arrival time of the rows of files, and
 * seeds whatever is random: tasks that work together need the same. */
weir_error* weir_plan_open(const char* sql, size_t query, unsigned flags, int64_t now, weir_plan** plan);
/* The plan's tasks may outlive it. */
void weir_plan_close(weir_plan* plan);

/* JSON that tells what the plan reads and writes, and how it is split. It holds the values of env(). */
const char* weir_plan_describe(const weir_plan* plan);
/* The plan's operators, as text for people. */
const char* weir_plan_explain(const weir_plan* plan);

/* Adds a whole file, in the table's format, before any task is opened. `rejected` gets the number of
 * bad rows that on_error = 'ignore' has left out. */
weir_error* weir_plan_load_table(weir_plan* plan, const char* table, const void* data, size_t size,
                                 uint64_t* rejected);

/* A long file is cut into parts that any task can read by itself. */
typedef struct weir_part {
  const char* file; /* its name, for messages */
  const void* head; /* of the file; empty for a part that starts with it */
  size_t head_size;
  uint64_t lines_before;
  const void* data;
  size_t size;
} weir_part;

/* The file starts with `data`. `head_size` gets the length of its head, which ends with its first row; or 0
 * if there is no whole row.
 * In JSON, the head ends with the first line that names a column, and shows that the file is not to be
 * refused. If the start of the file has no such line, pass its later parts as `data` until one has. Give the
 * head of that part with every part, also with the first. */
weir_error* weir_plan_find_head(const weir_plan* plan, const char* stream, const void* data, size_t size,
                                size_t* head_size, uint64_t* head_lines);
/* `data` starts with a row. `rows_size` gets the length of the whole rows in it. */
weir_error* weir_plan_find_rows(const weir_plan* plan, const char* stream, const void* data, size_t size,
                                size_t* rows_size, uint64_t* lines);
/* The watermark that the part's first good row sets, or WEIR_NO_TIME if none is near its start. */
weir_error* weir_plan_first_watermark(const weir_plan* plan, const char* stream, const weir_part* part,
                                      int64_t* watermark);

/* ---- Tasks */

/* The index of a task that only reads input, and sends it all to others. */
#define WEIR_NO_SHARDS (-1)

/* Task `index` of `count` has the shards s for which s * count / WEIR_SHARDS is its index. A plan that has
 * only one shard has shard 0. A program that runs a plan by itself passes 0 and 1. */
weir_error* weir_task_open(const weir_plan* plan, int index, int count, weir_task** task);
void weir_task_close(weir_task* task);

/* Past `bytes`, the task fails with 53200. The default is the query's option memory_limit, or no limit. */
weir_error* weir_task_limit_memory(weir_task* task, size_t bytes);
/* The arrival time of rows from now on, and what max_future counts from. At first it is the plan's `now`. */
void weir_task_set_clock(weir_task* task, int64_t now);

/* A stream has partitions, numbered from 0, each of which is read in order by one task. Time waits for the
 * slowest, so every task that has shards must be told of them all before any input; otherwise it expects one.
 * The partition starts at `watermark`. If it is a file, its name keeps state that was saved over others from
 * being restored. */
weir_error* weir_task_expect(weir_task* task, const char* stream, uint32_t partition, const char* file,
                             int64_t watermark);

/* ---- Input. It is copied, and waits until the task is drained. Larger batches cost less for each row. */

/* Pushes whole rows, as a small file in the stream's format would hold them: with a header, if that has one.
 */
weir_error* weir_task_push(weir_task* task, const char* stream, uint32_t partition, const void* data,
                           size_t size);

weir_error* weir_task_push_part(weir_task* task, const char* stream, uint32_t partition,
                                const weir_part* part);

typedef struct weir_message {
  const void* key; /* NULL if there is none */
  size_t key_size;
  const void* value; /* NULL for a tombstone */
  size_t value_size;
  int64_t offset;
  int64_t timestamp_millis; /* negative if there is none */
} weir_message;

/* Pushes messages into a stream with connector = 'kafka'. */
weir_error* weir_task_push_messages(weir_task* task, const char* stream, uint32_t partition,
                                    const weir_message* messages, size_t count);

/* Raises the partition's watermark. */
weir_error* weir_task_advance(weir_task* task, const char* stream, uint32_t partition, int64_t watermark);
/* Once all partitions of all streams have ended, the windows that are still open are emitted. */
weir_error* weir_task_end(weir_task* task, const char* stream, uint32_t partition);

/* Takes a parcel that another task of the same plan and release has given. Those of one sender must keep
 * their order. */
weir_error* weir_task_receive(weir_task* task, const void* data, size_t size);

/* ---- Output */

enum {
  WEIR_RESULT = 1,   /* lines in the query's format, with no header; a relation's start with weir_diff */
  WEIR_MESSAGES = 2, /* the result of a sink with connector = 'kafka' */
  WEIR_REJECTED = 3, /* rows that were left out, as lines of JSON with object, reason, detail and raw */
  WEIR_PARCEL = 4    /* for task `receiver` */
};

typedef struct weir_output {
  int kind;
  int receiver;
  const char* data;
  size_t size;
  size_t rows;
  const weir_message* messages; /* one for each row of WEIR_MESSAGES */
} weir_output;

/* Works until there is some output, which lasts until the next call. `output` gets NULL once all input has
 * been worked through. After an error here the task only gives that error. */
weir_error* weir_task_drain(weir_task* task, const weir_output** output);

enum {
  WEIR_ROWS_IN = 1,
  WEIR_ROWS_OUT = 2,
  WEIR_LATE_ROWS = 3,
  WEIR_MALFORMED_ROWS = 4, /* also those too far in the future */
  WEIR_FAILED_ROWS = 5,    /* those that raised an error, such as a division by zero */
  WEIR_PARCEL_BYTES = 6,   /* sent to other tasks */
  WEIR_MEMORY_BYTES = 7,   /* state, and input that waits */
  WEIR_PEAK_MEMORY_BYTES = 8,
  WEIR_WAITING_ROWS = 9 /* that its shards have received since it was last drained */
};

/* A counter's value since the task was opened; -1 for a counter that this release lacks. */
int64_t weir_task_counter(const weir_task* task, int counter);

/* ---- Saving. Later releases restore what this one saves. */

/* Gives all the state of one of the task's shards, which lasts until the next call. The task must have been
 * drained, and so must those that send to it. */
weir_error* weir_task_save(weir_task* task, int shard, const void** data, size_t* size);
/* Restores a shard into the task that has it, before it is given input or drained. Restore all of its shards
 * or none. It refuses bytes that are damaged, or of another query. */
weir_error* weir_task_restore(weir_task* task, const void* data, size_t size);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
