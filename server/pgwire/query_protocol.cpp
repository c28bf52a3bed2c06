#include "server/pgwire/query_protocol.h"

#include <algorithm>
#include <iterator>

#include "server/base/log.h"

namespace weir::pgwire {
namespace {

constexpr std::string_view kClientMessages = "QPBDECHSXFdcf";
constexpr std::string_view kCopyMessages = "dcf";

std::vector<int16_t> read_formats(FieldReader& fields) {
  std::vector<int16_t> formats;
  for (auto left = fields.integer<uint16_t>(); left > 0; --left) {
    const auto format = fields.integer<int16_t>();
    if (format != kTextFormat && format != kBinaryFormat) {
      throw SqlError(sqlstate::kProtocolViolation, "unsupported format code {}", format);
    }
    formats.push_back(format);
  }
  return formats;
}

// A Bind message gives no format, one for all values, or one for each.
std::vector<int16_t> format_for_each(std::vector<int16_t> formats, size_t count, std::string_view what) {
  if (formats.size() > 1 && formats.size() != count) {
    throw SqlError(sqlstate::kProtocolViolation, "bind message has {} formats for {} {}", formats.size(),
                   count, what);
  }
  const int16_t common = formats.empty() ? kTextFormat : formats.front();
  formats.resize(count, common);
  return formats;
}

std::vector<Value> read_parameters(FieldReader& fields, const std::vector<Type>& types,
                                   const std::vector<Oid>& oids, const TimeZone& zone) {
  const std::vector<int16_t> formats = format_for_each(read_formats(fields), types.size(), "parameters");
  const auto count = fields.integer<uint16_t>();
  if (count != types.size()) {
    throw SqlError(sqlstate::kProtocolViolation,
                   "bind message supplies {} parameters, but the statement takes {}", count, types.size());
  }
  std::vector<Value> values;
  for (size_t i = 0; i < count; ++i) {
    const auto length = fields.integer<int32_t>();
    try {
      values.push_back(length == -1 ? Value::null(types[i])
                                    : decode_parameter(fields.bytes(static_cast<uint32_t>(length)),
                                                       formats[i], oids[i], types[i], zone));
    } catch (SqlError& error) {
      throw std::move(error).with_context(fmt::format("parameter ${}", i + 1));
    }
  }
  return values;
}

// What a Describe or Close message names.
struct StatementOrPortal {
  bool is_statement;
  std::string name;
};

StatementOrPortal read_statement_or_portal(FieldReader& fields) {
  const char kind = fields.integer<char>();
  if (kind != 'S' && kind != 'P') {
    throw SqlError(sqlstate::kProtocolViolation, "the message names neither a statement nor a portal");
  }
  StatementOrPortal target{kind == 'S', fields.text()};
  fields.expect_end();
  return target;
}

}  // namespace

QueryProtocol::QueryProtocol(std::unique_ptr<Session> session, MessageReader& reader, MessageWriter& writer)
    : session_(std::move(session)), reader_(reader), writer_(writer) {
  send_ready();
}

template <class Action>
void QueryProtocol::reporting_errors(const Action& action) {
  try {
    action();
  } catch (...) {
    recover(current_error());
  }
}

Need QueryProtocol::step() {
  if (execution_ || !script_.empty()) {
    Need need = Need::Nothing;
    reporting_errors([&] { need = run_statement(); });
    if (need != Need::Input) return need;
  }

  const std::optional<Message> message = reader_.take_message();
  if (!message) return Need::Input;
  if (message->type == 'X') return Need::Close;
  if (kClientMessages.find(message->type) == std::string_view::npos) {
    throw SqlError(sqlstate::kProtocolViolation, "invalid message type {}",
                   static_cast<uint8_t>(message->type));
  }
  reporting_errors([&] { execution_ ? take_copy_data(*message) : handle(*message); });
  return Need::Nothing;
}

// Takes every CopyData message that has come, so that rows go on in full batches however small the messages
// are.
void QueryProtocol::take_copy_data(const Message& first) {
  for (std::optional<Message> message = first; message;) {
    execution_->take_copy_message(*message);
    message = message->type == 'd' && reader_.next_is('d') ? reader_.take_message() : std::nullopt;
  }
}

void QueryProtocol::recover(const SqlError& error) {
  if (error.code == sqlstate::kInternalError) log_warning(error.message);
  writer_.report(Severity::Error, error, sql());
  execution_.reset();
  script_.clear();
  session_->fail();
  skips_to_sync_ = awaits_sync_;
  if (!awaits_sync_) send_ready();
}

void QueryProtocol::send_ready() {
  sql_.reset();
  for (const auto& [name, value] : session_->take_reported_settings()) writer_.setting(name, value);
  writer_.ready(session_->status());
}

Need QueryProtocol::run_statement() {
  if (!execution_) start_next_of_script();
  switch (execution_->step(writer_, session_->time_zone(), sql())) {
    case Execution::State::Running: break;
    case Execution::State::WaitsForEngine: return Need::Engine;
    case Execution::State::WaitsForCopyData: return Need::Input;
    case Execution::State::Suspended:
      execution_.reset();
      writer_.empty_message(EmptyMessage::PortalSuspended);
      break;
    case Execution::State::Done: finish_statement(); break;
  }
  return Need::Nothing;
}

void QueryProtocol::start_next_of_script() {
  std::shared_ptr<Portal> portal = session_->open(std::move(script_.front()));
  script_.pop_front();
  if (portal->prepared().columns) writer_.describe_rows(portal->prepared().columns, portal->result_formats);
  execution_.emplace(std::move(portal), 0);
}

void QueryProtocol::finish_statement() {
  const std::string tag = execution_->tag();
  execution_.reset();
  const bool ends_simple_query = !awaits_sync_ && script_.empty();
  // If the commit fails, the client must see its error in place of the tag.
  if (ends_simple_query) session_->sync();
  writer_.complete(tag);
  if (ends_simple_query) send_ready();
}

void QueryProtocol::handle(const Message& message) {
  // A client goes on sending the data of a COPY until it reads that the COPY has failed.
  if (kCopyMessages.find(message.type) != std::string_view::npos) return;
  if (skips_to_sync_ && message.type != 'S') return;
  skips_to_sync_ = false;
  awaits_sync_ = message.type != 'Q' && message.type != 'S' && message.type != 'F';
  sql_.reset();

  const FieldReader fields(message.body);
  switch (message.type) {
    case 'Q': query(fields); break;
    case 'P': parse(fields); break;
    case 'B': bind(fields); break;
    case 'D': describe(fields); break;
    case 'E': execute(fields); break;
    case 'C': close(fields); break;
    case 'H': break;  // Flush: output is sent whenever the connection pauses
    case 'S':
      session_->sync();
      send_ready();
      break;
    default: throw SqlError(sqlstate::kNotSupported, "the function call message is not supported");
  }
}

void QueryProtocol::query(FieldReader fields) {
  sql_ = std::make_shared<const std::string>(fields.text());
  fields.expect_end();
  std::ranges::move(session_->parse(*sql_), std::back_inserter(script_));
  if (script_.empty()) {
    session_->sync();
    writer_.empty_message(EmptyMessage::EmptyQuery);
    send_ready();
  }
}

void QueryProtocol::parse(FieldReader fields) {
  const std::string name = fields.text();
  sql_ = std::make_shared<const std::string>(fields.text());
  std::vector<Oid> oids;
  std::vector<Type> types;
  for (auto left = fields.integer<uint16_t>(); left > 0; --left) {
    oids.push_back(fields.integer<Oid>());
    types.push_back(parameter_type(oids.back()));
  }
  fields.expect_end();

  session_->prepare(name, *sql_, std::move(types));
  declared_types_.erase(name);
  if (std::ranges::any_of(oids, has_stand_in)) {
    // DEALLOCATE and DISCARD close statements without a message that names them.
    std::erase_if(declared_types_, [](const auto& entry) { return entry.second.statement.expired(); });
    declared_types_[name] = {session_->statement(name), std::move(oids)};
  }
  writer_.empty_message(EmptyMessage::ParseComplete);
}

std::vector<Oid> QueryProtocol::parameter_oids(const std::string& name, const Prepared& prepared) const {
  std::vector<Oid> oids;
  oids.reserve(prepared.parameters.size());
  for (const Type type : prepared.parameters) oids.push_back(wire_type(type).oid);
  if (const auto found = declared_types_.find(name); found != declared_types_.end()) {
    const std::vector<Oid>& declared = found->second.oids;
    for (size_t i = 0; i < std::min(declared.size(), oids.size()); ++i) {
      if (has_stand_in(declared[i])) oids[i] = declared[i];
    }
  }
  return oids;
}

void QueryProtocol::bind(FieldReader fields) {
  const std::string portal_name = fields.text();
  const std::string statement_name = fields.text();
  const std::shared_ptr<const Prepared> prepared = session_->statement(statement_name);
  std::vector<Value> parameters = read_parameters(
      fields, prepared->parameters, parameter_oids(statement_name, *prepared), session_->time_zone());
  std::vector<int16_t> result_formats = read_formats(fields);
  fields.expect_end();

  sql_ = prepared->sql;
  const std::shared_ptr<Portal> portal = session_->bind(portal_name, prepared, std::move(parameters));
  if (const std::optional<Schema>& columns = portal->prepared().columns) {
    portal->result_formats = format_for_each(std::move(result_formats), columns->size(), "columns");
  }
  writer_.empty_message(EmptyMessage::BindComplete);
}

void QueryProtocol::describe(FieldReader fields) {
  const StatementOrPortal target = read_statement_or_portal(fields);
  if (target.is_statement) {
    const std::shared_ptr<const Prepared> prepared = session_->statement(target.name);
    writer_.describe_parameters(parameter_oids(target.name, *prepared));
    writer_.describe_rows(prepared->columns, {});
  } else {
    const std::shared_ptr<Portal> portal = session_->portal(target.name);
    writer_.describe_rows(portal->prepared().columns, portal->result_formats);
  }
}

void QueryProtocol::execute(FieldReader fields) {
  const std::string name = fields.text();
  const auto row_limit = fields.integer<int32_t>();
  fields.expect_end();
  std::shared_ptr<Portal> portal = session_->portal(name);
  sql_ = portal->prepared().sql;
  execution_.emplace(std::move(portal), static_cast<size_t>(std::max(row_limit, 0)));
}

void QueryProtocol::close(FieldReader fields) {
  const StatementOrPortal target = read_statement_or_portal(fields);
  if (target.is_statement) {
    session_->close_statement(target.name);
  } else {
    session_->close_portal(target.name);
  }
  writer_.empty_message(EmptyMessage::CloseComplete);
}

}  // namespace weir::pgwire
