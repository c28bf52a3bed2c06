#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

// A map from text to text, as one value that is searched where it lies. It carries what a plan needs to know
// of the catalog to the executor.
namespace weir {

using TextMap = std::map<std::string, std::string>;

std::string pack_text_map(const TextMap& map);
std::optional<std::string_view> find_in_text_map(std::string_view packed, std::string_view key);

}  // namespace weir
