#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sqlshell/input/system.h"

namespace weir::shell {

// Where commands, or the data of a COPY, come from. Reading throws Interrupted at Ctrl-C.
class Input {
 public:
  enum class Prompt : uint8_t { NewCommand, Continuation, CopyData };

  virtual ~Input() = default;

  // The next line, with its line break if it has one. None at the end of the input.
  std::optional<std::string> read_line(Prompt prompt);
  size_t line_number() const { return line_number_; }
  // Waits for any bytes, and returns all that have come. Empty at the end of the input.
  std::string read_bytes();
  // The next whole lines of a COPY's data within a script. Empty at the line of `\.` that ends the data.
  std::string read_inline_data();

  // The descriptor for which a read would have to wait, if there is one.
  std::optional<int> awaited_descriptor() const;
  virtual bool is_interactive() const { return false; }

 protected:
  // Reads more from the source. Empty at the end of the input.
  virtual std::string fetch(Prompt prompt) = 0;
  virtual std::optional<int> descriptor() const { return std::nullopt; }

 private:
  std::string_view unread() const { return std::string_view(buffer_).substr(taken_); }

  std::string buffer_;
  size_t taken_ = 0;
  size_t line_number_ = 0;
};

class TextInput final : public Input {
 public:
  explicit TextInput(std::string text) : text_(std::move(text)) {}

 private:
  std::string fetch(Prompt prompt) override;

  std::string text_;
};

class FileInput final : public Input {
 public:
  // Reads standard input.
  explicit FileInput(const Interrupts& interrupts);
  FileInput(const std::string& path, const Interrupts& interrupts);

 private:
  std::string fetch(Prompt prompt) override;
  std::optional<int> descriptor() const override { return file_.number(); }

  std::string name_;
  Descriptor file_;
  const Interrupts& interrupts_;
};

}  // namespace weir::shell
