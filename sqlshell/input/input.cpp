#include "sqlshell/input/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "common/limits.h"

namespace weir::shell {
namespace {

constexpr size_t kReadBytes = 32 * limits::kKiB;

bool starts_with_end_of_data(std::string_view text) {
  return text == "\\." || text.starts_with("\\.\n") || text.starts_with("\\.\r\n");
}

}  // namespace

std::optional<std::string> Input::read_line(Prompt prompt) {
  std::string line;
  while (!line.ends_with('\n')) {
    if (unread().empty()) {
      buffer_ = fetch(prompt);
      taken_ = 0;
      if (buffer_.empty()) break;
    }
    const size_t end = unread().find('\n');
    const std::string_view piece = end == std::string_view::npos ? unread() : unread().substr(0, end + 1);
    line += piece;
    taken_ += piece.size();
  }
  if (line.empty()) return std::nullopt;
  ++line_number_;
  return line;
}

std::string Input::read_bytes() {
  if (unread().empty()) return fetch(Prompt::CopyData);
  return buffer_.substr(std::exchange(taken_, buffer_.size()));
}

std::string Input::read_inline_data() {
  std::string data = read_line(Prompt::CopyData).value_or("");
  if (starts_with_end_of_data(data)) return "";
  while (unread().find('\n') != std::string_view::npos && !starts_with_end_of_data(unread())) {
    data += read_line(Prompt::CopyData).value_or("");
  }
  return data;
}

std::optional<int> Input::awaited_descriptor() const {
  return unread().empty() ? descriptor() : std::nullopt;
}

std::string TextInput::fetch(Prompt /*prompt*/) { return std::exchange(text_, ""); }

FileInput::FileInput(const Interrupts& interrupts)
    : name_("standard input"), file_(dup(STDIN_FILENO), "cannot read " + name_), interrupts_(interrupts) {}

FileInput::FileInput(const std::string& path, const Interrupts& interrupts)
    : name_(path),
      file_(open(path.c_str(), O_RDONLY | O_CLOEXEC), "cannot open " + path),
      interrupts_(interrupts) {}

std::string FileInput::fetch(Prompt /*prompt*/) {
  interrupts_.wait({{file_.number(), POLLIN, 0}});
  std::string bytes(kReadBytes, '\0');
  const ssize_t count = read(file_.number(), bytes.data(), bytes.size());
  if (count < 0) throw CommandError(with_system_reason("cannot read " + name_));
  bytes.resize(static_cast<size_t>(count));
  return bytes;
}

}  // namespace weir::shell
