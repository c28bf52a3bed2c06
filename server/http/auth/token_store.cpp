#include "server/http/auth/token_store.h"

#include "common/encoding/base64.h"
#include "common/types/json_object.h"

namespace weir::http {
namespace {

constexpr std::chrono::hours kLongestUnused{24};
constexpr size_t kMostTokensOfUser = 1000;
// The sizes of a token's two parts are multiples of three, so that their base64 has no padding.
constexpr size_t kTokenPrefixBytes = 9;
constexpr size_t kTokenSecretBytes = 33;

}  // namespace

TokenStore::TokenStore(const Engine& engine)
    : engine_(engine), prefix_(to_base64(scram::random_bytes(kTokenPrefixBytes)) + '.') {}

std::string TokenStore::begin(const std::string& user) {
  make_room_for(user);
  std::string token = prefix_ + to_base64(scram::random_bytes(kTokenSecretBytes));
  by_token_[token] = {user, engine_.role_of(user).value(), Clock::now()};
  return token;
}

void TokenStore::make_room_for(const std::string& user) {
  const Clock::time_point now = Clock::now();
  std::erase_if(by_token_, [&](const auto& pair) { return now - pair.second.last_used > kLongestUnused; });
  size_t count = 0;
  auto stalest = by_token_.end();
  for (auto pair = by_token_.begin(); pair != by_token_.end(); ++pair) {
    if (pair->second.user != user) continue;
    if (count++ == 0 || pair->second.last_used < stalest->second.last_used) stalest = pair;
  }
  if (count >= kMostTokensOfUser) by_token_.erase(stalest);
}

TokenStore::SignedIn TokenStore::find(const std::string& token) {
  constexpr const char* kHint = "Sign in again, with POST /v1/session.";
  if (const auto found = by_token_.find(token); found != by_token_.end()) {
    Entry& entry = found->second;
    const Clock::time_point now = Clock::now();
    std::optional<Role> role = engine_.role_of(entry.user);
    if (role && role->can_log_in && role->serial == entry.role.serial &&
        role->verifier == entry.role.verifier && (!role->verifier.empty() || !engine_.is_guarded()) &&
        now - entry.last_used <= kLongestUnused) {
      entry.last_used = now;
      return {entry.user, std::move(*role)};
    }
    by_token_.erase(found);
  }
  if (token.find('.') + 1 == prefix_.size() && !token.starts_with(prefix_))
    throw SqlError(sqlstate::kInvalidPassword, "the server has restarted, which ended your sign-in")
        .with_hint(kHint);
  throw SqlError(sqlstate::kInvalidPassword, "your sign-in has ended").with_hint(kHint);
}

std::string members_of(const TokenStore::SignedIn& signed_in) {
  return fmt::format(R"("user": {}, "is_superuser": {}, "has_password": {})", json_string(signed_in.user),
                     signed_in.role.is_superuser, !signed_in.role.verifier.empty());
}

}  // namespace weir::http
