#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "common/columns/rows.h"
#include "common/error.h"
#include "common/time/time_zone.h"

namespace weir {

namespace ast {
struct Statement;
}

// What a running statement says next.
namespace event {

// Nothing yet. The session's wake function is called when it is worth asking again.
struct Pending {};

// COPY has begun, to the client or from it.
struct CopyStart {
  bool from_client = false;
  bool binary = false;
  size_t columns = 0;
};

// COPY FROM STDIN waits for `copy_data` or `copy_done`.
struct CopyWantsData {};

// Rows of COPY TO STDOUT, side by side in `bytes`. Each ends at an entry of `ends`.
struct CopyRows {
  std::string bytes;
  std::vector<size_t> ends;
};

// `tag` is PostgreSQL's command tag, such as "INSERT 0 3"; it is empty if there was no statement.
struct Done {
  std::string tag;
};

}  // namespace event

using Event = std::variant<event::Pending, Rows, Notice, event::CopyStart, event::CopyWantsData,
                           event::CopyRows, event::Done>;

// A parsed statement with its parameter and result types.
struct Prepared {
  std::shared_ptr<const std::string> sql;           // the text that errors' offsets count into
  std::shared_ptr<const ast::Statement> statement;  // null if the text held none
  std::vector<Type> parameters;
  std::optional<Schema> columns;  // none if it returns no rows
};

// A statement with its parameters, ready to run or running: PostgreSQL's portal, and also a cursor.
class Portal {
 public:
  virtual ~Portal() = default;

  virtual const Prepared& prepared() const = 0;
  // Rows come at most `max_rows` at a time, and never zero. After Done it says Done again.
  // Throws SqlError if the statement fails or is canceled.
  virtual Event next(size_t max_rows) = 0;
  // Of a subscription to an object, once it has given the object's contents: a position for AFTER, which is
  // before any rows that `next` has just given.
  virtual std::optional<int64_t> resume_position() const = 0;

  virtual void copy_data(std::string_view bytes) = 0;
  virtual void copy_done() = 0;

  // The client's wish for each result column, kept here for it: 0 is text and 1 binary.
  std::vector<int16_t> result_formats;
};

// The position in the log of the last thing on which what a session has said may depend.
struct Dependence {
  uint64_t position = 0;
};

enum class TransactionStatus : char { Idle = 'I', InBlock = 'T', Failed = 'E' };

// One client's state. Any call may throw; the caller reports `current_error()` and then calls `fail`.
// Destroying a session ends its statements and rolls back its transaction.
class Session {
 public:
  virtual ~Session() = default;

  // `wake` is called from inside the engine, so it must only arrange for `Portal::next` to be called later.
  virtual void on_wake(std::function<void()> wake) = 0;

  // A simple query: parse the script, then open and run its statements one by one.
  virtual std::vector<std::shared_ptr<const ast::Statement>> parse(std::string_view sql) = 0;
  virtual std::shared_ptr<Portal> open(std::shared_ptr<const ast::Statement> statement) = 0;

  // The extended protocol. A statement or portal named "" replaces the last one of that name.
  // A parameter whose type is Unknown, or that `parameters` does not reach, gets its type from its use.
  virtual void prepare(const std::string& name, std::string sql, std::vector<Type> parameters) = 0;
  virtual std::shared_ptr<const Prepared> statement(const std::string& name) = 0;
  virtual void close_statement(const std::string& name) = 0;
  // Each value has its parameter's type.
  virtual std::shared_ptr<Portal> bind(const std::string& name, std::shared_ptr<const Prepared> prepared,
                                       std::vector<Value> parameters) = 0;
  virtual std::shared_ptr<Portal> portal(const std::string& name) = 0;
  virtual void close_portal(const std::string& name) = 0;

  // Outside a block, commits the writes since the last call and closes their portals. Call it at Sync, and
  // at the end of a simple query before acknowledging its last statement.
  virtual void sync() = 0;
  // After any error: fails the block, or outside one drops the writes since the last `sync`.
  virtual void fail() = 0;
  // Makes the statement that is under way throw 57014, and wakes the session. Otherwise it does nothing.
  virtual void cancel() = 0;
  virtual TransactionStatus status() const = 0;
  // Why the session must end, if it must. The host asks before each step, and tells the client.
  virtual std::optional<SqlError> termination() const = 0;
  // No event, acknowledgement or error so far may reach the client until Engine::is_durable says so of this.
  virtual Dependence dependence() const = 0;

  // For a start-up packet's settings, which RESET goes back to.
  virtual void set_initial(std::string_view name, std::string_view value) = 0;
  // The settings that PostgreSQL reports to clients: all at the first call, later those that have changed.
  virtual std::vector<std::pair<std::string, std::string>> take_reported_settings() = 0;
  virtual const TimeZone& time_zone() const = 0;
};

}  // namespace weir
