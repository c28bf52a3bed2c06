#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/formats/dialect.h"
#include "connectors/formats/record.h"

namespace weir {

struct HeaderLine {
  Record record;
  std::vector<std::string> names;
  std::string_view following;  // some of the text after it, in which a truer header may be found
};

// Stands for the field of a column that the header lacks.
inline constexpr uint32_t kAbsentField = UINT32_MAX;

// The field that holds each column. If a column needs one and has none, the error says which option would
// help.
std::vector<uint32_t> match_by_name(const HeaderLine& header, std::span<const InputColumn> columns,
                                    char delimiter);
// COPY's HEADER MATCH.
void check_exact_match(const HeaderLine& header, std::span<const InputColumn> columns);

// A hint, if `line` has more of another usual delimiter than of the declared one, or looks like JSON.
std::string delimiter_advice(std::string_view line, char delimiter);

}  // namespace weir
