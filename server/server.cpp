#include "server/server.h"

#include <poll.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <list>
#include <unordered_map>
#include <utility>

#include "common/limits.h"
#include "server/base/log.h"
#include "server/base/peer.h"
#include "server/engine_driver.h"
#include "server/http/connection.h"
#include "server/pgwire/connection.h"

// Everything here is a short handler on one queue. A client, or the engine, that has more to do after its
// turn goes to the back of that queue, so that none can starve another.
namespace weir {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using ErrorCode = boost::system::error_code;
using SocketProtocol = asio::generic::stream_protocol;

constexpr auto kKeepAliveInterval = 5s;
constexpr auto kHangUpCheckInterval = 250ms;
constexpr auto kAcceptRetryDelay = 100ms;
// A client's read buffer starts small, and doubles whenever a read fills it.
constexpr size_t kFirstReadBytes = 16 * limits::kKiB;
constexpr size_t kMostReadBytes = 512 * limits::kKiB;

uint32_t unguessable_number() {
  uint32_t number = 0;
  if (getentropy(&number, sizeof number) != 0) throw std::system_error(errno, std::generic_category());
  return number;
}

asio::ip::address address_of(const std::string& host, bool is_guarded) {
  ErrorCode error;
  const asio::ip::address address = asio::ip::make_address(host == "localhost" ? "127.0.0.1" : host, error);
  if (error) {
    throw SqlError(sqlstate::kInvalidParameter, "cannot listen on \"{}\": it is not an IP address", host)
        .with_hint("0.0.0.0 stands for all of this machine's.");
  }
  if (address.is_loopback() || is_guarded) return address;
  throw SqlError(sqlstate::kInvalidParameter,
                 "cannot listen on \"{}\": with no password, Weir listens on loopback addresses only", host)
      .with_hint("Set one in WEIR_PASSWORD.");
}

class Client;

// The part of the server that its clients use. A client is in `clients` from its accept to its close.
struct ServerState {
  Engine& engine;
  EngineDriver driver;
  http::Site site{engine};
  std::unordered_map<int32_t, std::shared_ptr<Client>> clients;
  size_t sessions = 0;
  std::optional<TlsIdentity> tls;
  bool requires_tls = false;
  bool trusts_all = false;
  bool is_guarded = engine.is_guarded();  // as of the last time that a client acted
};

// Moves bytes between a socket and its connection.
class Client final : public pgwire::Host, public std::enable_shared_from_this<Client> {
 public:
  Client(ServerState& server, SocketProtocol::socket socket, int32_t id, bool speaks_http)
      : server_(server),
        id_(id),
        socket_(std::move(socket)),
        timer_(socket_.get_executor()),
        keep_alive_timer_(socket_.get_executor()) {
    const Peer peer(socket_.native_handle());
    if (!server.trusts_all && !server.engine.is_guarded()) system_user_ = peer.system_user();
    if (speaks_http) {
      connection_ = std::make_unique<http::Connection>(*this, server.site, peer, [this] { queue_turn(); });
    } else {
      connection_ = std::make_unique<pgwire::Connection>(*this, pgwire::CancelKey{id, unguessable_number()});
    }
  }

  void start() {
    timer_.expires_after(server_.engine.handshake_timeout());
    timer_.async_wait(handler([this] {
      if (!is_counted_) close();
    }));
    read();
  }

  // Closes the connection, and first sends the reason if the socket takes it without blocking.
  void shut_down(const SqlError& reason) {
    connection_->end(reason);
    std::string last;
    const bool is_durable = server_.engine.is_durable(connection_->take_output(last));
    ErrorCode ignored;
    if (is_durable && (!is_writing_ || is_holding_))
      socket_.write_some(asio::buffer(std::string(unsent_) + last), ignored);
    close();
  }

  const TlsIdentity* tls_identity() const override { return server_.tls ? &*server_.tls : nullptr; }
  bool requires_tls() const override { return server_.requires_tls; }
  std::optional<scram::Verifier> verifier_of(const std::string& user) const override {
    if (server_.trusts_all) return std::nullopt;
    std::optional<scram::Verifier> verifier = server_.engine.verifier_of(user);
    if (!verifier) require_own_user_or_root(system_user_, user);
    return verifier;
  }

  std::unique_ptr<Session> open_session(std::string user) override {
    if (!is_counted_ && server_.sessions >= server_.engine.max_connections()) {
      throw SqlError(sqlstate::kTooManyConnections, "too many connections: the limit, max_connections, is {}",
                     server_.engine.max_connections());
    }
    std::unique_ptr<Session> session = server_.engine.connect(id_, std::move(user), server_.trusts_all);
    session->on_wake([this] { queue_turn(); });
    if (!std::exchange(is_counted_, true)) {
      ++server_.sessions;
      timer_.cancel();
    }
    return session;
  }

  void cancel(pgwire::CancelKey key) override {
    const auto found = server_.clients.find(key.id);
    if (found == server_.clients.end()) return;
    if (auto* other = dynamic_cast<pgwire::Connection*>(found->second->connection_.get())) other->cancel(key);
  }

 private:
  using Handler = std::function<void(ErrorCode)>;

  // Runs an action unless the client has been closed. Whatever goes wrong in it closes this client alone.
  template <class Action>
  void guarded(const Action& action) {
    if (!socket_.is_open()) return;
    try {
      action();
    } catch (const std::exception& error) {
      spdlog::error("closing connection {}: {}", id_, error.what());
      close();
    }
    // Setting the server's first password ends some sessions. Each client gets a turn in which to find that
    // out.
    if (!server_.is_guarded && server_.engine.is_guarded()) {
      server_.is_guarded = true;
      for (const auto& [id, client] : server_.clients) client->queue_turn();
    }
    server_.driver.after_client();
  }

  // Wraps an action for a timer. The handler keeps the client alive, and does nothing if the wait is
  // canceled.
  Handler handler(std::function<void()> action) {
    return [self = shared_from_this(), action = std::move(action)](ErrorCode canceled) {
      if (!canceled) self->guarded(action);
    };
  }

  void queue_turn() {
    if (!socket_.is_open() || std::exchange(is_queued_, true)) return;
    asio::post(socket_.get_executor(), [this, self = shared_from_this()] {
      is_queued_ = false;
      guarded([&] { take_turn(); });
    });
  }

  void take_turn() {
    const Clock::time_point end = Clock::now() + kTurn;
    do {
      need_ = connection_->step();
    } while (need_ == Need::Nothing && Clock::now() < end);

    if (need_ == Need::Nothing) queue_turn();
    write();
    if (need_ == Need::Close) {
      if (!is_writing_) close();
      return;
    }
    ErrorCode ignored;
    if (need_ == Need::Linger && !is_writing_)
      socket_.shutdown(SocketProtocol::socket::shutdown_send, ignored);
    read();
    keep_alive_later();
  }

  void keep_alive_later() {
    if (!connection_->needs_keep_alive() || std::exchange(is_keeping_alive_, true)) return;
    keep_alive_timer_.expires_after(kKeepAliveInterval);
    keep_alive_timer_.async_wait(handler([this] {
      is_keeping_alive_ = false;
      connection_->keep_alive();
      take_turn();
    }));
  }

  // Reading a little ahead of the connection is how a disconnect is noticed while a statement is quiet.
  void read() {
    if (is_reading_) return;
    if (need_ != Need::Input && connection_->unhandled_bytes() >= input_.size()) {
      watch_for_hang_up();
      return;
    }
    is_reading_ = true;
    socket_.async_read_some(asio::buffer(input_),
                            [this, self = shared_from_this()](ErrorCode error, size_t bytes) {
                              is_reading_ = false;
                              guarded([&] {
                                if (error) return close();
                                connection_->receive({input_.data(), bytes});
                                if (bytes == input_.size())
                                  input_.resize(std::min(2 * bytes, kMostReadBytes));
                                take_turn();
                              });
                            });
  }

  // Asio has no way to wait for the end of a socket's input without reading up to it.
  void watch_for_hang_up() {
    if (!is_counted_ || std::exchange(is_watching_, true)) return;
    timer_.expires_after(kHangUpCheckInterval);
    timer_.async_wait(handler([this] {
      is_watching_ = false;
      pollfd hang_up{socket_.native_handle(), POLLRDHUP, 0};
      poll(&hang_up, 1, 0) > 0 ? close() : read();
    }));
  }

  void write() {
    if (is_writing_) return;
    if (unsent_.empty()) {
      const Dependence dependence = connection_->take_output(output_);
      unsent_ = output_;
      if (unsent_.empty()) return;
      if (!server_.engine.is_durable(dependence)) return hold_output(dependence);
    }
    is_writing_ = true;
    socket_.async_write_some(asio::buffer(unsent_),
                             [this, self = shared_from_this()](ErrorCode error, size_t bytes) {
                               is_writing_ = false;
                               guarded([&] {
                                 if (error) return close();
                                 unsent_.remove_prefix(bytes);
                                 write();
                                 if (need_ == Need::Flush || need_ == Need::Linger || need_ == Need::Close)
                                   queue_turn();
                               });
                             });
  }

  // No acknowledgement, and no result, leaves before the log has been synced through its cause.
  void hold_output(Dependence dependence) {
    is_writing_ = is_holding_ = true;
    server_.driver.when_durable(dependence, [this, self = shared_from_this()] {
      is_writing_ = is_holding_ = false;
      guarded([&] { write(); });
    });
  }

  // Removes the client from the server's list, so the caller must hold a reference of its own.
  void close() {
    ErrorCode ignored;
    socket_.close(ignored);
    timer_.cancel();
    keep_alive_timer_.cancel();
    connection_.reset();
    if (std::exchange(is_counted_, false)) --server_.sessions;
    server_.clients.erase(id_);
  }

  ServerState& server_;
  int32_t id_;
  SocketProtocol::socket socket_;
  asio::steady_timer timer_;  // for the handshake, and later for watch_for_hang_up
  asio::steady_timer keep_alive_timer_;
  std::optional<uid_t> system_user_;  // the peer's; looked up only while no password is set
  std::unique_ptr<ProtocolHandler> connection_;
  Need need_ = Need::Input;
  bool is_counted_ = false;  // towards max_connections
  bool is_queued_ = false;
  bool is_reading_ = false;
  bool is_writing_ = false;
  bool is_holding_ = false;
  bool is_watching_ = false;
  bool is_keeping_alive_ = false;
  std::string output_;
  std::string_view unsent_;  // the end of output_
  std::vector<char> input_ = std::vector<char>(kFirstReadBytes);
};

}  // namespace

class Server::Loop {
 public:
  explicit Loop(const EngineOptions& options) : engine_(with_wake(options)) {}
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() {
    // Handlers that have yet to run hold clients, and every session must go before the engine.
    shut_down_clients();
    engine_.stop_workers();
  }

  void offer_tls(TlsIdentity identity, bool is_required) {
    state_.tls = std::move(identity);
    state_.requires_tls = is_required;
  }

  void add_http_name(std::string name) { state_.site.names.push_back(std::move(name)); }

  void trust_tls_proxy() {
    // With no password, all the proxy's clients would pass for the system user who runs it.
    if (!engine_.is_guarded()) {
      throw SqlError(sqlstate::kInvalidParameter, "a server behind a proxy needs a password")
          .with_hint("Set one in WEIR_PASSWORD.");
    }
    state_.site.is_behind_tls_proxy = true;
  }

  std::string listen(const std::string& given, uint16_t given_port, bool speaks_http) {
    const asio::ip::tcp::endpoint endpoint(address_of(given, engine_.is_guarded()), given_port);
    if (!endpoint.address().is_loopback() && !state_.tls && !speaks_http)
      spdlog::warn("with no --tls-cert, rows cross the network unencrypted");
    asio::ip::tcp::acceptor acceptor(io_, endpoint);
    // Accepted sockets inherit the acceptor's options.
    acceptor.set_option(asio::ip::tcp::no_delay(true));
    acceptor.set_option(asio::socket_base::keep_alive(true));
    const uint16_t port = acceptor.local_endpoint().port();
    listeners_.push_back({std::move(acceptor), asio::steady_timer(io_), speaks_http});
    const std::string host = endpoint.address().to_string();
    return endpoint.address().is_v6() ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
  }

  void listen(const asio::local::stream_protocol::endpoint& endpoint) {
    listeners_.push_back({asio::local::stream_protocol::acceptor(io_, endpoint), asio::steady_timer(io_)});
    state_.trusts_all = true;
  }

  void stop_on_signal(int signal) { signals_.add(signal); }

  std::optional<int> run() {
    signals_.async_wait([this](ErrorCode, int signal) {
      stopped_by_ = signal;
      stop();
    });
    for (Listener& listener : listeners_) accept(listener);
    state_.driver.schedule();
    is_serving_ = true;
    io_.run();
    is_serving_ = false;
    for (Listener& listener : listeners_) listener.acceptor.close();
    if (const std::optional<SqlError> failure = engine_.storage_failure()) {
      throw SqlError(*failure).with_hint(
          "Nothing more can be acknowledged. See to the disk, and start Weir again: no acknowledged row is "
          "lost.");
    }
    engine_.sync_log();
    shut_down_clients();
    engine_.take_last_checkpoint();
    if (const std::optional<SqlError> loss = engine_.undelivered_rows()) {
      if (state_.driver.stops_after_sinks()) throw SqlError(*loss);
      spdlog::warn("{}", loss->message);
    }
    return stopped_by_;
  }

  void stop() { io_.stop(); }
  void stop_when_sinks_finish() {
    asio::post(io_, [this] { state_.driver.stop_after_sinks(); });
  }

 private:
  struct Listener {
    asio::basic_socket_acceptor<SocketProtocol> acceptor;
    asio::steady_timer retry_timer;
    bool speaks_http = false;
  };

  EngineOptions with_wake(EngineOptions options) {
    options.wake = [this] { asio::post(io_, [this] { state_.driver.schedule(); }); };
    options.stand_in = [this](const std::function<bool()>& is_over) {
      while (is_serving_ && !is_over() && io_.run_one() > 0) continue;
    };
    options.report = log_warning;
    return options;
  }

  void shut_down_clients() {
    const SqlError reason(sqlstate::kAdminShutdown, "terminating connection: the server is shutting down");
    while (!state_.clients.empty()) std::shared_ptr(state_.clients.begin()->second)->shut_down(reason);
  }

  void accept(Listener& listener) {
    listener.acceptor.async_accept([this, &listener](ErrorCode error, SocketProtocol::socket socket) {
      if (error) return accept_later(listener, error.message());
      try {
        add_client(std::move(socket), listener.speaks_http);
      } catch (const std::exception& failure) {
        return accept_later(listener, failure.what());
      }
      is_refusing_ = false;
      accept(listener);
    });
  }

  // Out of file descriptors or memory, trying again at once would only spin.
  void accept_later(Listener& listener, std::string_view reason) {
    if (!std::exchange(is_refusing_, true)) spdlog::warn("cannot accept connections for now: {}", reason);
    listener.retry_timer.expires_after(kAcceptRetryDelay);
    listener.retry_timer.async_wait([this, &listener](ErrorCode) { accept(listener); });
  }

  void add_client(SocketProtocol::socket socket, bool speaks_http) {
    do {
      last_id_ = last_id_ % INT32_MAX + 1;
    } while (state_.clients.contains(last_id_));
    socket.non_blocking(true);
    const auto client = std::make_shared<Client>(state_, std::move(socket), last_id_, speaks_http);
    state_.clients.emplace(last_id_, client);
    client->start();
  }

  asio::io_context io_{2};  // the engine's stand-in may run it too
  std::atomic<bool> is_serving_ = false;
  Engine engine_;
  std::list<Listener> listeners_;
  asio::signal_set signals_{io_};
  ServerState state_{engine_, EngineDriver(engine_, io_)};
  std::optional<int> stopped_by_;
  int32_t last_id_ = 0;
  bool is_refusing_ = false;
};

Server::Server(const EngineOptions& options) : loop_(std::make_unique<Loop>(options)) {}

Server::~Server() = default;

void Server::offer_tls(TlsIdentity identity, bool is_required) {
  loop_->offer_tls(std::move(identity), is_required);
}

void Server::add_http_name(std::string name) { loop_->add_http_name(std::move(name)); }

void Server::trust_tls_proxy() { loop_->trust_tls_proxy(); }

std::string Server::listen(const std::string& host, uint16_t port, Protocol protocol) {
  try {
    return loop_->listen(host, port, protocol == Protocol::Http);
  } catch (const boost::system::system_error& error) {
    throw SqlError(sqlstate::kIoError, "cannot listen on {}:{}: {}", host, port, error.code().message())
        .with_hint(fmt::format("Choose another port with {}; 0 picks a free one.",
                               protocol == Protocol::Http ? "--http-port" : "--port"));
  }
}

void Server::listen(const std::filesystem::path& unix_socket) {
  try {
    loop_->listen(asio::local::stream_protocol::endpoint(unix_socket.string()));
  } catch (const boost::system::system_error& error) {
    throw SqlError(sqlstate::kIoError, "cannot listen on {}: {}", unix_socket.string(),
                   error.code().message());
  }
}

void Server::stop_on_signal(int signal) { loop_->stop_on_signal(signal); }

std::optional<int> Server::run() { return loop_->run(); }

void Server::stop() { loop_->stop(); }

void Server::stop_when_sinks_finish() { loop_->stop_when_sinks_finish(); }

}  // namespace weir
