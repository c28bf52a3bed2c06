#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "common/time/time_zone.h"

namespace weir {

// One session's settings, as SET and SHOW see them. It is a value, so that a rollback can restore it.
class Settings {
 public:
  struct Entry {
    std::string name;  // in PostgreSQL's letter case
    std::string value;
    bool is_reported;  // to the client, whenever it changes
  };

  using Entries = std::map<std::string, Entry>;  // by lower-case name

  // `of_server` are those that all sessions share, and that SET cannot change.
  explicit Settings(std::shared_ptr<const Entries> of_server = std::make_shared<Entries>());

  // Names are in any letter case. Both throw for an unknown one.
  const Entry& get(std::string_view name) const;
  // Throws for a value that Weir would not honour.
  void set(std::string_view name, std::string_view value);
  // For what the server decides, and a user can only read.
  void fix(std::string_view name, std::string value);

  const Entries& own() const { return entries_; }
  Entries all() const;
  bool is_on(std::string_view name) const { return get(name).value == "on"; }
  const TimeZone& zone() const { return zone_; }
  int64_t statement_timeout_micros() const { return statement_timeout_micros_; }
  int64_t idle_in_transaction_timeout_micros() const { return idle_in_transaction_timeout_micros_; }
  int64_t lock_timeout_micros() const { return lock_timeout_micros_; }
  int64_t progress_interval_micros() const { return progress_interval_micros_; }
  bool waits_for_disk() const { return waits_for_disk_; }
  bool wants_notices() const { return wants_notices_; }

 private:
  Entries entries_;
  std::shared_ptr<const Entries> of_server_;
  TimeZone zone_;
  int64_t statement_timeout_micros_ = 0;
  int64_t idle_in_transaction_timeout_micros_ = 0;
  int64_t lock_timeout_micros_ = 0;
  int64_t progress_interval_micros_ = 0;
  bool wants_notices_ = true;
  bool waits_for_disk_ = true;
};

}  // namespace weir
