#include "sqlshell/completion.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "common/strings.h"
#include "sqlshell/client.h"
#include "sqlshell/output/display.h"
#include "sqlshell/statement_help.h"

namespace weir::shell {
namespace {

constexpr std::string_view kBeforeObjects[] = {
    "from",      "join",     "into",     "update", "table", "stream", "view", "sink",
    "subscribe", "describe", "truncate", "copy",   "pause", "resume", "\\d",  "\\copy"};
constexpr std::string_view kSystemTables[] = {"connectors", "grants",   "operators", "partitions",
                                              "queries",    "queues",   "rejected",  "roles",
                                              "sessions",   "settings", "streams",   "synopses"};

bool is_in_word(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_' || c == '\\' || c == '"' || c >= 0x80;
}

std::string_view last_word(std::string_view text) {
  size_t start = text.size();
  while (start > 0 && is_in_word(text[start - 1])) --start;
  return text.substr(start);
}

std::string as_sql(const std::string& name) {
  const auto is_plain = [](unsigned char c) {
    return std::islower(c) != 0 || std::isdigit(c) != 0 || c == '_' || c >= 0x80;
  };
  return std::ranges::all_of(name, is_plain) && std::isdigit(static_cast<unsigned char>(name[0])) == 0
             ? name
             : quote_name(name);
}

// SHOW lists an object that is outside "public" with its schema.
std::string object_as_sql(const std::string& name, const std::vector<std::string>& schemas) {
  for (const std::string& schema : schemas) {
    if (name.starts_with(schema + '.')) return as_sql(schema) + '.' + as_sql(name.substr(schema.size() + 1));
  }
  return as_sql(name);
}

bool names(const std::string& statement, const std::string& object) {
  for (size_t at = statement.find(object); at != std::string::npos; at = statement.find(object, at + 1)) {
    if ((at == 0 || !is_in_word(statement[at - 1])) && !is_in_word(statement[at + object.size()]))
      return true;
  }
  return false;
}

}  // namespace

Completion complete(Client& client, std::string_view before, std::string_view after) {
  Completion completion{std::string(last_word(before))};
  const std::string_view earlier = before.substr(0, before.size() - completion.typed.size());
  const std::string typed = ascii_lower(completion.typed);
  std::set<std::string> found;
  const auto offer = [&](const std::string& word) {
    const std::string lower = ascii_lower(word);
    // A name with control characters could steer the terminal.
    if ((lower.starts_with(typed) || lower.starts_with('"' + typed)) && escape_controls(word) == word)
      found.insert(word);
  };

  const bool wants_object =
      std::ranges::count(kBeforeObjects, ascii_lower(last_word(trim_space(earlier)))) > 0;
  const bool is_qualified = earlier.ends_with('.');
  const std::string statement = ascii_lower(before) + ascii_lower(after);
  std::vector<std::string> objects;
  for (const std::string_view table : kSystemTables) {
    objects.push_back("weir." + std::string(table));
    if (ascii_lower(earlier).ends_with("weir.")) offer(std::string(table));
  }
  const std::vector<std::string> schemas =
      client.first_column("SELECT nspname FROM pg_namespace WHERE nspname <> 'public'");
  // With its dot, the word before the one that is being typed.
  const std::string qualifier =
      is_qualified ? std::string(last_word(earlier.substr(0, earlier.size() - 1))) + '.' : "";
  for (const char* kind : {"STREAMS", "TABLES", "VIEWS", "SINKS"}) {
    for (const std::string& name : client.first_column(std::string("SHOW ") + kind)) {
      objects.push_back(object_as_sql(name, schemas));
      if (objects.back().starts_with(qualifier)) offer(objects.back().substr(qualifier.size()));
    }
  }
  for (const std::string& object : objects) {
    if (wants_object || ascii_lower(earlier).ends_with("weir.") || !names(statement, ascii_lower(object)))
      continue;
    for (const std::string& column : client.first_column("DESCRIBE " + object)) offer(as_sql(column));
  }
  if (!is_qualified && (!wants_object || found.empty()) && !typed.empty()) {
    for (const std::string& keyword : keywords())
      offer(completion.typed == typed ? ascii_lower(keyword) : keyword);
  }
  completion.candidates.assign(found.begin(), found.end());
  return completion;
}

}  // namespace weir::shell
