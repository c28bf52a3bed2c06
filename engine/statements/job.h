#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace weir {

namespace detail {

template <class T>
struct JobResult {
  void return_value(T result) { value = std::move(result); }
  T take() { return std::move(*value); }

  std::optional<T> value;
};

template <>
struct JobResult<void> {
  void return_void() {}
  void take() {}
};

}  // namespace detail

// A coroutine that does a statement's work, or part of it. It starts when it is awaited, and destroying it
// abandons the work.
//
// g++ 12 destroys a temporary made inside a co_await expression twice, so give such a value a name first.
template <class T = void>
class [[nodiscard]] Job {
 public:
  struct promise_type : detail::JobResult<T> {
    struct ReturnToCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> job) noexcept {
        return job.promise().caller;
      }
    };

    Job get_return_object() { return Job(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    ReturnToCaller final_suspend() noexcept { return {}; }
    void unhandled_exception() { error = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr error;
  };

  Job(Job&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Job& operator=(Job&&) = delete;
  ~Job() {
    if (handle_) handle_.destroy();
  }

  std::coroutine_handle<> handle() const { return handle_; }
  bool is_done() const { return handle_.done(); }

  // The job runs inside this call, so one that never pauses leaves nothing on the stack however often it is
  // awaited.
  bool await_ready() {
    handle_.resume();
    return handle_.done();
  }
  void await_suspend(std::coroutine_handle<> caller) { handle_.promise().caller = caller; }
  T await_resume() {
    if (handle_.promise().error) std::rethrow_exception(handle_.promise().error);
    return handle_.promise().take();
  }

 private:
  explicit Job(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
};

}  // namespace weir
