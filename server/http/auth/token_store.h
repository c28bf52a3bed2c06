#pragma once

#include <chrono>
#include <string>
#include <unordered_map>

#include "engine/engine.h"

namespace weir::http {

// The tokens that POST /v1/session has given out. They are held in memory only, so a restart ends them all.
//
// A client sends its token in a header. A cookie would also go to every other port of the same host, and with
// requests that other sites' pages cause.
class TokenStore {
 public:
  struct SignedIn {
    std::string user;
    Role role;
  };

  explicit TokenStore(const Engine& engine);

  // Issues a token to a user who has been authenticated.
  std::string begin(const std::string& user);
  // Throws 28P01 if the sign-in has ended, also by a change to its role's password or right to log in.
  SignedIn find(const std::string& token);
  void end(const std::string& token) { by_token_.erase(token); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    std::string user;
    Role role;  // as it was when the user signed in
    Clock::time_point last_used;
  };

  void make_room_for(const std::string& user);

  const Engine& engine_;
  std::string prefix_;  // starts each token, so that one from before a restart can be recognised
  std::unordered_map<std::string, Entry> by_token_;
};

// The members "user", "is_superuser" and "has_password" of a JSON object.
std::string members_of(const TokenStore::SignedIn& signed_in);

}  // namespace weir::http
