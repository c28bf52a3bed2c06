#include "engine/statements/replacement.h"

#include <algorithm>

#include "engine/queries/history_needs.h"
#include "engine/queries/query.h"

namespace weir {
namespace {

// One of the objects whose queries follow what the draft is to replace, and that the transaction has
// not dropped; or null.
InfoPtr running_reader_of(const Execution& execution, const Object& draft) {
  const StateMachine& machine = execution.database.machine;
  const Transaction& transaction = execution.session.transaction;
  for (ObjectPtr old = transaction.predecessor_of(draft); old && old->channel;
       old = old->life == Object::Life::Draft ? transaction.predecessor_of(*old) : nullptr) {
    for (const Follower* follower : old->channel->followers()) {
      const Query* query = follower->query();
      const ObjectPtr reader = query && !query->failure() ? machine.find_query(query->id()) : nullptr;
      if (InfoPtr info = reader ? transaction.catalog().find(reader->info->id) : nullptr) return info;
    }
  }
  return nullptr;
}

bool goes_on_from(const Execution& execution, const Object& draft, const Object& old) {
  const ObjectInfo& before = *old.info;
  const ObjectInfo& after = *draft.info;
  const bool has_ended = old.query->is_finished() || draft.query->is_finished();
  const bool has_same_kind = before.is_stream == after.is_stream && before.time.type == after.time.type;
  const InfoPtr reader = running_reader_of(execution, draft);
  if (reader && (has_ended || !has_same_kind)) {
    throw SqlError(sqlstate::kDependentObjects, R"(cannot replace {} "{}": "{}" reads it, and {})",
                   kind_name(before.kind), before.name, reader->name,
                   has_ended ? "a query over finite input has ended" : "its rows would be of another kind")
        .with_hint("Drop what reads it first, or choose another name.");
  }
  if (has_ended || !has_same_kind ||
      (before.kind == ObjectKind::Sink && !have_same_destination(before, after)))
    return false;
  // With no reader to keep, history too gets the new columns.
  return reader || before.schema() == after.schema();
}

SqlError lacks_past(const Object& old, std::string_view why) {
  return SqlError(sqlstate::kNotInPrerequisiteState, "cannot replace {} \"{}\": {}",
                  kind_name(old.info->kind), old.info->name, why)
      .with_hint(
          "WITH (start = 'retained') builds it from the history that is left, and from tables as they are "
          "now.");
}

}  // namespace

bool is_broken(const Object& object) { return object.query->failure() || object.query->obstacle(); }

std::string start_option(const ObjectInfo& object) {
  return OptionReader(revealed(object.options))
      .choice("start", {"beginning", "now", "retained"})
      .value_or("beginning");
}

entry::Define::Start start_of(const Execution& execution, const Object& draft) {
  using Kind = entry::Define::Start::Kind;
  const QueryId id = draft.query->id();
  const ObjectPtr old = execution.session.transaction.predecessor_of(draft);
  if (!old || !old->channel || !draft.channel) return {id, Kind::New};
  // Only a sink that is rebuilt for its input's sake comes without a connector of its own.
  if (draft.info->kind == ObjectKind::Sink && !execution.database.connectors.delivery_of(draft))
    return {id, Kind::CatchUp};
  if (!is_broken(*old) && goes_on_from(execution, draft, *old)) return {id, Kind::Swap};
  // An earlier draft has no numbers yet, and its steps will not be seen.
  const ObjectPtr seen = execution.database.machine.find(draft.info->id);
  return {id, Kind::New,
          seen && seen->channel ? seen->channel->first_position() + seen->channel->steps() + 1 : 0};
}

void require_same_past(Runtime& runtime, const Object& fresh, const Object& old, bool goes_on) {
  if (start_option(*fresh.info) != "beginning") return;
  const plan::Plan& plan = fresh.query->plan();
  const std::vector<ObjectPtr> inputs = fresh.query->inputs();
  const std::vector<HistoryNeed> needs = history_needs(plan, goes_on, fresh.info->zone);
  const Time present = present_of(inputs, runtime.now());
  const auto has_history = [](const Object& input) {
    return input.info->is_stream && !input.is_read_on_demand();
  };

  for (const HistoryNeed& need : needs) {
    const Object& input = *inputs[need.input];
    if (has_history(input)) {
      const History& history = input.channel->history();
      if (history.trimmed().last_at < old.info->created_at || is_retained(need, plan, input, present))
        continue;
      throw lacks_past(old,
                       fmt::format("history of \"{}\" that its new query needs is gone", input.info->name))
          .with_detail(fmt::format("That history has been trimmed: {}.", beginning_of(*input.info, history)));
    }
    if (input.info->is_stream || need.ticks == 0 ||
        input.channel->changed_at() <= old.info->as<QueryInfo>()->defined_at)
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
