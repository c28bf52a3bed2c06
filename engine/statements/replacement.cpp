#include "engine/statements/replacement.h"

#include <algorithm>

#include "common/strings.h"
#include "common/text/sql_tokens.h"
#include "engine/runtime/amendments.h"
#include "engine/runtime/history_needs.h"
#include "engine/runtime/query.h"
#include "engine/runtime/snapshots.h"
#include "planner/result.h"

namespace weir {
namespace {

// Less OR REPLACE, IF NOT EXISTS and the list of options, and in lower case unless they are quoted.
std::vector<std::string> defining_words(std::string_view statement) {
  std::vector<std::string> words;
  for (const std::string_view token : sql_tokens(statement))
    words.push_back(token.find_first_of("'\"$") == std::string_view::npos ? ascii_lower(token)
                                                                          : std::string(token));
  const auto find_before_query = [&](const std::vector<std::string>& phrase) {
    const auto query = std::ranges::find_first_of(words, std::array{"select", "values", "return"});
    const auto found = std::search(words.begin(), query, phrase.begin(), phrase.end());
    return found == query ? words.end() : found;
  };
  for (const std::vector<std::string>& phrase :
       {std::vector<std::string>{"or", "replace"}, {"if", "not", "exists"}}) {
    if (const auto found = find_before_query(phrase); found - words.begin() <= 3 && found != words.end())
      words.erase(found, found + std::ssize(phrase));
  }
  const auto options = find_before_query({"with", "("});
  auto end = options;
  for (int depth = 0; end != words.end();) {
    const std::string& word = *end++;
    if (word == "(") ++depth;
    if (word == ")" && --depth == 0) break;
  }
  words.erase(options, end);
  return words;
}

std::map<std::string, std::string> by_name(const std::vector<Option>& options) {
  std::map<std::string, std::string> values;
  for (const Option& option : options) values[option.name] = value_as_written(option);
  return values;
}

// The same words mean another query if a * in them has come to stand for more columns.
bool has_other_columns(Execution& execution, const ast::Create& create, const Object& old) {
  const auto has_grown = [&](const std::string& name) {
    return std::ranges::any_of(execution.database.find(name)->columns, [&](const ColumnInfo& column) {
      return column.added_at > old.definition.planned_at;
    });
  };
  if (std::ranges::none_of(old.dependencies, has_grown)) return false;
  if (!old.query) return true;
  OptionReader options(revealed(create.options));
  const plan::Plan plan = plan_definition(execution.planning, create, options);
  const plan::Plan& running = old.query->plan();
  return !has_same_columns(describe_result(create, plan), *old.info) ||
         outline(plan.root, plan) != outline(running.root, running);
}

SqlError lacks_past(const Object& old, std::string_view why) {
  return SqlError(sqlstate::kNotInPrerequisiteState, "cannot replace {} \"{}\": {}",
                  kind_name(old.info->kind), old.info->name, why)
      .with_hint(
          "WITH (start = 'retained') builds it from the history that is left, and from tables as they are "
          "now.");
}

}  // namespace

bool have_same_words(std::string_view a, std::string_view b) {
  return defining_words(a) == defining_words(b);
}

bool changes_nothing(Execution& execution, const ast::Create& create, const std::string& text,
                     const Object& old) {
  if (old.query && (old.query->failure() || old.query->is_finished())) return false;
  return have_same_words(text, old.definition.text) && execution.zone().name() == old.definition.zone &&
         by_name(create.options) == by_name(options_of(old, old.definition.amendments)) &&
         !has_other_columns(execution, create, old);
}

void require_same_past(Database& database, const Object& fresh, const Object& old, bool goes_on) {
  const auto start = OptionReader(revealed(fresh.options)).choice("start", {"beginning", "now", "retained"});
  if (start.value_or("beginning") != "beginning") return;
  const plan::Plan& plan = fresh.query->plan();
  const std::vector<ObjectPtr> inputs = fresh.query->inputs();
  const std::vector<HistoryNeed> needs = history_needs(plan, goes_on, fresh.zone);
  const Time present = present_of(inputs, database.now());
  const auto has_history = [](const Object& input) {
    return input.info->is_stream && !input.is_read_on_demand();
  };

  for (const HistoryNeed& need : needs) {
    const Object& input = *inputs[need.input];
    if (has_history(input)) {
      const History& history = input.channel->history();
      if (history.trimmed().last_at < old.definition.created_at || is_retained(need, plan, input, present))
        continue;
      throw lacks_past(old,
                       fmt::format("history of \"{}\" that its new query needs is gone", input.info->name))
          .with_detail(fmt::format("That history has been trimmed: {}.", beginning_of(*input.info, history)));
    }
    if (input.info->is_stream || need.ticks == 0 || input.channel->changed_at() < old.definition.planned_at)
      continue;
    const auto saw_earlier_contents = [&](const HistoryNeed& other) {
      const Object& stream = *inputs[other.input];
      return has_history(stream) && needs_row_before(other, stream, present, input.channel->changed_at());
    };
    if (need.is_looked_up && std::ranges::none_of(needs, saw_earlier_contents)) continue;
    throw lacks_past(old, fmt::format("its new query needs what \"{}\" held earlier, and that has changed",
                                      input.info->name));
  }
}

}  // namespace weir
