// /v1/session: POST signs in, GET says who is signed in, and DELETE signs out.

#include "common/limits.h"
#include "common/types/json_object.h"
#include "server/http/access.h"
#include "server/http/exchange.h"

namespace weir::http {
namespace {

// Anybody may send one, so it is held to much less than other bodies.
constexpr size_t kMostSignInBytes = 32 * limits::kKiB;

class SignInExchange final : public Exchange {
 public:
  SignInExchange(Gatekeeper& gatekeeper, Login& login, SignIns& sign_ins, Wire& wire)
      : gatekeeper_(gatekeeper), login_(login), sign_ins_(sign_ins), wire_(wire) {}

  Need step() override {
    if (user_.empty()) {
      if (const std::optional<Need> need = wire_.gather_body(body_, kMostSignInBytes)) return *need;
      const std::string request = parse_request(body_.empty() ? "{}" : body_);
      password_ = text_member(request, "password");
      user_ = text_member(request, "user").value_or("");
      if (user_.empty()) user_ = kFirstRole;
    }
    if (!login_.admits(user_, password_)) return Need::Engine;
    gatekeeper_.open_session(user_);  // it throws if the role may not log in
    const std::string token = sign_ins_.begin(user_);
    wire_.respond({.body = fmt::format("{{\"token\": {}, {}}}\n", json_string(token),
                                       members_of(sign_ins_.find(token)))});
    return Need::Nothing;
  }

 private:
  Gatekeeper& gatekeeper_;
  Login& login_;
  SignIns& sign_ins_;
  Wire& wire_;
  std::string body_;
  std::string user_;
  std::optional<std::string> password_;
};

}  // namespace

std::unique_ptr<Exchange> sign_in_exchange(Gatekeeper& gatekeeper, Login& login, SignIns& sign_ins,
                                           Wire& wire) {
  return std::make_unique<SignInExchange>(gatekeeper, login, sign_ins, wire);
}

Response sign_in_response(SignIns& sign_ins, const Request& request) {
  const std::optional<std::string> token = bearer_token(request);
  if (!token) {
    throw SqlError(sqlstate::kInvalidPassword, "you are not signed in")
        .with_hint("Send the token from POST /v1/session, as Authorization: Bearer TOKEN.");
  }
  if (request.method != "DELETE") return {.body = fmt::format("{{{}}}\n", members_of(sign_ins.find(*token)))};
  sign_ins.end(*token);
  return {.body = "{}\n"};
}

}  // namespace weir::http
