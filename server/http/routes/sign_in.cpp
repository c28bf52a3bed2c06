// /v1/session: POST signs in, GET says who is signed in, and DELETE signs out.

#include "common/limits.h"
#include "common/types/json_object.h"
#include "server/http/auth/access.h"
#include "server/http/routes/request_handler.h"

namespace weir::http {
namespace {

// A sign-in's body comes before authentication, so its limit is far below that of other bodies.
constexpr size_t kMostSignInBytes = 32 * limits::kKiB;

class SignInHandler final : public RequestHandler {
 public:
  SignInHandler(ConnectionHost& host, Authenticator& authenticator, TokenStore& tokens, Exchange& exchange)
      : host_(host), authenticator_(authenticator), tokens_(tokens), exchange_(exchange) {}

  Need step() override {
    if (user_.empty()) {
      if (const std::optional<Need> need = exchange_.gather_body(body_, kMostSignInBytes)) return *need;
      const std::string request = parse_request(body_.empty() ? "{}" : body_);
      password_ = text_member(request, "password");
      user_ = text_member(request, "user").value_or("");
      if (user_.empty()) user_ = kFirstRole;
    }
    if (!authenticator_.admits(user_, password_)) return Need::Engine;
    host_.open_session(user_);  // only to throw if the role may not log in
    const std::string token = tokens_.begin(user_);
    exchange_.respond({.body = fmt::format("{{\"token\": {}, {}}}\n", json_string(token),
                                           members_of(tokens_.find(token)))});
    return Need::Nothing;
  }

 private:
  ConnectionHost& host_;
  Authenticator& authenticator_;
  TokenStore& tokens_;
  Exchange& exchange_;
  std::string body_;
  std::string user_;
  std::optional<std::string> password_;
};

}  // namespace

std::unique_ptr<RequestHandler> sign_in_handler(ConnectionHost& host, Authenticator& authenticator,
                                                TokenStore& tokens, Exchange& exchange) {
  return std::make_unique<SignInHandler>(host, authenticator, tokens, exchange);
}

Response sign_in_response(TokenStore& tokens, const Request& request) {
  const std::optional<std::string> token = bearer_token(request);
  if (!token) {
    throw SqlError(sqlstate::kInvalidPassword, "you are not signed in")
        .with_hint("Send the token from POST /v1/session, as Authorization: Bearer TOKEN.");
  }
  if (request.method != "DELETE") return {.body = fmt::format("{{{}}}\n", members_of(tokens.find(*token)))};
  tokens.end(*token);
  return {.body = "{}\n"};
}

}  // namespace weir::http
