#pragma once

#include <optional>
#include <string>
#include <string_view>

// The arithmetic of SCRAM-SHA-256 (RFC 5802 and RFC 7677).
namespace weir::scram {

// Limits that bound the time spent on hashing one password.
inline constexpr int kMostIterations = 100'000;
inline constexpr size_t kMostPasswordBytes = 4096;

// What checks a password, and does not reveal it. `of_password` and `fits` are slow by design, so a running
// server leaves them to its PasswordHasher.
struct Verifier {
  static Verifier of_password(std::string_view password);
  // A verifier that no password fits, so that a stranger cannot tell which roles exist. `secret` keeps its
  // salt the same from one attempt to the next.
  static Verifier decoy(std::string_view user, std::string_view secret);
  static std::optional<Verifier> parse(std::string_view text);

  // The form that PostgreSQL stores: SCRAM-SHA-256$iterations:salt$stored key:server key.
  std::string text() const;
  bool fits(std::string_view password) const;
  bool accepts(std::string_view proof, std::string_view exchange) const;
  std::string signature(std::string_view exchange) const;

  int iterations = 4096;
  std::string salt;
  std::string stored_key;
  std::string server_key;
};

std::string random_bytes(size_t count);

}  // namespace weir::scram
