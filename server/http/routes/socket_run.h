#pragma once

#include "server/http/protocol/websocket.h"
#include "server/http/routes/ingest.h"

namespace weir::http {

// One "run" or "post" message of /v1/socket: its work, in a session of its own, and the messages that answer
// it.
//
// Outside a block each statement commits by itself before its "complete" is sent, so a client knows what has
// taken effect when a later one fails.
class SocketRun {
 public:
  enum class Progress : uint8_t { Made, Waits, Over };

  SocketRun(uint64_t id, const Engine& engine, std::unique_ptr<Session> session, std::string request,
            WebSocket& socket);

  // Does one small piece of work. An error is sent to the client, and ends the run.
  Progress step();
  void add_credit(uint64_t messages);
  void cancel();
  Dependence dependence() const { return session_->dependence(); }

 private:
  Progress advance();
  void start();
  void start_post(std::string_view request);
  Progress advance_post();
  Progress take_event();
  Progress encode_rows();
  void send_rows();
  void send_notice(const Notice& notice);
  void send_complete(std::string_view tag);
  // `members` are those of the message besides its id and type, each after a comma.
  void send(std::string_view type, std::string_view members = {});

  uint64_t id_;
  const Engine& engine_;
  std::unique_ptr<Session> session_;
  std::string request_;  // the client's message, until the run starts
  WebSocket& socket_;
  StatementRunner statements_;
  std::string sql_;
  uint64_t credit_;  // how many more messages of rows the client will take
  bool is_canceled_ = false;
  bool is_in_statement_ = false;
  bool has_sent_position_ = false;
  Rows rows_;  // taken from the portal, and encoded up to `rows_encoded_`
  size_t rows_encoded_ = 0;
  std::string encoded_;  // rows that wait to be sent, and for which there is credit
  std::optional<Ingest> post_;
  std::string body_;  // of the post, fed up to `body_fed_`
  size_t body_fed_ = 0;
};

}  // namespace weir::http
