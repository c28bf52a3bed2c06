#include "common/options/secrets.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace weir {
namespace {

constexpr std::string_view kHidden = "***";

bool is_in_word(const std::string& text, size_t place) {
  return place < text.size() && std::isalnum(static_cast<unsigned char>(text[place])) != 0;
}

}  // namespace

Secrets::Secrets(std::vector<Option>& options) {
  for (Option& option : options) {
    if (option.variable.empty()) continue;
    option.is_revealed = true;
    const char* value = std::getenv(option.variable.c_str());
    option.value = value ? value : value_as_written(option);
    if (value) add(value);
    if (!value) unset_ = option;
  }
  std::ranges::sort(words_, std::greater(), &std::string::size);
}

void Secrets::add(std::string_view secret) {
  constexpr size_t kShortestPart = 3;
  if (!secret.empty()) words_.emplace_back(secret);
  for (size_t start = 0, end = 0; start < secret.size(); start = end + 1) {
    end = std::min(secret.find_first_of(" \t\r\n\"',:;/@?&={}", start), secret.size());
    const bool is_keyword = secret.substr(end).starts_with('=') && is_in_word(std::string(secret), end + 1);
    if (end - start >= kShortestPart && !is_keyword) words_.emplace_back(secret.substr(start, end - start));
  }
}

void Secrets::require_set() const {
  if (!unset_) return;
  throw SqlError(sqlstate::kInvalidParameter, R"(environment variable "{}", for option "{}", is not set)",
                 unset_->variable, unset_->name)
      .at(unset_->offset)
      .with_hint("Set it where the server starts, and start the server again.");
}

std::string Secrets::hide(std::string text) const {
  constexpr size_t kLongWord = 8;  // a shorter one may be part of another by chance
  for (const std::string& word : words_) {
    for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at)) {
      const bool is_hidden =
          word.size() >= kLongWord || (!is_in_word(text, at - 1) && !is_in_word(text, at + word.size()));
      if (is_hidden) text.replace(at, word.size(), kHidden);
      at += is_hidden ? kHidden.size() : 1;
    }
  }
  return text;
}

SqlError Secrets::hide(SqlError error) const {
  for (std::string* text : {&error.message, &error.detail, &error.hint, &error.context})
    *text = hide(std::move(*text));
  return error;
}

}  // namespace weir
