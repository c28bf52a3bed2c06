#pragma once

#include <poll.h>

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>

// What the shell needs of the operating system: descriptors, and waiting that Ctrl-C can end.
namespace weir::shell {

// A mistake that fails one command, as a failed statement does. Any other exception ends the shell.
class CommandError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Ctrl-C, while the shell waited for something other than the server.
class Interrupted : public CommandError {
 public:
  Interrupted() : CommandError("interrupted") {}
};

// "what: reason", from errno.
std::string with_system_reason(const std::string& what);

class Descriptor {
 public:
  // Takes over the result of a call such as open(). If that is negative, throws `what` with errno's reason.
  Descriptor(int number, const std::string& what);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

// Makes SIGINT something that is waited for, so that no Ctrl-C is lost between a check and a wait.
// It must be made before any thread is started.
class Interrupts {
 public:
  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  Interrupts();

  // The index of the first of `awaited` that is ready, or nothing at the deadline. Throws Interrupted.
  std::optional<size_t> wait(std::initializer_list<pollfd> awaited, Deadline deadline = std::nullopt) const;

 private:
  Descriptor signals_;
};

}  // namespace weir::shell
