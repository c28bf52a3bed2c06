// The methods of Native.java. They know Weir only by its C interface, and turn its errors into
// WeirExceptions.

#include <jni.h>

#include <cstring>
#include <initializer_list>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "flink/large_stack.h"
#include "libweir/weir.h"

namespace {

using weir::flink::on_large_stack;
using Error = std::unique_ptr<weir_error, decltype(&weir_error_free)>;

// The JVM has an exception waiting.
struct Thrown {};

class Java {
 public:
  explicit Java(JNIEnv* env) : env_(env) {}

  std::string bytes(jbyteArray array) const { return bytes(array, env_->GetArrayLength(array)); }
  std::string bytes(jbyteArray array, jint size) const {
    std::string copy(size, '\0');
    env_->GetByteArrayRegion(array, 0, size, reinterpret_cast<jbyte*>(copy.data()));
    check();
    return copy;
  }

  jbyteArray array(std::string_view bytes) const {
    if (bytes.size() > INT32_MAX - 16) throw std::length_error("one shard or batch has more than 2 GiB");
    const auto size = static_cast<jsize>(bytes.size());
    jbyteArray array = env_->NewByteArray(size);
    check();
    env_->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(bytes.data()));
    return array;
  }

  void fill(jlongArray array, std::initializer_list<jlong> values) const {
    env_->SetLongArrayRegion(array, 0, static_cast<jsize>(values.size()), values.begin());
    check();
  }

  // Calls the C interface.
  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) const {
    Error error(nullptr, weir_error_free);
    on_large_stack([&] { error.reset(function(arguments...)); });
    if (!error) return;
    raise(weir_error_sqlstate(error.get()), weir_error_message(error.get()), weir_error_detail(error.get()),
          weir_error_hint(error.get()), weir_error_offset(error.get()));
    throw Thrown();
  }

  void raise(const char* sqlstate, const char* message, const char* detail, const char* hint,
             jlong offset) const {
    jclass type = env_->FindClass("weir/flink/WeirException");
    check();
    jmethodID make = env_->GetMethodID(type, "<init>", "([B[B[B[BJ)V");
    check();
    jobject exception =
        env_->NewObject(type, make, array(sqlstate), array(message), array(detail), array(hint), offset);
    check();
    env_->Throw(static_cast<jthrowable>(exception));
  }

 private:
  void check() const {
    if (env_->ExceptionCheck()) throw Thrown();
  }

  JNIEnv* env_;
};

// No C++ exception may reach the JVM.
template <class Body>
auto guarded(JNIEnv* env, const Body& body) noexcept {
  const Java java(env);
  try {
    try {
      return body(java);
    } catch (const std::exception& error) {
      java.raise("53200", error.what(), "", "", -1);
    }
  } catch (const Thrown&) {
  }
  return decltype(body(java))();
}

weir_plan* plan_at(jlong handle) { return reinterpret_cast<weir_plan*>(handle); }
weir_task* task_at(jlong handle) { return reinterpret_cast<weir_task*>(handle); }

struct Part {
  Part(const Java& java, jbyteArray file_name, jbyteArray head_bytes, jlong lines_before,
       jbyteArray row_bytes)
      : file(java.bytes(file_name)),
        head(java.bytes(head_bytes)),
        rows(java.bytes(row_bytes)),
        view{file.c_str(), head.data(), head.size(), static_cast<uint64_t>(lines_before),
             rows.data(),  rows.size()} {}
  Part(const Part&) = delete;

  std::string file;
  std::string head;
  std::string rows;
  weir_part view;
};

// What stands before a message's key and value in a batch, as Messages.java has it. A size of -1 stands for
// none.
struct MessageHead {
  int64_t offset;
  int64_t timestamp_millis;
  int32_t key_size;
  int32_t value_size;
};

std::vector<weir_message> unpack_messages(std::string_view batch) {
  const auto take = [&](size_t size) {
    if (size > batch.size()) throw std::length_error("a batch of messages is cut short");
    batch.remove_prefix(size);
    return batch.data() - size;
  };
  std::vector<weir_message> messages;
  while (!batch.empty()) {
    MessageHead head{};
    std::memcpy(&head, take(sizeof head), sizeof head);
    weir_message& message =
        messages.emplace_back(weir_message{.offset = head.offset, .timestamp_millis = head.timestamp_millis});
    if (head.key_size >= 0) message.key = take(message.key_size = head.key_size);
    if (head.value_size >= 0) message.value = take(message.value_size = head.value_size);
  }
  return messages;
}

std::string pack_messages(std::span<const weir_message> messages) {
  std::string batch;
  for (const weir_message& message : messages) {
    const MessageHead head{message.offset, message.timestamp_millis,
                           message.key ? static_cast<int32_t>(message.key_size) : -1,
                           message.value ? static_cast<int32_t>(message.value_size) : -1};
    batch.append(reinterpret_cast<const char*>(&head), sizeof head);
    if (message.key) batch.append(static_cast<const char*>(message.key), message.key_size);
    if (message.value) batch.append(static_cast<const char*>(message.value), message.value_size);
  }
  return batch;
}

// Gives `found` the bytes and the lines that `finder` takes from the start of the buffer.
void find(JNIEnv* env, decltype(&weir_plan_find_rows) finder, jlong plan, jbyteArray stream,
          jbyteArray buffer, jint size, jlongArray found) {
  guarded(env, [&](const Java& java) {
    size_t bytes = 0;
    uint64_t lines = 0;
    java.call(finder, plan_at(plan), java.bytes(stream).c_str(), java.bytes(buffer, size).data(), size,
              &bytes, &lines);
    java.fill(found, {static_cast<jlong>(bytes), static_cast<jlong>(lines)});
  });
}

}  // namespace

#define NATIVE(result, name, ...) \
  extern "C" JNIEXPORT result JNICALL Java_weir_flink_Native_##name(JNIEnv* env, jclass, __VA_ARGS__)

extern "C" JNIEXPORT jstring JNICALL Java_weir_flink_Native_version(JNIEnv* env, jclass) {
  return env->NewStringUTF(weir_version());
}

NATIVE(jlong, openPlan, jbyteArray sql, jint query, jlong now) {
  return guarded(env, [&](const Java& java) {
    weir_plan* plan = nullptr;
    java.call(weir_plan_open, java.bytes(sql).c_str(), query, WEIR_SPLIT, now, &plan);
    return reinterpret_cast<jlong>(plan);
  });
}

NATIVE(void, closePlan, jlong plan) {
  guarded(env, [&](const Java&) { on_large_stack([&] { weir_plan_close(plan_at(plan)); }); });
}

NATIVE(jbyteArray, describe, jlong plan) {
  return guarded(env, [&](const Java& java) { return java.array(weir_plan_describe(plan_at(plan))); });
}

NATIVE(jbyteArray, explain, jlong plan) {
  return guarded(env, [&](const Java& java) { return java.array(weir_plan_explain(plan_at(plan))); });
}

NATIVE(jlong, loadTable, jlong plan, jbyteArray table, jbyteArray file) {
  return guarded(env, [&](const Java& java) {
    const std::string data = java.bytes(file);
    uint64_t rejected = 0;
    java.call(weir_plan_load_table, plan_at(plan), java.bytes(table).c_str(), data.data(), data.size(),
              &rejected);
    return static_cast<jlong>(rejected);
  });
}

NATIVE(void, findHead, jlong plan, jbyteArray stream, jbyteArray buffer, jint size, jlongArray found) {
  find(env, weir_plan_find_head, plan, stream, buffer, size, found);
}

NATIVE(void, findRows, jlong plan, jbyteArray stream, jbyteArray buffer, jint size, jlongArray found) {
  find(env, weir_plan_find_rows, plan, stream, buffer, size, found);
}

NATIVE(jlong, firstWatermark, jlong plan, jbyteArray stream, jbyteArray file, jbyteArray head,
       jlong lines_before, jbyteArray rows) {
  return guarded(env, [&](const Java& java) {
    const Part part(java, file, head, lines_before, rows);
    int64_t watermark = 0;
    java.call(weir_plan_first_watermark, plan_at(plan), java.bytes(stream).c_str(), &part.view, &watermark);
    return watermark;
  });
}

NATIVE(jlong, openTask, jlong plan, jint index, jint count) {
  return guarded(env, [&](const Java& java) {
    weir_task* task = nullptr;
    java.call(weir_task_open, plan_at(plan), index, count, &task);
    return reinterpret_cast<jlong>(task);
  });
}

NATIVE(void, closeTask, jlong task) {
  guarded(env, [&](const Java&) { on_large_stack([&] { weir_task_close(task_at(task)); }); });
}

NATIVE(void, limitMemory, jlong task, jlong bytes) {
  guarded(env, [&](const Java& java) { java.call(weir_task_limit_memory, task_at(task), bytes); });
}

NATIVE(void, setClock, jlong task, jlong now) {
  guarded(env, [&](const Java&) { weir_task_set_clock(task_at(task), now); });
}

NATIVE(void, expect, jlong task, jbyteArray stream, jint partition, jbyteArray file, jlong watermark) {
  guarded(env, [&](const Java& java) {
    java.call(weir_task_expect, task_at(task), java.bytes(stream).c_str(), partition,
              java.bytes(file).c_str(), watermark);
  });
}

NATIVE(void, pushPart, jlong task, jbyteArray stream, jint partition, jbyteArray file, jbyteArray head,
       jlong lines_before, jbyteArray rows) {
  guarded(env, [&](const Java& java) {
    const Part part(java, file, head, lines_before, rows);
    java.call(weir_task_push_part, task_at(task), java.bytes(stream).c_str(), partition, &part.view);
  });
}

NATIVE(void, pushMessages, jlong task, jbyteArray stream, jint partition, jbyteArray packed) {
  guarded(env, [&](const Java& java) {
    const std::string batch = java.bytes(packed);
    const std::vector<weir_message> messages = unpack_messages(batch);
    java.call(weir_task_push_messages, task_at(task), java.bytes(stream).c_str(), partition, messages.data(),
              messages.size());
  });
}

NATIVE(void, advance, jlong task, jbyteArray stream, jint partition, jlong watermark) {
  guarded(env, [&](const Java& java) {
    java.call(weir_task_advance, task_at(task), java.bytes(stream).c_str(), partition, watermark);
  });
}

NATIVE(void, end, jlong task, jbyteArray stream, jint partition) {
  guarded(env, [&](const Java& java) {
    java.call(weir_task_end, task_at(task), java.bytes(stream).c_str(), partition);
  });
}

NATIVE(void, receive, jlong task, jbyteArray parcel) {
  guarded(env, [&](const Java& java) {
    const std::string data = java.bytes(parcel);
    java.call(weir_task_receive, task_at(task), data.data(), data.size());
  });
}

NATIVE(jbyteArray, drain, jlong task, jlongArray about) {
  return guarded(env, [&](const Java& java) -> jbyteArray {
    const weir_output* output = nullptr;
    java.call(weir_task_drain, task_at(task), &output);
    if (!output) return nullptr;
    java.fill(about, {output->kind, output->receiver});
    if (output->kind == WEIR_MESSAGES) return java.array(pack_messages({output->messages, output->rows}));
    return java.array({output->data, output->size});
  });
}

NATIVE(jlong, counter, jlong task, jint counter) {
  return guarded(env, [&](const Java&) { return weir_task_counter(task_at(task), counter); });
}

NATIVE(jbyteArray, save, jlong task, jint shard) {
  return guarded(env, [&](const Java& java) {
    const void* data = nullptr;
    size_t size = 0;
    java.call(weir_task_save, task_at(task), shard, &data, &size);
    return java.array({static_cast<const char*>(data), size});
  });
}

NATIVE(void, restore, jlong task, jbyteArray saved) {
  guarded(env, [&](const Java& java) {
    const std::string data = java.bytes(saved);
    java.call(weir_task_restore, task_at(task), data.data(), data.size());
  });
}
