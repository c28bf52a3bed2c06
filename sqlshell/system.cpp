#include "sqlshell/system.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <vector>

namespace weir::shell {
namespace {

sigset_t mask_interrupts(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(how, &signals, nullptr);
  return signals;
}

int open_interrupts() {
  const sigset_t signals = mask_interrupts(SIG_BLOCK);
  struct sigaction only_wake{};
  only_wake.sa_handler = [](int) {};
  sigaction(SIGINT, &only_wake, nullptr);
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

int milliseconds_until(Interrupts::Deadline deadline) {
  if (!deadline) return -1;
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(*deadline - std::chrono::steady_clock::now());
  return std::max(0, static_cast<int>(left.count()));
}

}  // namespace

std::string with_system_reason(const std::string& what) {
  return what + ": " + std::generic_category().message(errno);
}

Descriptor::Descriptor(int number, const std::string& what) : number_(number) {
  if (number < 0) throw CommandError(with_system_reason(what));
}

Descriptor::~Descriptor() { close(number_); }

Interrupts::Interrupts() : signals_(open_interrupts(), "cannot watch for Ctrl-C") {}

std::optional<size_t> Interrupts::wait(std::initializer_list<pollfd> awaited, Deadline deadline) const {
  std::vector<pollfd> all(awaited);
  all.push_back({signals_.number(), POLLIN, 0});
  while (poll(all.data(), all.size(), milliseconds_until(deadline)) < 0) {
    if (errno != EINTR) throw std::runtime_error(with_system_reason("cannot wait"));
  }
  signalfd_siginfo taken{};
  if (all.back().revents != 0 && read(signals_.number(), &taken, sizeof taken) > 0) throw Interrupted();
  for (size_t i = 0; i < awaited.size(); ++i) {
    if (all[i].revents != 0) return i;
  }
  return std::nullopt;
}

Interrupts::AsErrors::AsErrors() { mask_interrupts(SIG_UNBLOCK); }

Interrupts::AsErrors::~AsErrors() { mask_interrupts(SIG_BLOCK); }

}  // namespace weir::shell
