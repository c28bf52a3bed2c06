#pragma once

#include <string_view>

// The options that ALTER may change, after which the connector connects again from its logged position.
namespace weir {

// For a source that is read through a Feed.
bool is_alterable_source_option(std::string_view connector, std::string_view name);
bool is_alterable_sink_option(std::string_view connector, std::string_view name);

}  // namespace weir
