#pragma once

#include <memory>
#include <string>

#include "connectors/formats/format.h"

namespace weir {

// The character encoding of a file or of COPY's data. Formats themselves work in UTF-8.
class Encoding {
 public:
  // Takes the option `encoding`: any name that iconv knows, and PostgreSQL's WIN1252 and the like.
  explicit Encoding(OptionReader& options);

  // Throws unless text in it can be cut at any line break, and be read or added to from there.
  void require_plain_line_breaks(const OptionReader& options) const;

  std::unique_ptr<Decoder> wrap(std::unique_ptr<Decoder> decoder) const;
  std::unique_ptr<Encoder> wrap(std::unique_ptr<Encoder> encoder) const;

 private:
  std::string name_;  // empty for UTF-8
};

}  // namespace weir
