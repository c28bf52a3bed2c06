#pragma once

#include <optional>
#include <string>
#include <vector>

// Walks over the queries that read one another. Each visits a query once, however many paths lead to it.
namespace weir {

class Channel;
class Query;
struct Object;

// Those that read the channel, directly or through others, each after all of them that it reads.
std::vector<Query*> queries_downstream_of(const Channel& channel);

// Has them all look again at what they read, after the channel's object was altered, replaced, paused or
// resumed.
void refresh_downstream_of(const Channel& channel);

// Whether the query will finish without anybody's help.
bool will_finish(const Query& query);
// A stream or table, perhaps behind views, that can still give the query a round; or null.
Object* live_base_of(const Query& query);
// The paused view that holds the query up, or else the stream that holds back the time that something waits
// for. Either may be behind other views.
std::optional<std::string> waiting_for(const Query& query);

}  // namespace weir
