#include "engine/server_settings.h"

#include <algorithm>

#include "common/options.h"
#include "common/strings.h"

namespace weir {
namespace {

constexpr int64_t kMostRows = 1 << 20;
constexpr int64_t kLongestQuantumMicros = 1'000'000;

SqlError invalid(std::string_view name, std::string_view value, std::string hint) {
  return SqlError(sqlstate::kInvalidParameter, "invalid value for parameter \"{}\": \"{}\"", name, value)
      .with_hint(std::move(hint));
}

int64_t read_rows(const std::string& name, std::string_view value) {
  if (ascii_lower(value).ends_with("rows")) value.remove_suffix(4);
  return *OptionReader({{name, std::string(trim_space(value))}}).integer(name, 1, kMostRows);
}

Quantum read_quantum(const std::string& value) {
  if (ascii_lower(value).ends_with("rows") || value.find_first_not_of("-0123456789 ") == std::string::npos)
    return {Quantum::Unit::Rows, read_rows("quantum", value)};
  const int64_t micros = *OptionReader({{"quantum", value}}).duration_micros("quantum");
  if (micros < 1 || micros > kLongestQuantumMicros)
    throw invalid("quantum", value,
                  "Give rows, as in '4096 rows', or a time of up to a second, as in '2 ms'.");
  return {Quantum::Unit::Nanos, micros * 1000};
}

std::string quantum_text(Quantum quantum) {
  if (quantum.unit == Quantum::Unit::Rows) return fmt::format("{} rows", quantum.amount);
  return fmt::format("{} ms", static_cast<double>(quantum.amount) / 1e6);
}

const Policy* read_policy(const std::string& value) {
  std::vector<std::string> names;
  for (const Policy& policy : policies()) {
    if (equals_ignoring_case(policy.name, value)) return &policy;
    names.emplace_back(policy.name);
  }
  throw invalid("scheduler", value, fmt::format("It must be one of {}.", join(names, ", ")));
}

}  // namespace

ServerSettings::ServerSettings(const std::vector<std::pair<std::string, std::string>>& given,
                               size_t threads) {
  (*shared_)["threads"] = {"threads", std::to_string(threads)};
  show_tuning();
  for (const auto& [name, value] : given) assign(ascii_lower(name), value);
  at_start_ = current_.all();
}

void ServerSettings::set(const std::string& name, const std::optional<std::string>& value) {
  if (name != "all") {
    assign(name, value ? *value : at_start_.at(ascii_lower(current_.get(name).name)).value);
    return;
  }
  for (const auto& [key, entry] : at_start_) {
    if (current_.get(key).value != entry.value) assign(key, entry.value);
  }
}

void ServerSettings::assign(const std::string& name, const std::string& value) {
  if (name == "batch_rows") {
    tuning_.batch_rows = read_rows(name, value);
  } else if (name == "quantum") {
    tuning_.quantum = read_quantum(value);
  } else if (name == "scheduler") {
    tuning_.policy = read_policy(value);
  } else {
    current_.set(name, value);
  }
  show_tuning();
}

void ServerSettings::show_tuning() {
  const auto show = [&](const std::string& name, std::string value) {
    (*shared_)[name] = {name, std::move(value)};
  };
  show("batch_rows", std::to_string(tuning_.batch_rows));
  show("quantum", quantum_text(tuning_.quantum));
  show("scheduler", std::string(tuning_.policy->name));
}

}  // namespace weir
