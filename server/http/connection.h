#pragma once

#include "server/base/peer.h"
#include "server/http/auth/access.h"
#include "server/http/routes/request_handler.h"

namespace weir::http {

// HTTP/1.1, with TLS if the client starts with that. Requests are answered one after another.
class Connection final : public ProtocolHandler, private Exchange {
 public:
  // `wake` arranges for `step` to be called later.
  Connection(ConnectionHost& host, Site& site, const Peer& peer, std::function<void()> wake)
      : host_(host), site_(site), peer_(peer), authenticator_(host, site, std::move(wake)) {}

  void receive(std::string_view bytes) override;
  size_t unhandled_bytes() const override { return input_.size() - read_; }
  Dependence take_output(std::string& buffer) override;
  Need step() override;
  void end(const SqlError& reason) override;
  bool needs_keep_alive() const override { return state_ == State::Endless; }
  void keep_alive() override;

 private:
  enum class State : uint8_t {
    Reading,  // the request line and headers
    Routing,
    Working,
    Answered,
    Endless,
    // Closing with input unread would reset the connection, and the client might never see the answer.
    Draining,
    Closed,
  };

  std::string take_body() override;
  bool has_whole_body() const override { return reader_->is_done() && !reader_->has_unread_body(); }
  void respond(const Response& response) override;
  std::string& start_endless_response(std::string_view type) override;
  std::string& switch_protocols(std::string headers) override;

  Need advance();
  bool read_more();
  // Returns false while it waits for a password to be checked.
  bool route(const Request& request);
  void route_with_session(const Request& request, std::string user);
  void check_is_private() const;
  void start_handler(std::unique_ptr<RequestHandler> handler);
  void fail(const SqlError& error, Response response);
  void note_dependence();
  void end_handler();

  ConnectionHost& host_;
  Site& site_;
  Peer peer_;
  Authenticator authenticator_;
  bool has_received_ = false;
  std::optional<TlsSession> tls_;
  std::string input_;
  size_t read_ = 0;  // how much of `input_` has been handled
  size_t drained_ = 0;
  std::string output_;
  std::string discarded_;  // takes the body of an endless response to HEAD
  Dependence dependence_;

  State state_ = State::Reading;
  bool keeps_alive_ = false;
  bool has_switched_protocols_ = false;
  std::optional<RequestReader> reader_{std::in_place};
  std::unique_ptr<Session> session_;
  std::unique_ptr<RequestHandler> handler_;
};

}  // namespace weir::http
