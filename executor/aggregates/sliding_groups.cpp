#include "executor/aggregates/sliding_groups.h"

#include <algorithm>
#include <utility>

#include "executor/sketches/words.h"

namespace weir {

SlidingGroups::SlidingGroups(GroupTable::Shape shape, int64_t window, double epsilon)
    : window_(window), epsilon_(epsilon), keys_(shape.key_types, false) {
  for (Accumulators::Call& call : shape.calls) calls_.push_back({std::move(call)});
  empty_ = new_summaries();
}

std::vector<std::unique_ptr<SlidingSummary>> SlidingGroups::new_summaries() const {
  std::vector<std::unique_ptr<SlidingSummary>> summaries;
  for (const Call& call : calls_) {
    const Signature& function = call.spec.function->signature;
    summaries.push_back(call.spec.sketch ? make_sketch_blocks(*call.spec.sketch, window_)
                        : function.name == "count"
                            ? make_sliding_count(epsilon_)
                            : make_sliding_sum(epsilon_, Type(function.parameters[0]).is_integer()));
  }
  return summaries;
}

template <class Change>
void SlidingGroups::change(GroupId group, const Change& apply) {
  for (const auto& summary : groups_[group].summaries) summary_bytes_ -= summary->bytes();
  apply(groups_[group]);
  for (const auto& summary : groups_[group].summaries) summary_bytes_ += summary->bytes();
}

std::vector<GroupId> SlidingGroups::find_or_add(const Rows& keys) {
  std::vector<GroupId> groups = keys_.find_or_add(keys);
  groups_.resize(std::max(groups_.size(), keys_.slot_end()));
  return groups;
}

void SlidingGroups::erase(GroupId group) {
  change(group, [](Group& state) { state = {}; });
  keys_.erase(group);
}

void SlidingGroups::set_input(const Rows& rows) {
  for (Call& call : calls_) {
    call.args.clear();
    for (const size_t arg : call.spec.args) call.args.push_back(rows.columns[arg].get());
    if (call.spec.filter) call.filter = rows.columns[*call.spec.filter].get();
    if (call.spec.sketch) call.words = words_of(call.spec.sketch->words, *call.args[0], rows.count);
  }
}

void SlidingGroups::add(GroupId group, RowIndex row, Time due) {
  change(group, [&](Group& state) {
    if (state.summaries.empty()) {
      state.summaries = new_summaries();
      for (size_t c = 0; halvings_ > 0 && c < calls_.size(); ++c) state.summaries[c]->shrink_to(halvings_);
    }
    state.last_due = due;
    for (size_t c = 0; c < calls_.size(); ++c) {
      const Call& call = calls_[c];
      if ((call.filter && !call.filter->values<bool>()[row]) ||
          (!call.args.empty() && call.args[0]->is_null(row)))
        continue;
      state.summaries[c]->add({call.args, call.words.data(), {&row, 1}}, due);
    }
  });
}

Time SlidingGroups::next_due(GroupId group) const {
  Time due = has_rows(group) ? groups_[group].last_due : kEndOfTime;
  for (const auto& summary : groups_[group].summaries) due = std::min(due, summary->next_due());
  return due;
}

void SlidingGroups::expire(GroupId group, Time now) {
  change(group, [&](Group& state) {
    if (state.last_due <= now) state = {.clock = state.clock};
    for (const auto& summary : state.summaries) summary->expire(now);
  });
}

void SlidingGroups::shrink_to(int halvings) {
  halvings_ = halvings;
  for (GroupId group = 0; group < groups_.size(); ++group) {
    change(group, [&](Group& state) {
      for (const auto& summary : state.summaries) summary->shrink_to(halvings);
    });
  }
}

void SlidingGroups::read(GroupId group) {
  change(group, [&](Group& state) {
    for (size_t c = 0; c < calls_.size(); ++c) {
      Answer& reading = calls_[c].readings.emplace_back();
      try {
        reading = (state.summaries.empty() ? empty_ : state.summaries)[c]->answer();
      } catch (SqlError& error) {
        read_errors_.push_back({static_cast<RowIndex>(read_groups_.size()), std::move(error)});
      }
    }
  });
  read_groups_.push_back(group);
}

Rows SlidingGroups::take_readings(RowErrors& errors) {
  errors = std::exchange(read_errors_, {});
  Rows rows = keys_.store().read(std::exchange(read_groups_, {}));
  for (Call& call : calls_) {
    Column values(call.spec.result, rows.count);
    for (RowIndex row = 0; row < rows.count; ++row)
      store_or_report([&] { return std::move(call.readings[row]); }, values, row, errors);
    call.readings = {};
    rows.columns.push_back(share(std::move(values)));
  }
  return rows;
}

GroupKeys SlidingGroups::keys(std::vector<size_t> key) {
  GroupKeys keys = keys_of_slots(keys_, std::move(key));
  keys.find_or_add = [this](const Rows& rows) { return find_or_add(rows); };
  return keys;
}

StateTables SlidingGroups::tables(const GroupKeys& keys) {
  std::vector<Type> columns = {TypeId::BigInt, TypeId::BigInt};
  columns.resize(columns.size() + calls_.size(), TypeId::Bytea);
  const auto save_group = [this](GroupId group, GroupRows& out) {
    const Group& state = groups_[group];
    out.add(state.clock, state.last_due);
    for (const auto& summary : state.summaries) {
      ByteWriter bytes;
      summary->save(bytes);
      out.add(bytes.bytes());
    }
    for (size_t c = state.summaries.size(); c < calls_.size(); ++c) out.add(std::nullopt);
  };
  const auto restore_groups = [this](std::span<const GroupId> groups, const Rows& rows) {
    for (size_t row = 0; row < rows.count; ++row) restore(groups[row], {rows, row});
  };
  // Each summary has been saved as shrunk as it is.
  return {halvings_table(halvings_, [this](int saved) { halvings_ = saved; }),
          table_by_group("summaries", keys, columns, save_group, restore_groups)};
}

void SlidingGroups::restore(GroupId group, RowReader in) {
  require_sound(!has_rows(group));
  change(group, [&](Group& state) {
    state = {in.next(), in.next()};
    if (has_rows(group)) state.summaries = new_summaries();
    for (const auto& summary : state.summaries) {
      ByteReader bytes(in.next<std::string_view>());
      summary->restore(bytes);
      require_sound(bytes.at_end());
    }
  });
}

}  // namespace weir
