#include "engine/access/scram.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "common/encoding/base64.h"
#include "common/error.h"
#include "engine/access/saslprep.h"

namespace weir::scram {
namespace {

constexpr std::string_view kPrefix = "SCRAM-SHA-256$";
constexpr size_t kKeyBytes = SHA256_DIGEST_LENGTH;
constexpr size_t kSaltBytes = 16;

const unsigned char* raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* writable(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

std::string hmac(std::string_view key, std::string_view message) {
  std::string digest(kKeyBytes, '\0');
  WEIR_ASSERT(
      HMAC(EVP_sha256(), key.data(), key.size(), raw(message), message.size(), writable(digest), nullptr));
  return digest;
}

std::string sha256(std::string_view bytes) {
  std::string digest(kKeyBytes, '\0');
  WEIR_ASSERT(SHA256(raw(bytes), bytes.size(), writable(digest)));
  return digest;
}

Verifier with_keys(Verifier verifier, std::string_view password) {
  const std::string text = saslprep(password);
  std::string salted(kKeyBytes, '\0');
  WEIR_ASSERT(PKCS5_PBKDF2_HMAC(text.data(), text.size(), raw(verifier.salt), verifier.salt.size(),
                                verifier.iterations, EVP_sha256(), kKeyBytes, writable(salted)));
  verifier.stored_key = sha256(hmac(salted, "Client Key"));
  verifier.server_key = hmac(salted, "Server Key");
  return verifier;
}

}  // namespace

Verifier Verifier::of_password(std::string_view password) {
  return with_keys({.salt = random_bytes(kSaltBytes)}, password);
}

bool Verifier::fits(std::string_view password) const {
  return CRYPTO_memcmp(with_keys(*this, password).stored_key.data(), stored_key.data(), kKeyBytes) == 0;
}

Verifier Verifier::decoy(std::string_view user, std::string_view secret) {
  return {.salt = hmac(secret, user).substr(0, kSaltBytes),
          .stored_key = random_bytes(kKeyBytes),
          .server_key = random_bytes(kKeyBytes)};
}

std::optional<Verifier> Verifier::parse(std::string_view text) {
  if (!text.starts_with(kPrefix)) return std::nullopt;
  text.remove_prefix(kPrefix.size());
  std::array<std::string_view, 4> parts;
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = text.substr(0, text.find(":$:"[i]));
    text.remove_prefix(std::min(parts[i].size() + 1, text.size()));
  }
  Verifier verifier{0, from_base64(parts[1]).value_or(""), from_base64(parts[2]).value_or(""),
                    from_base64(parts[3]).value_or("")};
  // An iteration count that overflows still marks a verifier, or the text would be taken for a plain
  // password.
  if (std::from_chars(parts[0].begin(), parts[0].end(), verifier.iterations).ec ==
      std::errc::result_out_of_range)
    verifier.iterations = INT32_MAX;
  const bool is_whole = verifier.iterations > 0 && !verifier.salt.empty() &&
                        verifier.stored_key.size() == kKeyBytes && verifier.server_key.size() == kKeyBytes;
  return is_whole ? std::optional(std::move(verifier)) : std::nullopt;
}

std::string Verifier::text() const {
  return fmt::format("{}{}:{}${}:{}", kPrefix, iterations, to_base64(salt), to_base64(stored_key),
                     to_base64(server_key));
}

bool Verifier::accepts(std::string_view proof, std::string_view exchange) const {
  if (proof.size() != kKeyBytes) return false;
  std::string client_key = hmac(stored_key, exchange);
  std::ranges::transform(client_key, proof, client_key.begin(), std::bit_xor<char>());
  return CRYPTO_memcmp(sha256(client_key).data(), stored_key.data(), kKeyBytes) == 0;
}

std::string Verifier::signature(std::string_view exchange) const { return hmac(server_key, exchange); }

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  WEIR_ASSERT(getentropy(bytes.data(), count) == 0);
  return bytes;
}

}  // namespace weir::scram
