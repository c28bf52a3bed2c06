#pragma once

#include "engine/access/scram.h"
#include "server/pgwire/message.h"
#include "server/pgwire/outbox.h"

namespace weir::pgwire {

// The server's side of a SCRAM-SHA-256 exchange, with channel binding if there is a certificate to bind to.
class Authentication {
 public:
  // Asks the client to begin.
  Authentication(std::string user, scram::Verifier verifier, std::string certificate_hash, Outbox& outbox);

  // Returns whether the client has proved that it knows the password. Throws 28P01 if it does not.
  bool take(const Message& message, Outbox& outbox);

 private:
  void take_first(FieldReader fields, Outbox& outbox);
  void take_final(std::string_view text, Outbox& outbox);

  std::string user_;
  scram::Verifier verifier_;
  std::string certificate_hash_;
  std::string exchange_;      // the messages so far, as both sides sign them
  std::string final_prefix_;  // what the client's last message must start with
};

}  // namespace weir::pgwire
