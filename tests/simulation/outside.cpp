#include "tests/simulation/outside.h"

#include <sstream>

#include "tests/simulation/client.h"

namespace weir::simulation {

class Outside::SimulatedFeed final : public Feed {
 public:
  SimulatedFeed(Outside& outside, const SourceContext& context, const std::string& position)
      : outside_(outside),
        columns_(context.columns),
        is_table_(!context.primary_key.empty()),
        topic_(is_table_ ? outside.changes_ : outside.messages_),
        offsets_(topic_.size()) {
    std::istringstream text(position);
    for (size_t& offset : offsets_) text >> offset;
  }

  Fetched fetch(size_t max_rows) override {
    outside_.fail_at_times(25);
    Fetched fetched;
    fetched.decoded = read(std::min(max_rows, 1 + outside_.dice_.below(12)));
    for (size_t partition = 0; partition < topic_.size(); ++partition) {
      const int64_t lag = std::ssize(topic_[partition]) - static_cast<int64_t>(offsets_[partition]);
      fetched.position += fmt::format("{} ", offsets_[partition]);
      fetched.partitions.push_back({.next_offset = static_cast<int64_t>(offsets_[partition]), .lag = lag});
      fetched.decoded.origins.push_back(fmt::format("partition {}", partition));
      fetched.lag += lag;
    }
    fetched.has_unread = fetched.lag > 0;
    fetched.has_caught_up = fetched.lag == 0;
    outside_.has_fetched_nothing_ = fetched.lag == 0;
    return fetched;
  }

 private:
  Decoded read(size_t most_rows) {
    Decoded decoded;
    std::vector<std::vector<Value>> rows;
    for (size_t tries = 0; tries < most_rows; ++tries) {
      const size_t partition = outside_.dice_.below(topic_.size());
      if (offsets_[partition] == topic_[partition].size()) continue;
      const Message& message = topic_[partition][offsets_[partition]++];
      rows.emplace_back();
      for (const InputColumn& column : columns_) rows.back().push_back(field_of(message, column));
      decoded.lines.push_back(offsets_[partition]);
      decoded.origin_of_row.push_back(partition);
      if (is_table_) decoded.edits.emplace_back(message.is_delete ? TableEdit::Delete : TableEdit::Put);
    }
    std::vector<Type> types;
    for (const InputColumn& column : columns_) types.push_back(column.type);
    decoded.rows = Rows::from_values(types, rows);
    return decoded;
  }

  static Value field_of(const Message& message, const InputColumn& column) {
    constexpr size_t kFillerBytes = 1500;
    if (column.name == "k") return Value::text(message.key);
    if (column.name == "filler")
      return Value::text(std::to_string(message.id) + std::string(kFillerBytes, 'w'));
    if (column.name == "id") return {column.type, message.id};
    if (column.name == "x") return {column.type, message.id % 7};
    if (column.name == "ts") return {column.type, message.time};
    return column.if_absent.value_or(Value::null(column.type));
  }

  Outside& outside_;
  const std::vector<InputColumn>& columns_;
  bool is_table_;
  const Topic& topic_;
  std::vector<size_t> offsets_;
};

class Outside::SimulatedSource final : public FeedSource {
 public:
  SimulatedSource(Outside& outside, SourceContext context)
      : outside_(outside), context_(std::move(context)) {}

  std::unique_ptr<Feed> connect(const Feed::Start& start) const override {
    outside_.fail_at_times(12);
    return std::make_unique<SimulatedFeed>(outside_, context_, start.position);
  }

 private:
  Outside& outside_;
  SourceContext context_;
};

class Outside::SimulatedWriter final : public SinkWriter {
 public:
  SimulatedWriter(Outside& outside, Destination& destination, bool is_keyed)
      : outside_(outside),
        destination_(destination),
        is_keyed_(is_keyed),
        rechecks_(outside.dice_.one_in(2)) {}

  std::optional<int64_t> stored_step() const override {
    return is_keyed_ ? std::nullopt : std::optional(std::ssize(destination_.steps));
  }
  bool rechecks_stored_steps() const override { return !is_keyed_ && rechecks_; }

  std::vector<BadRow> write(const SinkSteps& steps) override {
    require(steps.before <= std::ssize(destination_.steps), "has missed a step");
    for (size_t step = 0, row = 0; step < steps.ends.size(); ++step) {
      outside_.fail_at_times(60);
      Lines lines;
      for (; row < steps.ends[step]; ++row) {
        const std::string line = line_of(steps.rows, row);
        const bool deletes = is_keyed_ && steps.deletes[row];
        lines.push_back(deletes ? "delete " + line : line);
        if (deletes) destination_.keyed_rows.erase(first_field(line));
        if (is_keyed_ && !deletes) destination_.keyed_rows[first_field(line)] = line;
      }
      take(static_cast<size_t>(steps.before) + step, std::move(lines), steps.may_be_repeated);
    }
    outside_.fail_at_times(25);
    return {};
  }

 private:
  void take(size_t place, Lines step, bool may_be_repeated) {
    if (place >= destination_.steps.size()) return destination_.steps.push_back(std::move(step));
    ++outside_.counts_["steps that a destination was given again"];
    require(may_be_repeated, "was told that a step which it had was new");
    require(is_keyed_ || rechecks_, "was given a step again that it said it had");
    require(step == destination_.steps[place],
            fmt::format("was given {} as step {}, and before that {}", join(step, " "), place + 1,
                        join(destination_.steps[place], " ")));
  }

  void require(bool is_so, std::string_view complaint) {
    if (!is_so && outside_.complaint_.empty())
      outside_.complaint_ = fmt::format("the destination {} {}", destination_.name, complaint);
  }

  Outside& outside_;
  Destination& destination_;
  bool is_keyed_;
  bool rechecks_;
};

class Outside::SimulatedSink final : public Sink {
 public:
  SimulatedSink(Outside& outside, std::string name, bool is_keyed)
      : outside_(outside),
        name_(std::move(name)),
        is_keyed_(is_keyed),
        rows_at_once_(1 + outside.dice_.below(20)) {}

  std::unique_ptr<SinkWriter> connect(const SinkWriter::Start& start) const override {
    Destination& destination = outside_.destinations_[start.identity];
    // CREATE SINK fails if its first connection does.
    if (!destination.steps.empty()) outside_.fail_at_times(6);
    if (destination.steps.empty()) destination = {name_, is_keyed_};
    return std::make_unique<SimulatedWriter>(outside_, destination, is_keyed_);
  }
  size_t rows_at_once() const override { return rows_at_once_; }

 private:
  Outside& outside_;
  std::string name_;
  bool is_keyed_;
  size_t rows_at_once_;
};

std::unique_ptr<Source> Outside::make_source(OptionReader& /*options*/, const SourceContext& context) {
  return std::make_unique<SimulatedSource>(*this, context);
}

std::unique_ptr<Sink> Outside::make_sink(OptionReader& options, const SinkContext& context) {
  return std::make_unique<SimulatedSink>(*this, options.text("name").value(), !context.key.empty());
}

void Outside::fail_at_times(size_t chances) {
  if (!has_faults || !dice_.one_in(chances)) return;
  ++counts_["failures of connectors"];
  throw SqlError(sqlstate::kIoError, "the connection has been lost");
}

bool Outside::take_turn(int64_t now) {
  std::vector<std::list<Running>::iterator> ready;
  for (auto running = running_.begin(); running != running_.end(); ++running) {
    if (running->not_before <= now && !running->awaits_messages && running->work->is_ready())
      ready.push_back(running);
  }
  if (ready.empty()) return false;
  const auto chosen = ready[dice_.below(ready.size())];
  const std::optional<std::chrono::milliseconds> pause = chosen->work->step();
  chosen->awaits_messages = std::exchange(has_fetched_nothing_, false);
  expect(complaint_.empty(), complaint_);
  if (!pause) {
    running_.erase(chosen);
    return true;
  }
  const std::chrono::microseconds lag =
      std::chrono::seconds(has_faults && dice_.one_in(15) ? dice_.below(8) : 0);
  if (const int64_t micros = (*pause + lag).count(); micros > 0) chosen->not_before = now + micros;
  return true;
}

bool Outside::hurry() {
  bool was_pausing = false;
  for (Running& running : running_) was_pausing |= std::exchange(running.not_before, 0) > 0;
  return was_pausing;
}

void Outside::produce() {
  const auto key = [&] { return dice_.pick({"p", "q", "r", "s"}); };
  std::vector<Message>& partition = messages_[dice_.below(messages_.size())];
  for (size_t left = 1 + dice_.below(6); left > 0; --left) {
    const int64_t time =
        (partition.empty() ? 10 : partition.back().time) + static_cast<int64_t>(dice_.below(4));
    partition.push_back({++last_id_, key(), time});
  }
  for (size_t left = dice_.below(3); left > 0; --left)
    changes_[0].push_back({++last_id_, key(), 0, dice_.one_in(4)});
  for (Running& running : running_) running.awaits_messages = false;
}

Lines Outside::message_ids() const {
  Lines ids;
  for (const std::vector<Message>& partition : messages_) {
    for (const Message& message : partition) ids.push_back(std::to_string(message.id));
  }
  return sorted(std::move(ids));
}

Lines Outside::changed_table() const {
  std::map<std::string, int64_t> table;
  for (const Message& change : changes_[0]) {
    table[change.key] = change.id;
    if (change.is_delete) table.erase(change.key);
  }
  Lines rows;
  for (const auto& [key, id] : table) rows.push_back(fmt::format("{},{}", key, id));
  return rows;
}

Lines Outside::written_destinations() const {
  Lines names;
  for (const auto& [identity, destination] : destinations_) {
    if (!destination.steps.empty()) names.push_back(destination.name);
  }
  return names;
}

Lines Outside::steps_at(std::string_view name) const {
  Lines rows;
  for (const auto& [identity, destination] : destinations_) {
    for (size_t step = 0; destination.name == name && step < destination.steps.size(); ++step) {
      for (const std::string& row : destination.steps[step])
        rows.push_back(fmt::format("{},{}", step + 1, row));
    }
  }
  return rows;
}

Lines Outside::rows_at(std::string_view name) const {
  Lines rows;
  for (const auto& [identity, destination] : destinations_) {
    if (destination.name != name) continue;
    for (const auto& [key, row] : destination.keyed_rows) rows.push_back(row);
    if (destination.is_keyed) continue;
    for (const Lines& step : destination.steps) rows.insert(rows.end(), step.begin(), step.end());
  }
  return sorted(std::move(rows));
}

}  // namespace weir::simulation
