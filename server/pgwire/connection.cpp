#include "server/pgwire/connection.h"

namespace weir::pgwire {

Need Connection::step() {
  if (has_ended_) return Need::Close;
  if (outbox_.is_full()) return Need::Room;
  try {
    const Need need = conversation_ ? conversation_->step() : open();
    if (need != Need::Close) return need;
    conversation_.reset();
    has_ended_ = true;
  } catch (...) {
    end(current_error());
  }
  return Need::Close;
}

void Connection::cancel(CancelKey key) {
  if (conversation_ && key == key_) conversation_->cancel();
}

void Connection::end(const SqlError& reason) {
  conversation_.reset();
  has_ended_ = true;
  outbox_.report(Severity::Fatal, reason, "");
}

Need Connection::open() {
  const std::optional<Message> packet = inbox_.take_startup_packet();
  if (!packet) return Need::Input;
  const Opening opening = parse_opening(packet->body);
  if (const auto* key = std::get_if<CancelKey>(&opening)) {
    host_.cancel(*key);
    return Need::Close;
  }
  if (const auto* request = std::get_if<StartupRequest>(&opening)) {
    start_session(*request);
  } else {
    outbox_.refuse_encryption();
  }
  return Need::Nothing;
}

void Connection::start_session(const StartupRequest& request) {
  if (request.wants_newer_protocol || !request.protocol_options.empty()) {
    outbox_.negotiate_version(request.protocol_options);
  }
  std::unique_ptr<Session> session = host_.open_session(request.user);
  for (const auto& [name, value] : request.settings) session->set_initial(name, value);
  outbox_.accept(key_);
  conversation_.emplace(std::move(session), inbox_, outbox_);
}

}  // namespace weir::pgwire
