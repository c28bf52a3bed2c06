#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/sessions/session.h"
#include "server/base/protocol_handler.h"
#include "server/pgwire/execution.h"
#include "server/pgwire/message.h"
#include "server/pgwire/message_writer.h"

namespace weir::pgwire {

// The simple and extended query protocols, between a client that has started up and its session.
class QueryProtocol {
 public:
  // Tells the client its settings, and that the session is ready.
  QueryProtocol(std::unique_ptr<Session> session, MessageReader& reader, MessageWriter& writer);

  // Handles one message or one event. A statement's error is reported to the client, and an exception means
  // that the connection cannot go on.
  Need step();
  void cancel() { session_->cancel(); }
  std::optional<SqlError> termination() const { return session_->termination(); }
  Dependence dependence() const { return session_->dependence(); }

 private:
  // The parameter types that a client declared for a statement. They are kept if Weir lacks one of them, such
  // as json, since Describe and Bind must still use the client's.
  struct DeclaredTypes {
    std::weak_ptr<const Prepared> statement;
    std::vector<Oid> oids;
  };

  template <class Action>
  void reporting_errors(const Action& action);
  void recover(const SqlError& error);
  void send_ready();
  std::string_view sql() const { return sql_ ? std::string_view(*sql_) : std::string_view(); }

  Need run_statement();
  void finish_statement();
  void start_next_of_script();

  void take_copy_data(const Message& first);
  void handle(const Message& message);
  void query(FieldReader fields);
  void parse(FieldReader fields);
  void bind(FieldReader fields);
  void describe(FieldReader fields);
  void execute(FieldReader fields);
  void close(FieldReader fields);
  std::vector<Oid> parameter_oids(const std::string& name, const Prepared& prepared) const;

  std::unique_ptr<Session> session_;
  MessageReader& reader_;
  MessageWriter& writer_;

  std::shared_ptr<const std::string> sql_;                    // the text that errors point into
  std::deque<std::shared_ptr<const ast::Statement>> script_;  // what is left of a simple query
  std::optional<Execution> execution_;
  std::map<std::string, DeclaredTypes> declared_types_;
  bool awaits_sync_ = false;  // the last message was of the extended protocol
  bool skips_to_sync_ = false;
};

}  // namespace weir::pgwire
