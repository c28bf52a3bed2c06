#pragma once

#include "engine/connectors/delivery.h"

// Makes the connectors of streams, tables and sinks from their options.
namespace weir {

// `completion` makes its rows from the source's. Null if the options name no connector.
std::shared_ptr<const Source> source_for(Database& database, const ObjectInfo& info,
                                         const RowExpressions& completion, int64_t created_at,
                                         OptionReader& options, const Secrets& secrets, bool is_restored);
Destination destination_for(const Database& database, const Object& sink, std::string_view connector,
                            OptionReader& options, const Secrets& secrets, bool is_restored);

// Whether ALTER can set that option of the object's connector.
bool is_link_option(const Object& object, std::string_view name);
// Makes its connector again, with the options that it would have. Throws if they will not do.
void check_link_options(Database& database, const Object& object, const Amendments& amendments);
void remake_link(Database& database, Object& object);

// For a statement that has done its work, although its object's connector is in trouble.
Notice still_trying(const Object& object, const SqlError& trouble);

// Whether two sinks write alike to one place, so that the one can go on where the other stops.
bool have_same_destination(const Object& a, const Object& b);

}  // namespace weir
