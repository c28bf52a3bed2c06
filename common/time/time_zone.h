#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

class ByteReader;
class ByteWriter;
struct ZoneDatabase;
struct ZoneRules;

// A zone of the tz database, or a fixed offset. Cheap to copy. Times are microseconds since 1970.
class TimeZone {
 public:
  // UTC, for which conversions cost nothing.
  TimeZone() = default;
  // Takes what PostgreSQL's SET TimeZone takes, in any letter case; throws for an unknown name.
  static TimeZone named(std::string_view name);
  // Takes what a timestamp's text or AT TIME ZONE takes: also an abbreviation such as PST.
  static TimeZone named_or_abbreviated(std::string_view name) { return TimeZone().other(name); }

  // Stores the rules themselves, so that what is loaded does not change with the machine's tz database.
  void save(ByteWriter& out) const;
  static TimeZone load(ByteReader& in);

  // This zone, carrying the present rules of the zone that `name` means, if any does; with no name, those of
  // every zone. They are saved with it.
  TimeZone carrying(std::optional<std::string_view> name) const;
  bool carries_others() const { return others_ != nullptr; }
  // As named_or_abbreviated, but a zone that carries others' rules knows no database besides those.
  TimeZone other(std::string_view name) const;

  bool is_utc() const { return !rules_; }
  std::string name() const;
  // Such as "CEST".
  std::string abbreviation(int64_t utc) const;
  int64_t to_local(int64_t utc) const { return rules_ ? utc + offset_micros(utc) : utc; }
  // A local time that is skipped or repeated is settled as PostgreSQL settles it.
  int64_t to_utc(int64_t local) const;

 private:
  static TimeZone fixed(std::string name, int64_t offset_micros);
  TimeZone from_specification(std::string_view name) const;

  int64_t offset_micros(int64_t utc) const;

  std::shared_ptr<const ZoneRules> rules_;
  std::shared_ptr<const ZoneDatabase> others_;
};

// The microseconds in +HH, -HHMM, +HH:MM or +HH:MM:SS, or nothing if that is not all of `text`.
std::optional<int64_t> parse_utc_offset(std::string_view text);
// Appends +HH, with minutes and seconds only where they are needed.
void format_utc_offset(int64_t micros, std::string& out);

}  // namespace weir
