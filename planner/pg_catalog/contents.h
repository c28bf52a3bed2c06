#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/encoding/text_map.h"

// PostgreSQL's catalog, for its tools. A statement that reads it is planned with the rows as they are then,
// so it sees one state throughout, and nothing runs or is stored for it otherwise.
namespace weir::pg {

// Columns' names, with their values in text form. The other columns have their defaults.
using Record = std::vector<std::pair<std::string_view, std::string>>;

struct Contents {
  std::map<std::string_view, std::vector<Record>> relations;
  // What the functions look up, by topic. For a type such as regclass, "regclass" has the name of each oid,
  // and "to_regclass" the oid of each spelling.
  std::map<std::string, TextMap, std::less<>> directories;
  // The topic "query", which has each view's. It takes planning, so it is made only for a statement that
  // reads it.
  std::function<TextMap()> queries;
};

}  // namespace weir::pg
