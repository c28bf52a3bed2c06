#pragma once

#include "engine/access/scram.h"
#include "server/pgwire/message.h"
#include "server/pgwire/message_writer.h"

namespace weir::pgwire {

// The server's side of a SCRAM-SHA-256 exchange, with channel binding if there is a certificate to bind to.
class Authentication {
 public:
  // Asks the client to begin.
  Authentication(std::string user, scram::Verifier verifier, std::string certificate_hash,
                 MessageWriter& writer);

  // Handles the client's next message, and returns true once the password is proved. Throws 28P01 if the
  // password is wrong.
  bool take(const Message& message, MessageWriter& writer);

 private:
  void take_first(FieldReader fields, MessageWriter& writer);
  void take_final(std::string_view text, MessageWriter& writer);

  std::string user_;
  scram::Verifier verifier_;
  std::string certificate_hash_;
  std::string exchange_;      // the messages so far, as both sides sign them
  std::string final_prefix_;  // what the client's last message must start with
};

}  // namespace weir::pgwire
