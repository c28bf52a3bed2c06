#include "engine/queries/query.h"
#include "engine/queries/query_input.h"
#include "executor/expressions/function_library.h"
#include "planner/physical/stored_plan.h"

// The part of Query that saves it, and goes on from what was saved.
namespace weir {

Query::Loaded Query::load(const ObjectInfo& object, const saved::Query& saved) {
  try {
    FunctionLibrary functions({object.zone});
    return {load_plan(object.as<QueryInfo>()->plan, functions)};
  } catch (const std::exception&) {
    Loaded loaded{.error = current_error()};
    for (const RelationInfo& input : saved.inputs)
      loaded.plan.inputs.push_back({.object = std::make_shared<const RelationInfo>(input)});
    return loaded;
  }
}

Query::Query(Runtime& runtime, const Object& object, const std::vector<ObjectPtr>& inputs,
             const saved::Query& saved, NamedFiles& named)
    : Query(runtime, load(*object.info, saved), inputs,
            {.id = object.info->as<QueryInfo>()->id,
             .name = object.info->name,
             .zone = object.info->zone,
             .created_at = object.info->created_at},
            object.outlet()) {
  start_ = saved.start;
  counters_ = saved.counters;
  was_finished_ = saved.is_finished;
  permits_.restore(saved.permits);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    inputs_[i]->has_snapshot = true;
    inputs_[i]->fingerprint = saved.fingerprints.at(i);
  }
  if (saved.failure) {
    on_failure(saved.failure->error());
    release();
    return;
  }
  failing_rows_.restore(saved.failing_rows);
  if (channel()) channel()->set_failing_row(failing_row());
  inbox_.restore(saved.waiting, runtime.storage->blocks(), named);
  set_mend_wait(saved.mend_wait);
  excused_bytes_ = inbox_.stats().bytes;
  try {
    if (!restore_error_) make_dataflow();
  } catch (const std::exception&) {
    restore_error_ = current_error();
  }
}

void Query::restore_operators(const std::function<void(const std::function<void(ByteReader&)>&)>& read) {
  try {
    if (dataflow_) {
      read([&](ByteReader& in) {
        dataflow_->restore(in);
        in.require(in.at_end());
      });
    }
  } catch (const std::exception&) {
    restore_error_ = current_error();
  }
  if (restore_error_) {
    dataflow_.reset();
    read([&](ByteReader& in) {
      while (!in.at_end()) unrestored_operators_ += in.get<char>();
    });
    restore_error_ =
        SqlError(restore_error_->code, "\"{}\" cannot be restored: {}", name_, restore_error_->message)
            .with_hint(
                "Its state is kept, and it goes on at the first start that can restore it. CREATE OR "
                "REPLACE rebuilds it from history.");
  }
  state_ = restore_error_ ? State::Unrestored : was_finished_ ? State::Finished : State::Running;
  on_change();
}

saved::Query Query::save(NamedFiles& named) const {
  // Once it has come all the way, no earlier round is for it, whichever its inputs may replay.
  saved::Query saved{has_reached(hold_->at - 1) ? hold_->at : start_, counters(),
                     is_finished() || was_finished_};
  saved.counters.rows_in -= hold_->later_rows;
  saved.permits = permits_.save();
  for (size_t i = 0; i < inputs_.size(); ++i) {
    saved.fingerprints.push_back(inputs_[i]->fingerprint);
    saved.inputs.push_back(*plan_.inputs[i].object);
  }
  if (failure_) {
    saved.failure = entry::Error::of(*failure_);
  } else {
    saved.waiting = inbox_.save(hold_->at, named);
    saved.failing_rows = failing_rows_.save(hold_->at);
    saved.mend_wait = mend_wait_;
  }
  return saved;
}

void Query::save_operators(ByteWriter& out) const {
  if (dataflow_) {
    dataflow_->save(out);
  } else {
    out.put_bytes(unrestored_operators_);
  }
}

void Query::check_files() {
  for (const auto& input : inputs_) {
    if (input->fingerprint.empty()) continue;
    // If its connector cannot be made, the file may well be as it was.
    if (!input->object->source) continue;
    std::string why = "Its size or its time of change is not what it was.";
    try {
      if (input->object->source->source->fingerprint() == input->fingerprint) continue;
    } catch (...) {
      why = current_error().message;
    }
    on_failure(SqlError(sqlstate::kNotInPrerequisiteState,
                        R"(the file of "{}" has changed since "{}" read it)", input->object->info->name,
                        name_)
                   .with_detail(why)
                   .with_hint("CREATE OR REPLACE reads it again."));
  }
}

}  // namespace weir
