#pragma once

#include "server/http/access.h"
#include "server/http/exchange.h"
#include "server/peer.h"

namespace weir::http {

// HTTP/1.1, with TLS if the client starts with that. Requests are answered one after another.
class Connection final : public Dialogue, private Wire {
 public:
  // `wake` arranges for `step` to be called later.
  Connection(Gatekeeper& gatekeeper, Site& site, const Peer& peer, std::function<void()> wake)
      : gatekeeper_(gatekeeper), site_(site), peer_(peer), login_(gatekeeper, site, std::move(wake)) {}

  void receive(std::string_view bytes) override;
  size_t unhandled_bytes() const override { return input_.size() - read_; }
  Dependence take_output(std::string& buffer) override;
  Need step() override;
  void end(const SqlError& reason) override;
  bool needs_keep_alive() const override { return state_ == State::Endless; }
  void keep_alive() override;

 private:
  enum class State : uint8_t {
    Reading,  // a head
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
  void start_exchange(std::unique_ptr<Exchange> exchange);
  void fail(const SqlError& error, Response response);
  void note_dependence();
  void end_exchange();

  Gatekeeper& gatekeeper_;
  Site& site_;
  Peer peer_;
  Login login_;
  bool has_received_ = false;
  std::optional<TlsSession> tls_;
  std::string input_;
  size_t read_ = 0;  // of the input
  size_t drained_ = 0;
  std::string output_;
  std::string discarded_;  // the start of an endless answer to HEAD
  Dependence dependence_;

  State state_ = State::Reading;
  bool keeps_alive_ = false;
  bool has_switched_protocols_ = false;
  std::optional<RequestReader> reader_{std::in_place};
  std::unique_ptr<Session> session_;
  std::unique_ptr<Exchange> exchange_;
};

}  // namespace weir::http
