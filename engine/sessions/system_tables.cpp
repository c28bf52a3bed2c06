#include "engine/sessions/system_tables.h"

#include <algorithm>
#include <set>

#include "common/encoding/text_form.h"
#include "common/options/secrets.h"
#include "engine/queries/query.h"
#include "engine/queries/query_graph.h"
#include "engine/sessions/session_state.h"

namespace weir {
namespace {

using Row = std::vector<Value>;

// What one reading of a system table may show.
struct Reading {
  struct Listed {
    InfoPtr info;      // as the reader's transaction has it
    ObjectPtr object;  // null if it holds nothing
  };

  bool shows(std::string_view role) const { return sees_all || role == privileges.name(); }

  Database& database;
  const Catalog& catalog;
  const Privileges& privileges;
  bool sees_all;  // it has a grant on the table; any other role sees what is its business
  std::vector<Listed> objects;
  std::vector<Listed> queries;  // with those that other sessions are still creating
};

Value text_or_null(std::optional<std::string> text) {
  return text ? Value::text(std::move(*text)) : Value::null(TypeId::Text);
}

Value number(uint64_t count) { return Value::bigint(static_cast<int64_t>(count)); }

Value error_rows_of(const Object& object) {
  return Value::bigint(object.notes.error_rows + (object.query ? object.query->error_rows() : 0));
}

// The clock is logged only when something is due, so it may be ahead of the stream's last step.
Time watermark_now(Runtime& runtime, const Object& stream) {
  const bool is_open = stream.time && !stream.is_read_on_demand() && !stream.channel->is_finished();
  const Time skipped = stream.query ? stream.query->skipped_watermark() : kNoTime;
  return std::max({stream.channel->watermark(), skipped,
                   is_open ? stream.time->watermark_by_clock(runtime.now()) : kNoTime});
}

std::vector<Row> stream_rows(const Reading& reading) {
  std::vector<Row> rows;
  for (const auto& [info, stream] : reading.objects) {
    if (info->kind != ObjectKind::Stream) continue;
    Channel& channel = *stream->channel;
    // Each query reads a finite file for itself, so the stream has no counts of its own.
    const auto count = [is_file = stream->is_read_on_demand()](int64_t value) {
      return is_file ? Value::null(TypeId::BigInt) : Value::bigint(value);
    };
    std::optional<std::string> watermark;
    if (const Time time = watermark_now(reading.database.runtime, *stream); time != kNoTime)
      watermark = format_value({info->time.type, time}, TimeZone());
    rows.push_back({Value::text(info->name), count(channel.rows()), count(channel.late_rows()),
                    text_or_null(watermark), number(channel.history().bytes()), error_rows_of(*stream)});
  }
  return rows;
}

const char* status_of(const Query& query) {
  if (query.failure() || query.obstacle()) return "failed";
  if (query.is_finished()) return "finished";
  if (query.awaits_mend() && query.failing_row() && !query.is_paused()) return "failing";
  if (query.stalled_at() != kNever) return "paused";
  if (!query.has_caught_up()) return "backfilling";
  if (query.failing_row()) return "failing";
  return query.is_degraded() ? "degraded" : "running";
}

std::vector<Row> query_rows(const Reading& reading) {
  std::vector<Row> rows;
  for (const auto& [info, object] : reading.queries) {
    Query& query = *object->query;
    const Connectors& connectors = reading.database.connectors;
    const size_t contents_bytes =
        object->channel && !info->is_stream ? object->channel->contents().bytes() : 0;
    const SqlError* connector_failure = connectors.failure_of(*object);
    std::optional<SqlError> error = query.failure() ? query.failure() : query.obstacle();
    if (!error) error = connector_failure ? *connector_failure : query.failing_row();
    if (const Delivery* delivery = connectors.delivery_of(*object); delivery && !error)
      error = delivery->report().trouble;
    const saved::QueryCounters counters = query.counters();
    rows.push_back(
        {Value::text(info->name), Value::text(connector_failure ? "failed" : status_of(query)),
         Value::bigint(counters.rows_in), Value::bigint(counters.rows_out), Value::bigint(counters.late_rows),
         Value::bigint(counters.shed_rows),
         number((query.dataflow() ? query.dataflow()->state_bytes() : 0) + contents_bytes),
         text_or_null(waiting_for(query)), text_or_null(error ? std::optional(error->message) : std::nullopt),
         error_rows_of(*object),
         query.memory().limit() == SIZE_MAX ? Value::null(TypeId::BigInt) : number(query.memory().limit())});
  }
  return rows;
}

// Null if it has none. A name that comes from a variable is as secret as any other value.
Value connector_name(const ObjectInfo& info) {
  const auto option = std::ranges::find(info.options, "connector", &Option::name);
  if (option == info.options.end()) return Value::null(TypeId::Text);
  return Value::text(option->variable.empty() ? connector_of(info) : "***");
}

std::vector<Row> object_rows(const Reading& reading) {
  std::vector<Row> rows;
  for (const auto& [info, object] : reading.objects) {
    if (info->kind > ObjectKind::Sink) continue;
    const bool has_own_steps = object && info->kind != ObjectKind::Sink && !object->is_read_on_demand();
    rows.push_back({Value::text(info->name), Value::text(std::string(kind_name(info->kind))),
                    Value::text(info->grants.owner), connector_name(*info), Value::boolean(info->is_stream),
                    has_own_steps ? number(object->channel->first_position() + object->channel->steps())
                                  : Value::null(TypeId::BigInt)});
  }
  return rows;
}

std::vector<Row> dependency_rows(const Reading& reading) {
  std::vector<Row> rows;
  for (const auto& [info, object] : reading.objects) {
    std::set<std::string> inputs;
    for (const Dependency& dependency : info->dependencies) {
      const InfoPtr input = reading.catalog.find(dependency.object);
      if (dependency.is_read && input && input->kind <= ObjectKind::Sink && info->kind <= ObjectKind::Sink)
        inputs.insert(input->name);
    }
    for (const std::string& input : inputs) rows.push_back({Value::text(info->name), Value::text(input)});
  }
  return rows;
}

std::vector<Row> loss_rows(const Reading& reading) {
  std::vector<Row> rows;
  for (const auto& [info, object] : reading.objects) {
    if (!object) continue;
    for (const entry::Loss& loss : object->notes.losses) {
      rows.push_back({Value::text(info->name), number(loss.id), Value{TypeId::TimestampTz, loss.noted_at},
                      Value::text(loss.detail)});
    }
  }
  return rows;
}

std::optional<Row> connector_row(const Connectors& connectors, const ObjectInfo& info, const Object& object) {
  const SourcePump* source = connectors.source_of(object);
  const Delivery* delivery = connectors.delivery_of(object);
  const SqlError* failure = connectors.failure_of(object);
  if (!(source && source->is_feed()) && !delivery && !failure) return std::nullopt;
  auto [is_connected, lag, trouble] = source     ? source->report()
                                      : delivery ? delivery->report()
                                                 : ConnectorReport();
  const char* status = is_connected ? "running" : "connecting";
  if (!is_connected && object.query && object.query->is_paused()) status = "paused";
  if (trouble) status = trouble->code == sqlstate::kNotInPrerequisiteState ? "paused" : "retrying";
  if (!failure && object.channel->failure()) failure = &*object.channel->failure();
  if (failure) std::tie(status, trouble) = std::pair("failed", *failure);
  const std::vector<entry::Loss>& losses = object.notes.losses;
  std::optional<std::string> error;
  if (!losses.empty()) error = losses.back().detail;
  if (trouble) error = trouble->message;
  return Row{Value::text(info.name), connector_name(info),
             Value::text(status),    lag ? Value::bigint(*lag) : Value::null(TypeId::BigInt),
             text_or_null(error),    Value::bigint(object.notes.error_rows),
             number(losses.size())};
}

std::vector<Row> connector_rows(const Reading& reading) {
  std::vector<Row> rows;
  for (const auto& [info, object] : reading.objects) {
    std::optional<Row> row =
        object ? connector_row(reading.database.connectors, *info, *object) : std::nullopt;
    if (row) rows.push_back(std::move(*row));
  }
  return rows;
}

std::vector<Row> partition_rows(const Reading& reading) {
  std::vector<Row> rows;
  for (const auto& [info, object] : reading.objects) {
    const SourcePump* source = object ? reading.database.connectors.source_of(*object) : nullptr;
    for (size_t id = 0; source && id < source->partitions().size(); ++id) {
      const FeedPartition& partition = source->partitions()[id];
      const PartitionClocks& clocks = source->clocks();
      std::optional<std::string> newest;
      if (clocks.newest(id) != kNoTime)
        newest = format_value({info->time.type, clocks.newest(id)}, TimeZone());
      rows.push_back({Value::text(info->name), number(id), Value::bigint(partition.next_offset),
                      Value::bigint(partition.lag), text_or_null(newest),
                      Value::boolean(clocks.is_idle(id))});
    }
  }
  return rows;
}

// With its query's name and its id.
void for_each_operator(const Reading& reading,
                       const std::function<void(const Value&, const Value&, const OperatorReport&)>& visit) {
  for (const auto& [info, object] : reading.queries) {
    if (!object->query->dataflow()) continue;
    size_t id = 0;
    for (const OperatorReport& report : object->query->dataflow()->report())
      visit(Value::text(info->name), number(++id), report);
  }
}

std::vector<Row> operator_rows(const Reading& reading) {
  std::vector<Row> rows;
  for_each_operator(reading, [&](const Value& query, const Value& id, const OperatorReport& report) {
    size_t bytes = 0;
    for (const OperatorReport::State& synopsis : report.synopses) bytes += synopsis.bytes;
    const TaskProfile& profile = report.profile;
    rows.push_back({query, id, Value::text(report.description), number(report.lane), number(profile.rows_in),
                    number(profile.rows_out), number(profile.runs),
                    Value{TypeId::Double, static_cast<double>(profile.busy_nanos) / 1e6}, number(bytes)});
  });
  return rows;
}

std::vector<Row> queue_rows(const Reading& reading) {
  std::vector<Row> rows;
  const auto add = [&](const Value& query, const Value& producer, const Value& consumer,
                       const QueueStats& queue, const std::string& scanned = "") {
    rows.push_back({query, producer, consumer, number(queue.batches), number(queue.rows), number(queue.bytes),
                    number(queue.peak_bytes),
                    text_or_null(scanned.empty() ? std::nullopt : std::optional(scanned))});
  };
  for (const auto& [info, object] : reading.queries) {
    if (object->query->dataflow())
      add(Value::text(info->name), Value::null(TypeId::BigInt), number(1), object->query->waiting_input());
  }
  for_each_operator(reading, [&](const Value& query, const Value& id, const OperatorReport& report) {
    for (const OperatorReport::Input& input : report.inputs)
      add(query, number(input.producer), id, input.queue, input.scanned);
  });
  return rows;
}

std::vector<Row> synopsis_rows(const Reading& reading) {
  std::vector<Row> rows;
  for_each_operator(reading, [&](const Value& query, const Value& id, const OperatorReport& report) {
    for (const auto& [name, bytes] : report.synopses)
      rows.push_back({query, id, Value::text(std::string(name)), number(bytes)});
  });
  return rows;
}

std::vector<Row> session_rows(const Reading& reading) {
  std::vector<Row> rows;
  for (const auto& report : reading.database.sessions) {
    const SessionReport session = report();
    if (!reading.shows(session.user)) continue;
    rows.push_back({Value::bigint(session.id), Value::text(session.user), Value::text(session.application),
                    Value::text(session.state), Value::text(hide_literal_secrets(session.statement)),
                    Value{TypeId::TimestampTz, session.connected_at}});
  }
  return rows;
}

std::vector<Row> setting_rows(const Reading& reading) {
  const ServerSettings& settings = reading.database.runtime.settings;
  std::vector<Row> rows;
  for (const auto& [key, entry] : settings.current().all()) {
    rows.push_back({Value::text(entry.name), Value::text(entry.value),
                    Value::text(settings.at_start().at(key).value),
                    Value::text(settings.current().own().contains(key) ? "session" : "server")});
  }
  return rows;
}

std::vector<Row> role_rows(const Reading& reading) {
  std::vector<Row> rows;
  for (const InfoPtr& info : reading.catalog.members_of(Catalog::kRoles)) {
    const RoleInfo& role = *info->as<RoleInfo>();
    if (!reading.shows(info->own_name)) continue;
    rows.push_back({Value::text(info->own_name), Value::boolean(role.is_superuser),
                    Value::boolean(role.can_log_in), Value::boolean(!role.verifier.empty())});
  }
  return rows;
}

std::vector<Row> grant_rows(const Reading& reading) {
  std::vector<InfoPtr> all = reading.catalog.objects();
  for (const InfoPtr& schema : reading.catalog.members_of(Catalog::kSchemas)) {
    if (schema->id >= Catalog::kFirstUserId && !schema->is_temporary) all.push_back(schema);
  }
  std::vector<Row> rows;
  for (const InfoPtr& info : all) {
    const auto add = [&](const std::string& role, std::string_view privilege) {
      if (reading.shows(role))
        rows.push_back({Value::text(info->name), Value::text(role), Value::text(std::string(privilege))});
    };
    if (!info->is_system) add(info->grants.owner, "owner");
    for (const auto& [role, bits] : info->grants.by_role) {
      for (const auto& [word, privilege] : kPrivilegeNames) {
        if ((bits & static_cast<uint8_t>(privilege)) != 0) add(role, word);
      }
    }
  }
  return rows;
}

struct SystemTable {
  std::string name;
  Schema schema;
  std::vector<Row> (*rows)(const Reading& reading);
};

// A table's place in this list gives its id, which stored plans hold, so a new one goes at the end.
const std::vector<SystemTable>& all_tables() {
  constexpr TypeId kText = TypeId::Text;
  constexpr TypeId kCount = TypeId::BigInt;
  static const std::vector<SystemTable> tables = {
      {"streams",
       {{"name", kText},
        {"rows", kCount},
        {"late_rows", kCount},
        {"watermark", kText},
        {"history_bytes", kCount},
        {"error_rows", kCount}},
       stream_rows},
      {"queries",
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
       query_rows},
      {"operators",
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
      {"queues",
       {{"query", kText},
        {"producer", kCount},
        {"consumer", kCount},
        {"batches", kCount},
        {"rows", kCount},
        {"bytes", kCount},
        {"peak_bytes", kCount},
        {"scanned", kText}},
       queue_rows},
      {"synopses",
       {{"query", kText}, {"operator", kCount}, {"name", kText}, {"bytes", kCount}},
       synopsis_rows},
      {"sessions",
       {{"pid", kCount},
        {"user_name", kText},
        {"application_name", kText},
        {"state", kText},
        {"statement", kText},
        {"connected_at", TypeId::TimestampTz}},
       session_rows},
      {"settings",
       {{"name", kText}, {"value", kText}, {"value_at_start", kText}, {"scope", kText}},
       setting_rows},
      {"roles",
       {{"name", kText},
        {"superuser", TypeId::Boolean},
        {"login", TypeId::Boolean},
        {"has_password", TypeId::Boolean}},
       role_rows},
      {"grants", {{"object", kText}, {"role", kText}, {"privilege", kText}}, grant_rows},
      {"connectors",
       {{"name", kText},
        {"connector", kText},
        {"status", kText},
        {"lag", kCount},
        {"error", kText},
        {"error_rows", kCount},
        {"losses", kCount}},
       connector_rows},
      {"partitions",
       {{"name", kText},
        {"partition", kCount},
        {"next_offset", kCount},
        {"lag", kCount},
        {"newest", kText},
        {"idle", TypeId::Boolean}},
       partition_rows},
      {"losses",
       {{"object", kText}, {"id", kCount}, {"noted_at", TypeId::TimestampTz}, {"detail", kText}},
       loss_rows},
      {"objects",
       {{"name", kText},
        {"kind", kText},
        {"owner", kText},
        {"connector", kText},
        {"is_stream", TypeId::Boolean},
        {"position", kCount}},
       object_rows},
      {"dependencies", {{"name", kText}, {"input", kText}}, dependency_rows},
  };
  return tables;
}

}  // namespace

std::vector<ObjectInfo> system_tables() {
  std::vector<ObjectInfo> infos;
  for (const SystemTable& table : all_tables()) {
    ObjectInfo info{
        {.id = Catalog::kFirstSystemTable + infos.size(), .kind = ObjectKind::Table, .is_system = true}};
    info.schema_id = Catalog::kWeirSchema;
    info.own_name = table.name;
    for (const Field& field : table.schema)
      info.columns.push_back({.name = field.name, .type = field.type, .number = ++info.last_column});
    infos.push_back(std::move(info));
  }
  infos.push_back(Rejections::stream_info());
  return infos;
}

Rows read_system_table(SessionState& reader, const ObjectInfo& table) {
  const Transaction& transaction = reader.transaction;
  const Catalog& catalog = transaction.catalog();
  Reading reading{reader.database, catalog, reader.privileges,
                  reader.privileges.has(Privilege::Select, *catalog.current(table))};
  const auto is_shown = [&](const ObjectInfo& info) {
    return !info.is_system && (reading.sees_all || reader.privileges.has(Privilege::Any, info)) &&
           (!info.is_temporary || info.schema_id == reader.temporary_schema);
  };
  for (const InfoPtr& info : catalog.objects()) {
    if (!is_shown(*info)) continue;
    reading.objects.push_back({info, holds_rows(*info) ? transaction.object_of(*info) : nullptr});
    if (info->as<QueryInfo>()) reading.queries.push_back(reading.objects.back());
  }
  for (const ObjectPtr& draft : reader.database.machine.drafts()) {
    const bool is_own = std::ranges::count(transaction.drafts(), draft) > 0;
    if (draft->query && !is_own && !catalog.find(draft->info->id) && is_shown(*draft->info))
      reading.queries.push_back({draft->info, draft});
  }
  const SystemTable& described = all_tables().at(table.id - Catalog::kFirstSystemTable);
  return Rows::from_values(types_of(described.schema), described.rows(reading));
}

}  // namespace weir
