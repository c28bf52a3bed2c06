#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sqlshell/system.h"

namespace weir::shell {

// Where commands, or the data of a COPY, come from. Reading throws Interrupted at Ctrl-C.
class Input {
 public:
  enum class Prompt : uint8_t { NewCommand, Continuation, CopyData };

  virtual ~Input() = default;

  // With its line break, if it has one. Nothing at the end.
  std::optional<std::string> read_line(Prompt prompt);
  size_t line_number() const { return line_number_; }
  // Whatever has come, as soon as anything has. Empty at the end.
  std::string read_bytes();
  // The same, in whole lines, for data that ends at a line of `\.`.
  std::string read_inline_data();

  // The descriptor for which a read would have to wait, if there is one.
  std::optional<int> awaited_descriptor() const;
  virtual bool is_interactive() const { return false; }

 protected:
  // Empty at the end.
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
  // Standard input.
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
