#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir::shell {

class Client;

struct Completion {
  std::string typed;  // the end of the text, which each candidate would replace
  std::vector<std::string> candidates;
};

// Offers keywords, objects, and the columns of the objects that the statement names. `before` and `after` are
// the statement's text on each side of the cursor.
Completion complete(Client& client, std::string_view before, std::string_view after);

}  // namespace weir::shell
