#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace weir {

// The superuser that is always there. Once it has a password, every connection needs one.
inline constexpr std::string_view kFirstRole = "weir";
// A grant to it is one to every role.
inline constexpr std::string_view kEveryRole = "public";

// Bits, which are stored. The last two are for schemas.
enum class Privilege : uint8_t {
  Select = 1,
  Insert = 2,
  Update = 4,
  Delete = 8,
  Truncate = 16,
  Usage = 32,
  Create = 64,
  Any = 127,
};

inline constexpr std::pair<std::string_view, Privilege> kPrivilegeNames[] = {
    {"select", Privilege::Select}, {"insert", Privilege::Insert},     {"update", Privilege::Update},
    {"delete", Privilege::Delete}, {"truncate", Privilege::Truncate}, {"usage", Privilege::Usage},
    {"create", Privilege::Create},
};

// Who may do what with one object. Its owner may do all.
struct Grants {
  static void fields(auto& self, auto&& field) { field(1, self.owner), field(2, self.by_role); }

  std::string owner{kFirstRole};
  std::map<std::string, uint8_t, std::less<>> by_role;
};

}  // namespace weir
