#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "connectors/formats/instruction_set.h"

namespace weir {

// How lines are cut into fields. A NUL stands for a character that the format lacks.
struct Syntax {
  char delimiter = '\n';
  char quote = '\0';
  // Hides the next character: inside quotes, or anywhere if the format has none.
  char escape = '\0';
  // PostgreSQL's rule. Otherwise a quote opens only at the start of a field, and 5" is plain text.
  bool quotes_open_anywhere = false;
};

// Finds the delimiters and line breaks that no quote or escape hides, 64 bytes at a time.
// CR and LF are each a line break, so a CRLF has an empty line inside it.
class Scanner {
 public:
  explicit Scanner(Syntax syntax, InstructionSet instructions = instruction_sets().back());

  // `text` starts with the bytes scanned so far, and is followed by padding.
  void scan(std::string_view text);
  // Forgets the whole lines, after which offsets count from the line that follows. Returns their bytes.
  size_t drop_lines();

  size_t scanned() const { return scanned_; }
  bool in_quotes() const { return in_quotes_; }

  // The offset at which each field ends, after a first entry of -1: a field starts one past the entry before.
  std::span<const uint32_t> field_ends() const { return {field_ends_.data(), field_count_}; }
  // For each line, the index of its last field in field_ends().
  std::span<const uint32_t> line_ends() const { return {line_ends_.data(), line_count_}; }

  // What the text may hold. Where the answer is no, the reader skips the work that it would need.
  bool may_have_quoting() const { return quoting_until_ > 0; }
  bool may_have_text_after_quote() const { return text_after_quote_until_ > 0; }
  bool may_have_hidden_breaks() const { return hidden_breaks_until_ > 0; }
  bool may_have_nul_or_non_ascii() const { return non_ascii_until_ > 0; }

 private:
  template <class Kernel>
  void scan_words(std::string_view text);
  void scan_avx2(std::string_view text);
  void scan_avx512(std::string_view text);
  uint64_t hidden_bytes(const char* text, size_t word, uint64_t quoting);
  bool opens_quotes(const char* text, size_t at) const;
  bool ends_field(char c) const { return c == syntax_.delimiter || c == '\n' || c == '\r'; }

  Syntax syntax_;
  InstructionSet instructions_;
  std::vector<uint32_t> field_ends_{UINT32_MAX};
  std::vector<uint32_t> line_ends_;
  size_t field_count_ = 1;
  size_t line_count_ = 0;
  size_t scanned_ = 0;
  bool in_quotes_ = false;

  // Offsets, of which 0 means none.
  size_t escaped_ = 0;
  size_t after_quotes_ = 0;
  size_t quoting_until_ = 0;
  size_t text_after_quote_until_ = 0;
  size_t hidden_breaks_until_ = 0;
  size_t non_ascii_until_ = 0;
};

}  // namespace weir
