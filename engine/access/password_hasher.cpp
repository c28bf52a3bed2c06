#include "engine/access/password_hasher.h"

#include <utility>

#include "common/error.h"
#include "storage/file_system.h"

namespace weir {

PasswordHasher::PasswordHasher(std::shared_ptr<FileSystem> file_system, std::function<void()> wake_host)
    : file_system_(file_system ? std::move(file_system) : real_file_system()),
      wake_host_(std::move(wake_host)) {}

PasswordHasher::~PasswordHasher() = default;

std::shared_ptr<const PasswordHasher::Hashing> PasswordHasher::make_verifier(std::string password,
                                                                             const Waker& on_done) {
  if (password.size() > scram::kMostPasswordBytes) {
    throw SqlError(sqlstate::kLimitExceeded, "the password is longer than the limit of {} bytes",
                   scram::kMostPasswordBytes);
  }
  return start([password = std::move(password)] { return scram::Verifier::of_password(password); }, on_done);
}

std::shared_ptr<const PasswordHasher::Hashing> PasswordHasher::check(std::string password,
                                                                     scram::Verifier verifier,
                                                                     const Waker& on_done) {
  return start(
      [password = std::move(password), verifier = std::move(verifier)] {
        const bool fits = password.size() <= scram::kMostPasswordBytes && verifier.fits(password);
        return fits ? std::optional(verifier) : std::nullopt;
      },
      on_done);
}

std::shared_ptr<const PasswordHasher::Hashing> PasswordHasher::start(
    std::function<std::optional<scram::Verifier>()> hash, const Waker& on_done) {
  if (!worker_) worker_ = file_system_->start_worker();
  const auto hashing = std::make_shared<Hashing>();
  waiters_.push_back({hashing, on_done});
  worker_->post([this, wanted = std::weak_ptr(hashing), hash = std::move(hash)] {
    if (wanted.expired()) return;
    std::optional<scram::Verifier> result;
    try {
      result = hash();
    } catch (const std::exception&) {
      result.reset();  // out of memory, which lets nobody in
    }
    if (const std::shared_ptr<Hashing> done = wanted.lock()) {
      done->result_ = std::move(result);
      done->is_done_ = true;
    }
    has_news_ = true;
    wake_host_();
  });
  return hashing;
}

void PasswordHasher::announce() {
  if (!has_news_.exchange(false)) return;
  for (Waiter& waiter : std::exchange(waiters_, {})) {
    const std::shared_ptr<const Hashing> hashing = waiter.hashing.lock();
    const Waker on_done = waiter.on_done.lock();
    if (!hashing || !on_done) continue;
    hashing->is_done() ? (*on_done)() : waiters_.push_back(std::move(waiter));
  }
}

void PasswordHasher::stop() { worker_.reset(); }

}  // namespace weir
