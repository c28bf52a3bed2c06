#include "sqlshell/input/system.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <vector>

namespace weir::shell {
namespace {

int open_interrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A signal that was ignored by whoever started the shell would be dropped.
  std::signal(SIGINT, SIG_DFL);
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

}  // namespace weir::shell
