#include "server/pgwire/connection.h"

#include <utility>

#include "server/base/log.h"

namespace weir::pgwire {
namespace {

constexpr const char* kApplicationProtocol = "postgresql";

}  // namespace

void Connection::receive(std::string_view bytes) {
  if (!std::exchange(has_received_, true) && TlsSession::begins(bytes) && host_.tls_identity()) {
    is_direct_tls_ = true;
    tls_.emplace(*host_.tls_identity(), kApplicationProtocol);
  }
  if (!tls_) return reader_.append(bytes);
  try {
    if (!has_ended_) reader_.append(tls_->decrypt(bytes));
  } catch (const SqlError& error) {
    end(error);
  }
}

Dependence Connection::take_output(std::string& buffer) {
  writer_.take(buffer);
  if (tls_) tls_->encrypt(std::exchange(buffer, std::exchange(before_tls_, {})), buffer);
  if (tls_ && has_ended_) tls_->close(buffer);
  return queries_ ? queries_->dependence() : last_dependence_;
}

Need Connection::step() {
  if (has_ended_) return Need::Close;
  try {
    const Need need = advance();
    if (need != Need::Close && !(need == Need::Input && tls_ && tls_->has_peer_closed())) return need;
    end_session();
  } catch (...) {
    end(current_error());
  }
  return Need::Close;
}

Need Connection::advance() {
  if (const std::optional<SqlError> reason = queries_ ? queries_->termination() : std::nullopt)
    throw SqlError(*reason);
  if (writer_.is_full()) return Need::Flush;
  return queries_ ? queries_->step() : authentication_ ? authenticate() : open();
}

void Connection::cancel(CancelKey key) {
  if (queries_ && key == key_) queries_->cancel();
}

void Connection::end(const SqlError& reason) {
  if (reason.code == sqlstate::kInvalidPassword) log_warning(reason.message);
  end_session();
  writer_.report(Severity::Fatal, reason, "");
}

void Connection::end_session() {
  if (queries_) last_dependence_ = queries_->dependence();
  queries_.reset();
  has_ended_ = true;
}

Need Connection::open() {
  const std::optional<Message> packet = reader_.take_startup_packet();
  if (!packet) return Need::Input;
  // Without ALPN, a client of another protocol could be misled into talking to this port.
  if (is_direct_tls_ && !tls_->has_agreed_on_protocol()) {
    throw SqlError(sqlstate::kProtocolViolation,
                   "a connection that begins with TLS must ask for \"{}\" by ALPN", kApplicationProtocol);
  }
  FirstPacket first = parse_first_packet(packet->body);
  if (const auto* key = std::get_if<CancelKey>(&first)) {
    host_.cancel(*key);
    return Need::Close;
  }
  if (auto* request = std::get_if<StartupRequest>(&first)) {
    admit(std::move(*request));
  } else {
    start_tls(std::get<EncryptionRequest>(first));
  }
  return Need::Nothing;
}

void Connection::start_tls(const EncryptionRequest& request) {
  const bool agrees = request.is_for_tls && host_.tls_identity() && !tls_;
  // Bytes that follow the request could have been injected, and would later pass for encrypted ones.
  if (agrees && reader_.size() > 0)
    throw SqlError(sqlstate::kProtocolViolation, "received unencrypted data after the request for TLS");
  writer_.answer_encryption_request(agrees);
  if (!agrees) return;
  writer_.take(before_tls_);
  tls_.emplace(*host_.tls_identity(), kApplicationProtocol);
}

void Connection::admit(StartupRequest request) {
  if (host_.requires_tls() && !tls_) {
    throw SqlError(sqlstate::kInvalidAuthorization, "this server takes only connections with TLS")
        .with_hint("Connect with sslmode=require.");
  }
  request_ = std::move(request);
  if (request_.wants_newer_protocol || !request_.protocol_options.empty())
    writer_.negotiate_version(request_.protocol_options);
  std::optional<scram::Verifier> verifier = host_.verifier_of(request_.user);
  if (!verifier) return start_session();
  authentication_.emplace(request_.user, std::move(*verifier),
                          tls_ ? host_.tls_identity()->certificate_hash() : "", writer_);
}

Need Connection::authenticate() {
  const std::optional<Message> message = reader_.take_authentication_message();
  if (!message) return Need::Input;
  if (authentication_->take(*message, writer_)) start_session();
  return Need::Nothing;
}

void Connection::start_session() {
  authentication_.reset();
  std::unique_ptr<Session> session = host_.open_session(request_.user);
  for (const auto& [name, value] : request_.settings) session->set_initial(name, value);
  writer_.accept(key_);
  queries_.emplace(std::move(session), reader_, writer_);
}

}  // namespace weir::pgwire
