#pragma once

#include <vector>

#include "engine/access/password_hasher.h"
#include "server/dialogue.h"
#include "server/http/request.h"
#include "server/http/sign_ins.h"

namespace weir::http {

// What a server's HTTP connections share.
struct Site {
  Engine& engine;
  std::vector<std::string> names;  // by which it is known, besides its addresses and "localhost"
  bool is_behind_tls_proxy = false;
  SignIns sign_ins{engine};
};

// Keeps other sites' pages from using a browser to reach this server, also by pointing their own name at it.
// Throws 42501.
void check_origin(const Request& request, const Site& site, std::string_view dialled_address);

// What an Authorization header of that scheme has. None if the request has no such header.
std::optional<std::string> bearer_token(const Request& request);

// Finds out who sends the requests of one connection. While it waits for a password to be hashed it gives no
// answer, and must be asked the same again after `wake`. It throws 28P01 for credentials that do not fit.
class Login {
 public:
  Login(const Gatekeeper& gatekeeper, Site& site, std::function<void()> wake)
      : gatekeeper_(gatekeeper), site_(site), waker_(make_waker(std::move(wake))) {}

  // By its Authorization header, which is Basic or Bearer.
  std::optional<std::string> user_of(const Request& request);
  bool admits(const std::string& user, const std::optional<std::string>& password);

 private:
  const Gatekeeper& gatekeeper_;
  Site& site_;
  Waker waker_;
  // The last password that was given. Its result serves later requests too, since hashing is slow by design.
  std::string password_;
  std::shared_ptr<const PasswordHasher::Hashing> hashing_;
  std::string hashed_user_;
};

}  // namespace weir::http
