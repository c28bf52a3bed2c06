#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "engine/sessions/session.h"
#include "server/pgwire/message.h"
#include "server/pgwire/message_writer.h"

namespace weir::pgwire {

// Runs a portal until it is done or has given its limit of rows, and turns its events into messages.
class Execution {
 public:
  enum class State : uint8_t { Running, WaitsForEngine, WaitsForCopyData, Suspended, Done };

  // A `row_limit` of zero means no limit.
  Execution(std::shared_ptr<Portal> portal, size_t row_limit);

  // Takes one event from the portal, or sends more of the last one. Throws if the statement fails.
  // `sql` is the text into which the offsets of notices count.
  State step(MessageWriter& writer, const TimeZone& zone, std::string_view sql);
  // Handles a message that came while the state was WaitsForCopyData.
  void take_copy_message(const Message& message);

  // The command tag, once the state is Done. The caller sends it, since a commit may have to come first.
  const std::string& tag() const { return tag_; }

 private:
  State take_event(MessageWriter& writer, std::string_view sql);
  void send_rows(MessageWriter& writer, const TimeZone& zone);

  std::shared_ptr<Portal> portal_;
  size_t rows_allowed_;
  size_t rows_taken_ = 0;
  Rows rows_;  // taken from the portal, and sent up to `rows_sent_`
  size_t rows_sent_ = 0;
  bool copies_to_client_ = false;
  std::string tag_;
};

}  // namespace weir::pgwire
