#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/access/scram.h"
#include "engine/runtime/wakeups.h"

namespace weir {

class FileSystem;
class Worker;

// Hashes passwords on a thread of its own, one at a time, so that no client waits for another's password.
class PasswordHasher {
 public:
  // The result of one request, once the thread has got to it. Dropping the last pointer to it cancels the
  // request.
  class Hashing {
   public:
    bool is_done() const { return is_done_; }
    // The password's verifier, once is_done(). None if the password failed its `check`.
    const std::optional<scram::Verifier>& result() const { return result_; }

   private:
    friend class PasswordHasher;

    std::atomic<bool> is_done_ = false;
    std::optional<scram::Verifier> result_;
  };

  // The thread calls `wake_host` when `has_news` has become true.
  PasswordHasher(std::shared_ptr<FileSystem> file_system, std::function<void()> wake_host);
  ~PasswordHasher();

  // Both requests end with `announce` calling `on_done`, if its owner still holds it. `make_verifier` throws
  // 54000 for a password that is too long.
  std::shared_ptr<const Hashing> make_verifier(std::string password, const Waker& on_done);
  std::shared_ptr<const Hashing> check(std::string password, scram::Verifier verifier, const Waker& on_done);

  bool has_news() const { return has_news_; }
  void announce();
  // Ends the thread, so that `wake_host` is not called again.
  void stop();

 private:
  struct Waiter {
    std::weak_ptr<const Hashing> hashing;
    Waker::weak_type on_done;
  };

  std::shared_ptr<const Hashing> start(std::function<std::optional<scram::Verifier>()> hash,
                                       const Waker& on_done);

  std::shared_ptr<FileSystem> file_system_;
  std::function<void()> wake_host_;
  std::vector<Waiter> waiters_;
  std::atomic<bool> has_news_ = false;
  std::unique_ptr<Worker> worker_;  // started for the first request
};

}  // namespace weir
