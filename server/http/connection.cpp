#include "server/http/connection.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"
#include "common/strings.h"
#include "server/base/log.h"
#include "server/http/embedded_files.h"

namespace weir::http {
namespace {

constexpr size_t kFullBytes = 128 * limits::kKiB;
constexpr size_t kMostDrainedBytes = 4 * limits::kMessageBytes;
constexpr const char* kPagePolicy =
    "Content-Security-Policy: default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'\r\n";
constexpr std::string_view kSignInPath = "/v1/session";

// Throws a 405 unless the request's method is in `allowed`, which is spelt as in an Allow header.
void require_method(const Request& request, std::string_view allowed) {
  if (fmt::format(", {},", allowed).find(fmt::format(" {},", request.method)) != std::string::npos) return;
  throw HttpError{405, SqlError(sqlstate::kNotSupported, "{} takes {}", request.path, allowed),
                  fmt::format("Allow: {}\r\n", allowed)};
}

// A browser answers a Basic challenge with a prompt of its own, which a page that signs in does not want.
const char* challenge_for(const Request& request) {
  if (request.path == kSignInPath || bearer_token(request))
    return "WWW-Authenticate: Bearer realm=\"Weir\"\r\n";
  return "WWW-Authenticate: Basic realm=\"Weir\", charset=\"UTF-8\"\r\n";
}

// What follows the prefix, if anything does.
std::string_view name_after(std::string_view prefix, std::string_view path) {
  return path.starts_with(prefix) ? path.substr(prefix.size()) : "";
}

}  // namespace

void Connection::receive(std::string_view bytes) {
  if (!std::exchange(has_received_, true) && TlsSession::begins(bytes) && host_.tls_identity())
    tls_.emplace(*host_.tls_identity());
  if (state_ == State::Closed) return;
  input_.erase(0, std::exchange(read_, 0));
  try {
    tls_ ? input_.append(tls_->decrypt(bytes)) : input_.append(bytes);
  } catch (const SqlError&) {
    end_handler();
    state_ = State::Closed;
  }
}

Dependence Connection::take_output(std::string& buffer) {
  buffer.clear();
  if (buffer.capacity() > 4 * kFullBytes) buffer.shrink_to_fit();
  tls_ ? tls_->encrypt(std::exchange(output_, {}), buffer) : buffer.swap(output_);
  if (tls_ && (state_ == State::Draining || state_ == State::Closed)) tls_->close(buffer);
  note_dependence();
  return dependence_;
}

Need Connection::step() {
  if (state_ == State::Closed) return Need::Close;
  try {
    if (const std::optional<SqlError> reason =
            session_ && state_ != State::Answered ? session_->termination() : std::nullopt)
      throw SqlError(*reason);
    const Need need = output_.size() >= kFullBytes ? Need::Flush : advance();
    const bool waits_for_client = need == Need::Input || (need == Need::Engine && state_ == State::Endless);
    if (need != Need::Close && !(waits_for_client && tls_ && tls_->has_peer_closed())) return need;
    end_handler();
    state_ = State::Closed;
    return Need::Close;
  } catch (const HttpError& http_error) {
    Response response = error_response(http_error.error);
    response.status = http_error.status;
    response.headers = http_error.headers;
    fail(http_error.error, response);
  } catch (...) {
    const SqlError error = current_error();
    if (error.code == sqlstate::kInternalError) log_warning(error.message);
    fail(error, error_response(error, handler_ ? handler_->sql() : ""));
  }
  return Need::Nothing;
}

void Connection::end(const SqlError& reason) {
  keeps_alive_ = false;
  if (state_ == State::Routing || state_ == State::Working || state_ == State::Endless)
    fail(reason, error_response(reason));
  end_handler();
  state_ = State::Closed;
}

void Connection::keep_alive() {
  if (state_ == State::Endless && output_.empty()) handler_->keep_alive();
}

Need Connection::advance() {
  switch (state_) {
    case State::Reading:
      if (!reader_->request()) return read_more() ? Need::Nothing : Need::Input;
      keeps_alive_ = reader_->request()->keeps_alive;
      state_ = State::Routing;
      return Need::Nothing;
    case State::Routing: return route(*reader_->request()) ? Need::Nothing : Need::Engine;
    case State::Working:
    case State::Endless: {
      const Need need = handler_->step();
      return state_ == State::Answered ? Need::Nothing : need;
    }
    case State::Answered:
      end_handler();
      state_ = keeps_alive_ ? State::Reading : State::Draining;
      keeps_alive_ = false;
      reader_.emplace();
      return Need::Nothing;
    case State::Draining:
      drained_ += input_.size() - std::exchange(read_, input_.size());
      return drained_ > kMostDrainedBytes ? Need::Close : Need::Linger;
    case State::Closed: break;
  }
  return Need::Close;
}

bool Connection::read_more() {
  const size_t taken = reader_->read(std::string_view(input_).substr(read_));
  read_ += taken;
  return taken > 0;
}

std::string Connection::take_body() {
  if (has_switched_protocols_) return input_.substr(std::exchange(read_, input_.size()));
  // Buffered body bytes go first, so that the client is read no faster than it is served.
  if (std::string bytes = reader_->take_body(); !bytes.empty()) return bytes;
  while (read_more()) continue;
  return reader_->take_body();
}

bool Connection::route(const Request& request) {
  check_origin(request, site_, peer_.dialled_address());
  if (request.path == "/healthz") {
    require_method(request, "GET, HEAD");
    respond({.type = "text/plain", .body = "ok\n"});
    return true;
  }
  if (host_.requires_tls() && !tls_)
    throw SqlError(sqlstate::kInvalidAuthorization, "this server takes only connections with TLS")
        .with_hint("Use https://.");
  if (const auto file = std::ranges::find(embedded_files(), request.path, &EmbeddedFile::path);
      file != embedded_files().end()) {
    require_method(request, "GET, HEAD");
    respond({.type = file->type, .body = std::string(file->content), .headers = kPagePolicy});
    return true;
  }

  check_is_private();
  if (request.path == kSignInPath) {
    require_method(request, "GET, HEAD, POST, DELETE");
    request.method == "POST" ? start_handler(sign_in_handler(host_, authenticator_, site_.tokens, *this))
                             : respond(sign_in_response(site_.tokens, request));
  } else if (request.path == "/v1/socket") {
    require_method(request, "GET");
    handler_ = socket_handler(host_, site_.engine, site_.tokens, *this, request);
  } else if (std::optional<std::string> user = authenticator_.user_of(request)) {
    route_with_session(request, std::move(*user));
  } else {
    return false;
  }
  return true;
}

void Connection::route_with_session(const Request& request, std::string user) {
  const auto open = [&](std::string_view methods) -> Session& {
    require_method(request, methods);
    session_ = host_.open_session(std::move(user));
    session_->set_initial("application_name", "http");
    return *session_;
  };
  if (request.path == "/v1/query") {
    start_handler(query_handler(open("POST"), *this));
  } else if (const std::string_view stream = name_after("/v1/streams/", request.path); !stream.empty()) {
    start_handler(ingest_handler(open("POST"), *this, request, quote_object(site_.engine, stream)));
  } else if (const std::string_view name = name_after("/v1/subscribe/", request.path); !name.empty()) {
    start_handler(subscribe_handler(open("GET, HEAD"), *this, request, quote_object(site_.engine, name)));
  } else if (request.path == "/metrics") {
    start_handler(metrics_handler(open("GET, HEAD"), *this));
  } else {
    throw HttpError{404, SqlError(sqlstate::kUndefinedObject, "there is no route {}", request.path)
                             .with_hint("/v1/openapi.json lists them.")};
  }
}

// Refuses plain HTTP from another machine. This comes before any challenge, so that no client is asked to
// send its password in clear.
void Connection::check_is_private() const {
  if (tls_ || peer_.is_on_this_machine() || site_.is_behind_tls_proxy) return;
  throw SqlError(sqlstate::kInvalidAuthorization,
                 "HTTP from another machine needs TLS, or its password would cross the network in clear")
      .with_hint(host_.tls_identity() ? "Use https://."
                                      : "Start the server with --tls-cert and --tls-key, or with "
                                        "--behind-tls-proxy if a proxy does the TLS.");
}

void Connection::start_handler(std::unique_ptr<RequestHandler> handler) {
  handler_ = std::move(handler);
  state_ = State::Working;
  const Request& request = *reader_->request();
  if (request.lists("expect", "100-continue") && !request.is_http_1_0)
    output_ += "HTTP/1.1 100 Continue\r\n\r\n";
}

void Connection::respond(const Response& response) {
  keeps_alive_ = keeps_alive_ && reader_->is_done();
  output_ += head_of(response, keeps_alive_);
  if (!reader_->is_head_request()) output_ += response.body;
  state_ = State::Answered;
}

std::string& Connection::start_endless_response(std::string_view type) {
  keeps_alive_ = false;
  output_ += head_of({.type = type, .headers = "X-Accel-Buffering: no\r\n"}, false, true);
  state_ = reader_->is_head_request() ? State::Answered : State::Endless;
  return state_ == State::Endless ? output_ : discarded_;
}

std::string& Connection::switch_protocols(std::string headers) {
  has_switched_protocols_ = true;
  state_ = State::Endless;
  return output_ += head_of({.status = 101, .headers = std::move(headers)}, false);
}

void Connection::fail(const SqlError& error, Response response) {
  if (state_ == State::Endless && handler_) handler_->report(error);
  note_dependence();
  handler_.reset();
  if (session_) session_->fail();
  if (state_ == State::Endless) {
    end_handler();
    state_ = State::Draining;
    return;
  }
  // After a fault in the framing nobody can tell where the next request starts.
  if (error.code == sqlstate::kProtocolViolation) keeps_alive_ = false;
  if (response.status == 401) response.headers = challenge_for(*reader_->request());
  respond(response);
}

void Connection::note_dependence() {
  if (session_) dependence_.position = std::max(dependence_.position, session_->dependence().position);
  if (handler_) dependence_.position = std::max(dependence_.position, handler_->dependence().position);
}

void Connection::end_handler() {
  note_dependence();
  handler_.reset();
  session_.reset();
}

}  // namespace weir::http
