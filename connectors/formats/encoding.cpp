#include "connectors/formats/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "common/strings.h"
#include "connectors/formats/buffered_decoder.h"

namespace weir {
namespace {

constexpr const char* kUtf8 = "UTF-8";

class Converter {
 public:
  Converter(const std::string& from, const std::string& to) : handle_(iconv_open(to.c_str(), from.c_str())) {}
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() {
    if (exists()) iconv_close(handle_);
  }

  bool exists() const { return reinterpret_cast<intptr_t>(handle_) != -1; }

  // Takes what it can off `in`, and returns the part of `out` that it wrote.
  std::string_view convert(std::string_view& in, std::span<char> out) {
    char* next_in = const_cast<char*>(in.data());
    size_t in_left = in.size();
    char* next_out = out.data();
    size_t out_left = out.size();
    const bool stopped = iconv(handle_, &next_in, &in_left, &next_out, &out_left) == SIZE_MAX;
    at_invalid_ = stopped && errno == EILSEQ;
    in = {next_in, in_left};
    return {out.data(), next_out};
  }

  // Whether it stopped at a character that it cannot convert, not at the end of either buffer.
  bool at_invalid() const { return at_invalid_; }

 private:
  iconv_t handle_;
  bool at_invalid_ = false;
};

class ConvertingDecoder final : public BufferedDecoder {
 public:
  ConvertingDecoder(std::string name, std::unique_ptr<Decoder> inner)
      : name_(std::move(name)), converter_(name_, kUtf8), inner_(std::move(inner)) {}

  std::optional<Decoded> next(size_t max_rows) override {
    do {
      if (auto decoded = inner_->next(max_rows)) return decoded;
    } while (convert_more());
    if (!unread().empty() && (finished() || converter_.at_invalid())) {
      throw SqlError(sqlstate::kInvalidEncoding,
                     "line {}: invalid byte sequence for encoding \"{}\": 0x{:02x}", line_, name_,
                     static_cast<uint8_t>(unread()[0]))
          .with_hint("Check the option encoding.");
    }
    if (!finished()) return std::nullopt;
    inner_->finish();
    return inner_->next(max_rows);
  }

  std::vector<Notice> notices() const override { return inner_->notices(); }
  uint64_t lines_read() const override { return inner_->lines_read(); }
  void skip_lines(uint64_t count) override {
    line_ += count;
    inner_->skip_lines(count);
  }

 private:
  bool convert_more() {
    std::string_view rest = unread();
    if (rest.empty()) return false;
    const std::string_view text = converter_.convert(rest, inner_->space());
    line_ += std::ranges::count(text, '\n');
    inner_->filled(text.size());
    const size_t taken = unread().size() - rest.size();
    consume(taken);
    return taken > 0;
  }

  std::string name_;
  Converter converter_;
  std::unique_ptr<Decoder> inner_;
  uint64_t line_ = 1;
};

class ConvertingEncoder final : public Encoder {
 public:
  ConvertingEncoder(std::string name, std::unique_ptr<Encoder> inner)
      : name_(std::move(name)), converter_(kUtf8, name_), inner_(std::move(inner)) {}

  void header(std::string& out) override {
    inner_->header(text_);
    flush(out);
  }
  void row(const Rows& rows, size_t index, std::string& out) override {
    inner_->row(rows, index, text_);
    flush(out);
  }
  void trailer(std::string& out) override {
    inner_->trailer(text_);
    flush(out);
  }

 private:
  void flush(std::string& out) {
    const std::string text = std::exchange(text_, {});
    for (std::string_view rest = text; !rest.empty();) {
      out += converter_.convert(rest, buffer_);
      if (converter_.at_invalid()) {
        throw SqlError(sqlstate::kUntranslatableCharacter,
                       R"(the first character of "{}" has no equivalent in encoding "{}")",
                       printable(rest.substr(0, rest.find('\n')), 20), name_);
      }
    }
  }

  std::string name_;
  Converter converter_;
  std::unique_ptr<Encoder> inner_;
  std::string text_;
  std::array<char, 4 * limits::kKiB> buffer_{};
};

}  // namespace

Encoding::Encoding(OptionReader& options) : name_(ascii_upper(options.text("encoding").value_or(kUtf8))) {
  if (name_.starts_with("WIN") && !name_.starts_with("WINDOWS")) name_.replace(0, 3, "CP");
  // A slash would bring in iconv's suffixes, which drop or replace characters in silence.
  if (name_.empty() || name_.find('/') != std::string::npos || !Converter(name_, kUtf8).exists()) {
    throw options.invalid("encoding",
                          "It must name an encoding, such as 'UTF-8', 'windows-1252' or 'UTF-16'.");
  }
  if (name_ == kUtf8 || name_ == "UTF8") name_.clear();
}

void Encoding::require_plain_line_breaks(const OptionReader& options) const {
  std::string_view line_break = "\n";
  std::array<char, 16> converted{};
  if (name_.empty() || Converter(kUtf8, name_).convert(line_break, converted) == "\n") return;
  throw options.invalid("encoding", "Here it must be one that includes ASCII, such as 'UTF-8' or 'latin1'.");
}

std::unique_ptr<Decoder> Encoding::wrap(std::unique_ptr<Decoder> decoder) const {
  if (name_.empty()) return decoder;
  return std::make_unique<ConvertingDecoder>(name_, std::move(decoder));
}

std::unique_ptr<Encoder> Encoding::wrap(std::unique_ptr<Encoder> encoder) const {
  if (name_.empty()) return encoder;
  return std::make_unique<ConvertingEncoder>(name_, std::move(encoder));
}

}  // namespace weir
