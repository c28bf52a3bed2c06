// GET /v1/socket: a WebSocket on which a client runs several statements and subscriptions at once.

#include <map>

#include "common/limits.h"
#include "common/strings.h"
#include "server/http/auth/token_store.h"
#include "server/http/routes/socket_run.h"

namespace weir::http {
namespace {

constexpr size_t kMostRuns = 64;
// The hello comes before authentication, so its limit is far below that of other messages.
constexpr size_t kMostHelloBytes = 32 * limits::kKiB;

SqlError bad_message(std::string_view why) {
  return {sqlstate::kProtocolViolation, "invalid message on the socket: {}", why};
}

class SocketHandler final : public RequestHandler {
 public:
  SocketHandler(ConnectionHost& host, const Engine& engine, TokenStore& tokens, Exchange& exchange,
                std::string headers)
      : host_(host),
        engine_(engine),
        tokens_(tokens),
        exchange_(exchange),
        socket_(exchange.switch_protocols(std::move(headers))) {}

  Need step() override {
    if (socket_.is_closed()) return Need::Close;
    // `find` throws once the sign-in has ended, so that nothing more is run or sent.
    if (token_) tokens_.find(*token_);
    if (const std::optional<std::string> message = socket_.take_message()) {
      check_size(message->size());
      handle(*message);
      return Need::Nothing;
    }
    check_size(socket_.partial_bytes());
    if (const std::string bytes = exchange_.take_body(); !bytes.empty()) {
      socket_.receive(bytes);
      return Need::Nothing;
    }
    return advance_a_run() ? Need::Nothing : Need::Engine;
  }

  Dependence dependence() const override { return dependence_; }

  void report(const SqlError& error) override {
    socket_.send(fmt::format(R"({{"type": "error", "error": {}}})", error_json(error)));
    socket_.close(error.code == sqlstate::kAdminShutdown ? WebSocket::CloseCode::GoingAway
                                                         : WebSocket::CloseCode::PolicyViolation);
  }

  // A page's script cannot see the protocol's own pings.
  void keep_alive() override { socket_.send(R"({"type": "alive"})"); }

 private:
  void check_size(size_t bytes) const {
    const size_t limit = token_ ? limits::kMessageBytes : kMostHelloBytes;
    if (bytes > limit)
      throw SqlError(sqlstate::kLimitExceeded, "a message is over the limit of {} bytes", limit);
  }

  void handle(std::string_view text) {
    std::string message = parse_request(text);
    const std::string type = text_member(message, "type").value_or("");
    if ((type == "hello") == token_.has_value())
      throw bad_message(R"(the first, and only that, must be "hello")");
    if (type == "hello") return greet(text_member(message, "token").value_or(""));
    if (type == "ping") return socket_.send(R"({"type": "pong"})");
    const bool starts_run = type == "run" || type == "post";
    if (!starts_run && type != "credit" && type != "cancel")
      throw bad_message(fmt::format(R"(there is no type "{}")", printable(type, 100)));
    const std::optional<uint64_t> id = count_member(message, "id");
    if (!id) throw bad_message(R"(it has no "id")");
    if (starts_run) return start_run(*id, std::move(message));
    // The run may have ended while this message was on its way.
    const auto found = runs_.find(*id);
    if (found == runs_.end()) return;
    type == "cancel" ? found->second.cancel()
                     : found->second.add_credit(count_member(message, "credit").value_or(1));
  }

  void greet(std::string token) {
    const TokenStore::SignedIn signed_in = tokens_.find(token);
    host_.open_session(signed_in.user);  // only to count towards max_connections
    token_ = std::move(token);
    socket_.send(fmt::format(R"({{"type": "ready", {}}})", members_of(signed_in)));
  }

  void start_run(uint64_t id, std::string message) {
    if (runs_.contains(id)) throw bad_message(fmt::format("run {} has not ended yet", id));
    if (runs_.size() >= kMostRuns) {
      const SqlError error(sqlstate::kTooManyConnections, "a socket has at most {} runs at once", kMostRuns);
      return socket_.send(
          fmt::format(R"({{"id": {}, "type": "error", "error": {}}})", id, error_json(error)));
    }
    std::unique_ptr<Session> session = host_.open_session(tokens_.find(*token_).user);
    session->set_initial("application_name", "http");
    runs_.try_emplace(id, id, engine_, std::move(session), std::move(message), socket_);
  }

  // The runs take turns. Returns false only once each has said that it waits, so that no wake-up is lost.
  bool advance_a_run() {
    for (size_t left = runs_.size(); left > 0; --left) {
      auto run = runs_.upper_bound(last_run_);
      if (run == runs_.end()) run = runs_.begin();
      last_run_ = run->first;
      const SocketRun::Progress progress = run->second.step();
      dependence_.position = std::max(dependence_.position, run->second.dependence().position);
      if (progress == SocketRun::Progress::Over) runs_.erase(run);
      if (progress != SocketRun::Progress::Waits) return true;
    }
    return false;
  }

  ConnectionHost& host_;
  const Engine& engine_;
  TokenStore& tokens_;
  Exchange& exchange_;
  WebSocket socket_;
  std::optional<std::string> token_;  // once the client has said hello
  std::map<uint64_t, SocketRun> runs_;
  uint64_t last_run_ = 0;
  Dependence dependence_;
};

}  // namespace

std::unique_ptr<RequestHandler> socket_handler(ConnectionHost& host, const Engine& engine, TokenStore& tokens,
                                               Exchange& exchange, const Request& request) {
  return std::make_unique<SocketHandler>(host, engine, tokens, exchange,
                                         WebSocket::accepting_headers(request));
}

}  // namespace weir::http
