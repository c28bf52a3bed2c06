#include "server/http/auth/access.h"

#include <algorithm>

#include "common/encoding/base64.h"
#include "common/strings.h"
#include "server/base/log.h"

namespace weir::http {
namespace {

std::string_view without_port(std::string_view host) {
  if (host.starts_with('[')) return host.substr(1, host.find(']') - 1);
  return host.substr(0, host.find(':'));
}

// What follows the scheme's name in the Authorization header.
std::optional<std::string> authorization(const Request& request, std::string_view scheme) {
  const std::string_view given = request.header("authorization");
  const size_t space = std::min(given.find(' '), given.size());
  if (!equals_ignoring_case(given.substr(0, space), scheme)) return std::nullopt;
  return std::string(trim_space(given.substr(space)));
}

}  // namespace

void check_origin(const Request& request, const Site& site, std::string_view dialled_address) {
  const std::string host = ascii_lower(request.host);
  const std::string_view name = without_port(host);
  const auto is_it = [&](std::string_view known) { return equals_ignoring_case(known, name); };
  // Only HTTP/1.0 may name no host, and no browser speaks that.
  if (!host.empty() && !is_it("localhost") && !is_it("127.0.0.1") && !is_it("::1") &&
      !is_it(dialled_address) && std::ranges::none_of(site.names, is_it)) {
    throw SqlError(sqlstate::kInsufficientPrivilege, "this server is not known as \"{}\"",
                   printable(name, 100))
        .with_hint("Start it with --http-name for each name that it has.");
  }
  const std::string origin = ascii_lower(request.header("origin"));
  if (!request.headers.contains("origin") || origin == "http://" + host || origin == "https://" + host)
    return;
  throw SqlError(sqlstate::kInsufficientPrivilege, "a page of \"{}\" may not use this server",
                 printable(origin, 100));
}

std::optional<std::string> bearer_token(const Request& request) { return authorization(request, "bearer"); }

std::optional<std::string> Authenticator::user_of(const Request& request) {
  if (const std::optional<std::string> token = bearer_token(request)) return site_.tokens.find(*token).user;
  std::string user(kFirstRole);
  std::optional<std::string> password;
  if (!request.header("authorization").empty()) {
    const std::string credentials = from_base64(authorization(request, "basic").value_or("")).value_or("");
    const size_t colon = credentials.find(':');
    if (colon == std::string::npos || !is_valid_utf8(credentials) ||
        credentials.find('\0') != std::string::npos) {
      throw SqlError(sqlstate::kInvalidPassword,
                     "the Authorization header is neither Basic, with a user and a password, nor Bearer");
    }
    if (colon > 0) user = credentials.substr(0, colon);
    password = credentials.substr(colon + 1);
  }
  return admits(user, password) ? std::optional(user) : std::nullopt;
}

bool Authenticator::admits(const std::string& user, const std::optional<std::string>& password) {
  std::optional<scram::Verifier> verifier = host_.verifier_of(user);
  if (!verifier) return true;
  if (!password) {
    throw SqlError(sqlstate::kInvalidPassword, "a password is needed")
        .with_hint("Send it by HTTP Basic, as with curl -u weir, or sign in with POST /v1/session.");
  }
  if (verifier->iterations > scram::kMostIterations) {
    throw SqlError(sqlstate::kInvalidPassword,
                   "the password of \"{}\" is stored with too many iterations to check", user)
        .with_hint("Connect with a PostgreSQL client, and set it again with ALTER ROLE.");
  }
  if (hashing_ && user == hashed_user_ && *password == password_) {
    if (!hashing_->is_done()) return false;
    if (!hashing_->result()) {
      hashing_.reset();
      const SqlError error(sqlstate::kInvalidPassword, "password authentication failed for user \"{}\"",
                           printable(user, 100));
      log_warning(error.message);
      throw SqlError(error);
    }
    // The result is stale if the role's password has changed since the check.
    if (hashing_->result()->stored_key == verifier->stored_key) return true;
  }
  hashed_user_ = user;
  password_ = *password;
  hashing_ = site_.engine.password_hasher().check(*password, std::move(*verifier), waker_);
  return false;
}

}  // namespace weir::http
