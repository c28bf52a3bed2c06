#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

namespace weir {

// The superuser that is always there. Once it has a password, every connection needs one.
inline constexpr std::string_view kFirstRole = "weir";
// A grant to it is one to every role.
inline constexpr std::string_view kEveryRole = "public";

struct Role {
  static auto fields(auto& self) { return std::tie(self.is_superuser, self.can_log_in, self.verifier); }

  bool is_superuser = false;
  bool can_log_in = false;
  std::string verifier;  // of its password, as scram::Verifier spells it; empty if it has none
  uint64_t serial = 0;   // tells it from a dropped role of its name, for as long as the server runs
};

using Roles = std::map<std::string, Role, std::less<>>;

// Whether every connection needs a password.
inline bool is_guarded(const Roles& roles) { return !roles.find(kFirstRole)->second.verifier.empty(); }

// Bits, which are stored.
enum class Privilege : uint8_t { Select = 1, Insert = 2, Update = 4, Delete = 8, Truncate = 16, Any = 31 };

inline constexpr std::pair<std::string_view, Privilege> kPrivilegeNames[] = {
    {"select", Privilege::Select}, {"insert", Privilege::Insert},     {"update", Privilege::Update},
    {"delete", Privilege::Delete}, {"truncate", Privilege::Truncate},
};

// Who may do what with one object. Its owner may do all.
struct Grants {
  static auto fields(auto& self) { return std::tie(self.owner, self.by_role); }

  std::string owner{kFirstRole};
  std::map<std::string, uint8_t, std::less<>> by_role;
};

// Whom a session acts for.
struct Principal {
  std::string name;
  // It may do all, whatever its name: the shell's own user, or one who named no role while none was needed.
  bool is_trusted = false;
  // It is the second of those, and so lasts only until the first role gets a password.
  bool names_no_role = false;
};

}  // namespace weir
