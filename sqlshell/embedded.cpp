#include "sqlshell/embedded.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "server/base/log.h"

namespace weir::shell {

EmbeddedServer::PrivateFolder::PrivateFolder() {
  std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "weir-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error(with_system_reason("cannot make " + name));
  path_ = name;
}

void EmbeddedServer::PrivateFolder::remove() const {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

EmbeddedServer::EmbeddedServer(bool offers_standard_input, size_t threads,
                               const std::optional<std::string>& data)
    : server_(
          EngineOptions{.data = data,
                        .any_file = true,
                        .threads = threads,
                        .standard_input = offers_standard_input ? std::optional(STDIN_FILENO) : std::nullopt,
                        .standard_output = [this](std::string_view bytes) { write_output(bytes); }}),
      has_stopped_(eventfd(0, EFD_CLOEXEC), "cannot start the server") {
  for (const int signal : {SIGTERM, SIGHUP, SIGQUIT}) server_.stop_on_signal(signal);
  server_.listen(folder_.path() / fmt::format(".s.PGSQL.{}", kDefaultPort));  // the name that libpq looks for
  thread_ = std::jthread([this] { serve(); });
}

EmbeddedServer::~EmbeddedServer() { server_.stop(); }

void EmbeddedServer::serve() {
  std::optional<int> signal;
  try {
    signal = server_.run();
  } catch (const SqlError& error) {
    log_warning(*(failure_ = error.message));
  }
  if (signal) {
    // The shell may be blocked anywhere, so the signal is left to end the process as it would have.
    folder_.remove();
    std::signal(*signal, SIG_DFL);
    std::raise(*signal);
  }
  eventfd_write(has_stopped_.number(), 1);
}

void EmbeddedServer::write_output(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (count < 0) {
      failure_ = with_system_reason("cannot write to standard output");
      throw SqlError(sqlstate::kIoError, "{}", *failure_);
    }
    bytes.remove_prefix(count);
  }
}

void EmbeddedServer::finish_sinks(const Interrupts& interrupts) {
  server_.stop_when_sinks_finish();
  interrupts.wait({{has_stopped_.number(), POLLIN, 0}});
  if (failure_) throw std::runtime_error(*failure_);
}

}  // namespace weir::shell
