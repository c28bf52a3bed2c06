#include "engine/sessions/system_tables.h"

#include <algorithm>
#include <set>

#include "common/encoding/text_form.h"
#include "engine/access/privileges.h"
#include "engine/connectors/delivery.h"
#include "engine/connectors/source_pump.h"
#include "engine/machine/object_options.h"
#include "engine/queries/query.h"
#include "engine/queries/query_graph.h"
#include "engine/sessions/database.h"

namespace weir {
namespace {

using Row = std::vector<Value>;

Value text_or_null(std::optional<std::string> text) {
  return text ? Value::text(std::move(*text)) : Value::null(TypeId::Text);
}

Value number(uint64_t count) { return Value::bigint(static_cast<int64_t>(count)); }

Value error_rows_of(const Object& object) {
  return Value::bigint(object.error_rows + (object.query ? object.query->error_rows() : 0));
}

// The clock is logged only when something is due, so it may be ahead of the stream's last step.
Time watermark_now(Database& database, const Object& stream) {
  const bool is_open = stream.time && !stream.is_read_on_demand() && !stream.channel->is_finished();
  const Time skipped = stream.query ? stream.query->skipped_watermark() : kNoTime;
  return std::max({stream.channel->watermark(), skipped,
                   is_open ? stream.time->watermark_by_clock(database.now()) : kNoTime});
}

std::optional<Row> stream_row(Database& database, Object& object) {
  const ObjectInfo& info = *object.info;
  if (info.kind != ObjectKind::Stream || info.is_system) return std::nullopt;
  Channel& channel = *object.channel;
  // Each query reads a finite file for itself, so the stream has no counts of its own.
  const auto count = [&](int64_t value) {
    return object.is_read_on_demand() ? Value::null(TypeId::BigInt) : Value::bigint(value);
  };
  std::optional<std::string> watermark;
  if (const Time time = watermark_now(database, object); time != kNoTime)
    watermark = format_value({info.time.type, time}, TimeZone());
  return Row{Value::text(info.name),
             count(channel.rows()),
             count(channel.late_rows()),
             text_or_null(watermark),
             number(channel.history().bytes()),
             error_rows_of(object)};
}

const char* status_of(const Query& query) {
  if (query.failure()) return "failed";
  if (query.is_finished()) return "finished";
  if (query.stalled_at() != kNever) return "paused";
  if (!query.has_caught_up()) return "backfilling";
  if (query.failing_row()) return "failing";
  return query.is_degraded() ? "degraded" : "running";
}

std::optional<Row> query_row(Database& /*database*/, Object& object) {
  if (!object.query) return std::nullopt;
  Query& query = *object.query;
  const size_t contents_bytes =
      object.channel && !object.info->is_stream ? object.channel->contents().bytes() : 0;
  std::optional<SqlError> error = query.failure() ? query.failure() : query.failing_row();
  if (!error && object.delivery) error = object.delivery->report().trouble;
  return Row{
      Value::text(object.info->name),
      Value::text(status_of(query)),
      Value::bigint(query.counters().rows_in),
      Value::bigint(query.counters().rows_out),
      Value::bigint(query.counters().late_rows),
      Value::bigint(query.shed_rows()),
      number((query.dataflow() ? query.dataflow()->state_bytes() : 0) + contents_bytes),
      text_or_null(waiting_for(query)),
      text_or_null(error ? std::optional(error->message) : std::nullopt),
      error_rows_of(object),
      query.memory().limit() == SIZE_MAX ? Value::null(TypeId::BigInt) : number(query.memory().limit())};
}

std::optional<Row> object_row(Database& /*database*/, Object& object) {
  const ObjectInfo& info = *object.info;
  if (info.is_system || info.kind > ObjectKind::Sink) return std::nullopt;
  const bool has_own_steps = object.channel && !object.delivery && !object.is_read_on_demand();
  return Row{
      Value::text(info.name),
      Value::text(std::string(kind_name(info.kind))),
      Value::text(object.grants().owner),
      text_or_null(names_connector(object.options) ? std::optional(object.secrets.hide(connector_of(object)))
                                                   : std::nullopt),
      Value::boolean(info.is_stream),
      has_own_steps ? number(object.channel->first_position() + object.channel->steps())
                    : Value::null(TypeId::BigInt)};
}

std::vector<Row> dependency_rows(Database& database) {
  std::vector<Row> rows;
  for (const auto& [name, object] : database.objects()) {
    for (const std::string& input : std::set(object->reads.begin(), object->reads.end())) {
      const auto info = database.find(input);
      if (info && info->kind <= ObjectKind::Sink && object->info->kind <= ObjectKind::Sink)
        rows.push_back({Value::text(name), Value::text(input)});
    }
  }
  return rows;
}

std::vector<Row> loss_rows(Database& database) {
  std::vector<Row> rows;
  for (const auto& [name, object] : database.objects()) {
    for (const entry::Loss& loss : object->losses) {
      rows.push_back({Value::text(name), number(loss.id), Value{TypeId::TimestampTz, loss.noted_at},
                      Value::text(loss.detail)});
    }
  }
  return rows;
}

std::optional<Row> connector_row(Database& /*database*/, Object& object) {
  if (!object.feed && !object.delivery) return std::nullopt;
  auto [is_connected, lag, trouble] = object.feed ? object.feed->report() : object.delivery->report();
  const char* status = is_connected ? "running" : "connecting";
  if (!is_connected && object.query && object.query->is_paused()) status = "paused";
  if (trouble) status = trouble->code == sqlstate::kNotInPrerequisiteState ? "paused" : "retrying";
  if (object.channel->failure()) std::tie(status, trouble) = std::pair("failed", object.channel->failure());
  std::optional<std::string> error;
  if (!object.losses.empty()) error = object.losses.back().detail;
  if (trouble) error = trouble->message;
  return Row{Value::text(object.info->name),
             Value::text(connector_of(object)),
             Value::text(status),
             lag ? Value::bigint(*lag) : Value::null(TypeId::BigInt),
             text_or_null(error),
             Value::bigint(object.error_rows),
             number(object.losses.size())};
}

std::vector<Row> partition_rows(Database& database) {
  std::vector<Row> rows;
  for (const auto& [name, object] : database.objects()) {
    for (size_t id = 0; object->feed && id < object->feed->partitions().size(); ++id) {
      const FeedPartition& partition = object->feed->partitions()[id];
      const PartitionClocks& clocks = object->feed->clocks();
      std::optional<std::string> newest;
      if (clocks.newest(id) != kNoTime)
        newest = format_value({object->info->time.type, clocks.newest(id)}, TimeZone());
      rows.push_back({Value::text(name), number(id), Value::bigint(partition.next_offset),
                      Value::bigint(partition.lag), text_or_null(newest),
                      Value::boolean(clocks.is_idle(id))});
    }
  }
  return rows;
}

template <std::optional<Row> (*kRowOf)(Database&, Object&)>
std::vector<Row> object_rows(Database& database) {
  std::vector<Row> rows;
  for (const auto& [_, object] : database.objects()) {
    if (std::optional<Row> row = kRowOf(database, *object)) rows.push_back(std::move(*row));
  }
  return rows;
}

// With its query's name and its id.
void for_each_operator(Database& database,
                       const std::function<void(const Value&, const Value&, const OperatorReport&)>& visit) {
  for (const auto& [name, object] : database.objects()) {
    if (!object->query || !object->query->dataflow()) continue;
    size_t id = 0;
    for (const OperatorReport& report : object->query->dataflow()->report())
      visit(Value::text(name), number(++id), report);
  }
}

std::vector<Row> operator_rows(Database& database) {
  std::vector<Row> rows;
  for_each_operator(database, [&](const Value& query, const Value& id, const OperatorReport& report) {
    size_t bytes = 0;
    for (const OperatorReport::State& synopsis : report.synopses) bytes += synopsis.bytes;
    const TaskProfile& profile = report.profile;
    rows.push_back({query, id, Value::text(report.description), number(report.lane), number(profile.rows_in),
                    number(profile.rows_out), number(profile.runs),
                    Value{TypeId::Double, static_cast<double>(profile.busy_nanos) / 1e6}, number(bytes)});
  });
  return rows;
}

std::vector<Row> queue_rows(Database& database) {
  std::vector<Row> rows;
  const auto add = [&](const Value& query, const Value& producer, const Value& consumer,
                       const QueueStats& queue, const std::string& scanned = "") {
    rows.push_back({query, producer, consumer, number(queue.batches), number(queue.rows), number(queue.bytes),
                    number(queue.peak_bytes),
                    text_or_null(scanned.empty() ? std::nullopt : std::optional(scanned))});
  };
  for (const auto& [name, object] : database.objects()) {
    if (object->query && object->query->dataflow())
      add(Value::text(name), Value::null(TypeId::BigInt), number(1), object->query->waiting_input());
  }
  for_each_operator(database, [&](const Value& query, const Value& id, const OperatorReport& report) {
    for (const OperatorReport::Input& input : report.inputs)
      add(query, number(input.producer), id, input.queue, input.scanned);
  });
  return rows;
}

std::vector<Row> synopsis_rows(Database& database) {
  std::vector<Row> rows;
  for_each_operator(database, [&](const Value& query, const Value& id, const OperatorReport& report) {
    for (const auto& [name, bytes] : report.synopses)
      rows.push_back({query, id, Value::text(std::string(name)), number(bytes)});
  });
  return rows;
}

std::vector<Row> session_rows(Database& database) {
  std::vector<Row> rows;
  for (const auto& report : database.sessions()) {
    const SessionReport session = report();
    rows.push_back({Value::bigint(session.id), Value::text(session.user), Value::text(session.application),
                    Value::text(session.state), Value::text(hide_literal_secrets(session.statement)),
                    Value{TypeId::TimestampTz, session.connected_at}});
  }
  return rows;
}

std::vector<Row> setting_rows(Database& database) {
  const ServerSettings& settings = database.settings();
  std::vector<Row> rows;
  for (const auto& [key, entry] : settings.current().all()) {
    rows.push_back({Value::text(entry.name), Value::text(entry.value),
                    Value::text(settings.at_start().at(key).value),
                    Value::text(settings.current().own().contains(key) ? "session" : "server")});
  }
  return rows;
}

std::vector<Row> role_rows(Database& database) {
  std::vector<Row> rows;
  for (const auto& [name, role] : database.roles()) {
    rows.push_back({Value::text(name), Value{TypeId::Boolean, role.is_superuser},
                    Value{TypeId::Boolean, role.can_log_in}, Value{TypeId::Boolean, !role.verifier.empty()}});
  }
  return rows;
}

std::vector<Row> grant_rows(Database& database) {
  std::vector<Row> rows;
  for (const auto& [name, object] : database.objects()) {
    const auto add = [&](const std::string& role, std::string_view privilege) {
      rows.push_back({Value::text(name), Value::text(role), Value::text(std::string(privilege))});
    };
    if (!object->info->is_system) add(object->grants().owner, "owner");
    for (const auto& [role, bits] : object->grants().by_role) {
      for (const auto& [word, privilege] : kPrivilegeNames) {
        if ((bits & static_cast<uint8_t>(privilege)) != 0) add(role, word);
      }
    }
  }
  return rows;
}

bool names_known_object(const Database& database, const Privileges& reader, const Row& row) {
  return reader.has(Privilege::Any, *database.objects().at(row[0].as<std::string>()));
}

template <size_t kColumn>
bool names_reader(const Database& /*database*/, const Privileges& reader, const Row& row) {
  return row[kColumn].as<std::string>() == reader.principal().name;
}

struct SystemTable {
  std::string name;
  Schema schema;
  std::vector<Row> (*rows)(Database& database);
  // Whether a role that has no grant on the table sees the row.
  bool (*concerns)(const Database& database, const Privileges& reader, const Row& row) = names_known_object;
};

const std::vector<SystemTable>& all_tables() {
  constexpr TypeId kText = TypeId::Text;
  constexpr TypeId kCount = TypeId::BigInt;
  static const std::vector<SystemTable> tables = {
      {"weir.streams",
       {{"name", kText},
        {"rows", kCount},
        {"late_rows", kCount},
        {"watermark", kText},
        {"history_bytes", kCount},
        {"error_rows", kCount}},
       object_rows<stream_row>},
      {"weir.queries",
       {{"name", kText},
        {"status", kText},
        {"rows_in", kCount},
        {"rows_out", kCount},
        {"late_rows", kCount},
        {"shed_rows", kCount},
        {"state_bytes", kCount},
        {"waiting_for", kText},
        {"error", kText},
        {"error_rows", kCount},
        {"memory_limit", kCount}},
       object_rows<query_row>},
      {"weir.operators",
       {{"query", kText},
        {"id", kCount},
        {"operator", kText},
        {"lane", kCount},
        {"rows_in", kCount},
        {"rows_out", kCount},
        {"runs", kCount},
        {"busy_ms", TypeId::Double},
        {"state_bytes", kCount}},
       operator_rows},
      {"weir.queues",
       {{"query", kText},
        {"producer", kCount},
        {"consumer", kCount},
        {"batches", kCount},
        {"rows", kCount},
        {"bytes", kCount},
        {"peak_bytes", kCount},
        {"scanned", kText}},
       queue_rows},
      {"weir.synopses",
       {{"query", kText}, {"operator", kCount}, {"name", kText}, {"bytes", kCount}},
       synopsis_rows},
      {"weir.sessions",
       {{"pid", kCount},
        {"user_name", kText},
        {"application_name", kText},
        {"state", kText},
        {"statement", kText},
        {"connected_at", TypeId::TimestampTz}},
       session_rows,
       names_reader<1>},
      {"weir.settings",
       {{"name", kText}, {"value", kText}, {"value_at_start", kText}, {"scope", kText}},
       setting_rows,
       [](const Database&, const Privileges&, const Row&) { return true; }},
      {"weir.roles",
       {{"name", kText},
        {"superuser", TypeId::Boolean},
        {"login", TypeId::Boolean},
        {"has_password", TypeId::Boolean}},
       role_rows,
       names_reader<0>},
      {"weir.grants",
       {{"object", kText}, {"role", kText}, {"privilege", kText}},
       grant_rows,
       names_reader<1>},
      {"weir.connectors",
       {{"name", kText},
        {"connector", kText},
        {"status", kText},
        {"lag", kCount},
        {"error", kText},
        {"error_rows", kCount},
        {"losses", kCount}},
       object_rows<connector_row>},
      {"weir.partitions",
       {{"name", kText},
        {"partition", kCount},
        {"next_offset", kCount},
        {"lag", kCount},
        {"newest", kText},
        {"idle", TypeId::Boolean}},
       partition_rows},
      {std::string(kLossesTable),
       {{"object", kText}, {"id", kCount}, {"noted_at", TypeId::TimestampTz}, {"detail", kText}},
       loss_rows},
      {"weir.objects",
       {{"name", kText},
        {"kind", kText},
        {"owner", kText},
        {"connector", kText},
        {"is_stream", TypeId::Boolean},
        {"position", kCount}},
       object_rows<object_row>},
      {"weir.dependencies", {{"name", kText}, {"input", kText}}, dependency_rows},
  };
  return tables;
}

}  // namespace

std::vector<ObjectInfo> system_tables() {
  std::vector<ObjectInfo> infos;
  for (const SystemTable& table : all_tables()) {
    ObjectInfo& info =
        infos.emplace_back(ObjectInfo{{.name = table.name, .kind = ObjectKind::Table, .is_system = true}});
    for (const Field& field : table.schema) info.columns.push_back({field.name, field.type});
  }
  return infos;
}

Rows read_system_table(Database& database, const Object& object, const Privileges& reader) {
  const SystemTable& table = *std::ranges::find(all_tables(), object.info->name, &SystemTable::name);
  std::vector<Row> rows = table.rows(database);
  if (!reader.has(Privilege::Select, object))
    std::erase_if(rows, [&](const Row& row) { return !table.concerns(database, reader, row); });
  return Rows::from_values(types_of(table.schema), rows);
}

}  // namespace weir
