#pragma once

#include <filesystem>
#include <thread>

#include "server/server.h"
#include "sqlshell/input/system.h"

namespace weir::shell {

// A server on a thread of this process, with the user's own access to files. Its socket is in a temporary
// folder that only the user can enter, and that is removed when the server stops, also by a signal.
class EmbeddedServer {
 public:
  // SQL may read standard input unless the shell takes its commands from there.
  EmbeddedServer(bool offers_standard_input, size_t threads, const std::optional<std::string>& data);
  ~EmbeddedServer();

  const std::filesystem::path& socket_folder() const { return folder_.path(); }
  // Returns once every sink whose input ends has finished. Throws Interrupted at Ctrl-C, and another
  // exception if a write to standard output, a sink's destination or the data folder has failed.
  void finish_sinks(const Interrupts& interrupts);

 private:
  class PrivateFolder {
   public:
    PrivateFolder();
    PrivateFolder(const PrivateFolder&) = delete;
    PrivateFolder& operator=(const PrivateFolder&) = delete;
    ~PrivateFolder() { remove(); }

    const std::filesystem::path& path() const { return path_; }
    void remove() const;

   private:
    std::filesystem::path path_;
  };

  void serve();
  void write_output(std::string_view bytes);

  std::optional<std::string> failure_;  // only the server's thread touches it until the server has stopped
  Server server_;
  Descriptor has_stopped_;  // an eventfd that becomes readable when the server stops
  PrivateFolder folder_;
  std::jthread thread_;
};

}  // namespace weir::shell
