#pragma once

#include <vector>

#include "engine/access/password_hasher.h"
#include "server/base/protocol_handler.h"
#include "server/http/auth/token_store.h"
#include "server/http/protocol/request.h"

namespace weir::http {

// What a server's HTTP connections share.
struct Site {
  Engine& engine;
  std::vector<std::string> names;  // the server's host names, besides its addresses and "localhost"
  bool is_behind_tls_proxy = false;
  TokenStore tokens{engine};
};

// Throws 42501 unless the request's Host and Origin are this server's. That keeps other sites' pages from
// reaching it through a browser, also by DNS rebinding.
void check_origin(const Request& request, const Site& site, std::string_view dialled_address);

// The token of an `Authorization: Bearer` header, if the request has one.
std::optional<std::string> bearer_token(const Request& request);

// Finds out who sends the requests of one connection. While a password is being hashed, `user_of` returns
// none and `admits` false; call again with the same arguments after `wake`. Both throw 28P01 for wrong
// credentials.
class Authenticator {
 public:
  Authenticator(const ConnectionHost& host, Site& site, std::function<void()> wake)
      : host_(host), site_(site), waker_(make_waker(std::move(wake))) {}

  // Reads the request's Authorization header, which is Basic or Bearer.
  std::optional<std::string> user_of(const Request& request);
  bool admits(const std::string& user, const std::optional<std::string>& password);

 private:
  const ConnectionHost& host_;
  Site& site_;
  Waker waker_;
  // The last password given, and its check. The result is reused for later requests, since hashing is slow by
  // design.
  std::string password_;
  std::shared_ptr<const PasswordHasher::Hashing> hashing_;
  std::string hashed_user_;
};

}  // namespace weir::http
