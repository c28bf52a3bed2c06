#include "engine/runtime/settings.h"

#include <algorithm>
#include <optional>

#include "common/encoding/text_form.h"
#include "common/error.h"
#include "common/options/options.h"
#include "common/strings.h"
#include "planner/optimiser/optimiser.h"

namespace weir {
namespace {

// Gives a value as SHOW will, or nothing if it will not do.
using Check = std::optional<std::string> (*)(const std::string& value);

struct SettingDefinition {
  std::string_view name;
  std::string_view initial;
  Check check;  // null if a user cannot change it
  std::string_view allowed = {};
  bool is_reported = false;
};

bool is_among(const std::string& value, std::initializer_list<std::string_view> choices) {
  return std::ranges::any_of(choices,
                             [&](std::string_view choice) { return equals_ignoring_case(value, choice); });
}

std::optional<std::string> only_if(bool is_allowed, std::string shown) {
  return is_allowed ? std::optional(std::move(shown)) : std::nullopt;
}

std::optional<std::string> any_text(const std::string& value) { return value; }

std::optional<std::string> on_or_off(const std::string& value) {
  if (is_among(value, {"on", "true", "yes", "1"})) return "on";
  return only_if(is_among(value, {"off", "false", "no", "0"}), "off");
}

std::optional<std::string> isolation(const std::string& value) {
  return only_if(is_among(value, {"read committed", "read uncommitted"}), ascii_lower(value));
}

// As in PostgreSQL, a bare number is milliseconds.
int64_t timeout_micros(const std::string& value) {
  const bool is_bare = value.find_first_not_of("0123456789") == std::string::npos;
  return *OptionReader({{"timeout", is_bare ? value + " ms" : value}}).duration_micros("timeout");
}

std::optional<std::string> timeout(const std::string& value) {
  const int64_t millis = (timeout_micros(value) + 999) / 1000;
  if (millis == 0) return "0";
  return millis % 1000 == 0 ? fmt::format("{}s", millis / 1000) : fmt::format("{}ms", millis);
}

std::optional<std::string> pass_names(const std::string& value) {
  plan::Optimiser::named(value);
  return value;
}

constexpr std::string_view kIsolationHint =
    "Each statement reads what is committed when it starts: read committed.";

constexpr SettingDefinition kDefinitions[] = {
    {"application_name", "", any_text, "", true},
    {"bytea_output", "hex", [](const std::string& v) { return only_if(is_among(v, {"hex"}), "hex"); },
     "It can only be hex."},
    {"client_encoding", "UTF8",
     [](const std::string& v) {
       return only_if(is_among(v, {"utf8", "utf-8", "unicode", "sql_ascii"}), "UTF8");
     },
     "It can only be UTF8.", true},
    {"client_min_messages", "notice",
     [](const std::string& v) {
       return only_if(is_among(v, {"debug", "log", "notice", "warning", "error"}), ascii_lower(v));
     },
     "It must be debug, log, notice, warning or error."},
    {"DateStyle", "ISO, MDY",
     [](const std::string& v) { return only_if(ascii_lower(v).starts_with("iso"), "ISO, MDY"); },
     "It can only be ISO.", true},
    {"default_table_access_method", "heap", nullptr},
    {"default_transaction_isolation", "read committed", isolation, kIsolationHint},
    {"default_transaction_read_only", "off", on_or_off, "It must be on or off.", true},
    {"extra_float_digits", "1", [](const std::string& v) { return only_if(is_among(v, {"1", "2", "3"}), v); },
     "It must be 1, 2 or 3: floats are always printed exactly."},
    {"idle_in_transaction_session_timeout", "0", timeout},
    {"integer_datetimes", "on", nullptr, "", true},
    {"IntervalStyle", "postgres",
     [](const std::string& v) { return only_if(is_among(v, {"postgres"}), "postgres"); },
     "It can only be postgres.", true},
    {"is_superuser", "on", nullptr, "", true},
    // Weir compiles no code, so either value is honoured.
    {"jit", "off", on_or_off, "It must be on or off."},
    {"lock_timeout", "0", timeout},
    {"max_index_keys", "32", nullptr},
    // For developers of Weir. It holds for the queries that are planned from then on.
    {"optimiser_passes", "all", pass_names},
    {"password_encryption", "scram-sha-256", nullptr},
    {"progress_interval", "0", timeout},
    {"search_path", "public", any_text},
    {"server_encoding", "UTF8", nullptr, "", true},
    {"server_version", "15.0 (Weir " WEIR_VERSION ")", nullptr, "", true},
    {"server_version_num", "150000", nullptr},
    {"session_authorization", "weir", nullptr, "", true},
    {"standard_conforming_strings", "on",
     [](const std::string& v) { return only_if(on_or_off(v) == "on", "on"); },
     "It can only be on. Write E'...' for escapes.", true},
    {"statement_timeout", "0", timeout},
    {"synchronous_commit", "on",
     [](const std::string& v) {
       return is_among(v, {"local", "remote_write", "remote_apply"}) ? "on" : on_or_off(v);
     },
     "It must be on or off."},
    {"TimeZone", "UTC", [](const std::string& v) { return std::optional(TimeZone::named(v).name()); }, "",
     true},
    {"transaction_isolation", "read committed", isolation, kIsolationHint},
    {"transaction_read_only", "off", on_or_off, "It must be on or off."},
    {"wait_for_queries", "off", on_or_off, "It must be on or off."},
};

}  // namespace

Settings::Settings(std::shared_ptr<const Entries> of_server) : of_server_(std::move(of_server)) {
  for (const SettingDefinition& definition : kDefinitions) {
    entries_[ascii_lower(definition.name)] = {std::string(definition.name), std::string(definition.initial),
                                              definition.is_reported};
  }
}

const Settings::Entry& Settings::get(std::string_view name) const {
  for (const Entries* entries : {&entries_, of_server_.get()}) {
    if (const auto found = entries->find(ascii_lower(name)); found != entries->end()) return found->second;
  }
  std::vector<std::string> names;
  for (const auto& [key, entry] : all()) names.push_back(key);
  const std::string hint = suggest(name, names);
  throw SqlError(sqlstate::kUndefinedObject, "unrecognized configuration parameter \"{}\"", name)
      .with_hint(hint.empty() ? "SHOW ALL lists the settings." : hint);
}

void Settings::set(std::string_view name, std::string_view value) {
  const std::string& proper_name = get(name).name;
  const SettingDefinition* definition =
      std::ranges::find(kDefinitions, proper_name, &SettingDefinition::name);
  if (definition == std::end(kDefinitions) || !definition->check) {
    throw SqlError(sqlstate::kCannotChangeSetting, "parameter \"{}\" cannot be changed", proper_name)
        .with_hint(of_server_->contains(proper_name) && proper_name != "threads"
                       ? "It holds for the whole server. Use ALTER SYSTEM SET."
                       : "It is fixed when the server starts.");
  }
  const std::optional<std::string> shown = definition->check(std::string(value));
  if (!shown) {
    throw SqlError(sqlstate::kInvalidParameter, "invalid value for parameter \"{}\": \"{}\"", proper_name,
                   value)
        .with_hint(std::string(definition->allowed));
  }
  fix(name, *shown);
  if (proper_name == "TimeZone") zone_ = TimeZone::named(value);
  if (proper_name == "statement_timeout") statement_timeout_micros_ = timeout_micros(*shown);
  if (proper_name == "idle_in_transaction_session_timeout")
    idle_in_transaction_timeout_micros_ = timeout_micros(*shown);
  if (proper_name == "lock_timeout") lock_timeout_micros_ = timeout_micros(*shown);
  if (proper_name == "progress_interval") progress_interval_micros_ = timeout_micros(*shown);
  if (proper_name == "synchronous_commit") waits_for_disk_ = *shown == "on";
  if (proper_name == "client_min_messages") wants_notices_ = !is_among(*shown, {"warning", "error"});
}

void Settings::fix(std::string_view name, std::string value) {
  entries_.at(ascii_lower(name)).value = std::move(value);
}

Settings::Entries Settings::all() const {
  Entries all = entries_;
  all.insert(of_server_->begin(), of_server_->end());
  return all;
}

}  // namespace weir
