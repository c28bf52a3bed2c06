#pragma once

#include "common/options/options.h"

namespace weir {

// The values of options that are written env('NAME'), which no message may show.
class Secrets {
 public:
  Secrets() = default;
  // Gives those options their values. One whose variable is not set keeps its spelling for a value.
  explicit Secrets(std::vector<Option>& options);

  bool empty() const { return words_.empty(); }
  // Throws if a variable was not set.
  void require_set() const;

  // With *** for each secret, and for each part of one that a message might quote, such as a URL's password.
  std::string hide(std::string text) const;
  SqlError hide(SqlError error) const;

 private:
  void add(std::string_view secret);

  std::vector<std::string> words_;  // the longest first
  std::optional<Option> unset_;
};

// The text with '***' for a role's password, and for each option's literal value that may hold a secret, such
// as a URL or headers. It need not be valid SQL, and may be cut short.
std::string hide_literal_secrets(std::string_view sql);

}  // namespace weir
