#include "connectors/kafka/client.h"

#include <algorithm>
#include <array>

#include "common/strings.h"

namespace weir::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto kPatience = 4s;
constexpr auto kPatienceWithSlowBroker = 20s;
constexpr int kRequestMillis = 1000;

// SQL has no other way to run a program, or to load a library.
constexpr std::string_view kUnsafeProperties[] = {"plugin.library.paths", "sasl.kerberos.kinit.cmd",
                                                  "ssl.engine.location", "ssl.providers"};
// librdkafka puts these into the shell command that renews a Kerberos ticket.
constexpr std::string_view kShellWords[] = {"sasl.kerberos.keytab", "sasl.kerberos.principal"};

using ErrorText = std::array<char, 512>;

bool could_run_a_program(std::string_view name, std::string_view value) {
  if (std::ranges::count(kShellWords, name) > 0)
    return value.find_first_of("\"'`$\\;&|<>()\n") != std::string_view::npos;
  return std::ranges::count(kUnsafeProperties, name) > 0;
}

// librdkafka knows some properties by several names.
std::string usual_name(std::string_view name) {
  if (name.starts_with("topic.")) name.remove_prefix(std::string_view("topic.").size());
  return name == "metadata.broker.list" ? "bootstrap.servers" : std::string(name);
}

Owned<rd_kafka_conf_t> new_configuration() { return {rd_kafka_conf_new(), rd_kafka_conf_destroy}; }

// Returns what is wrong with it, if anything is.
std::string set(rd_kafka_conf_t& configuration, const std::string& name, const std::string& value) {
  ErrorText why{};
  const rd_kafka_conf_res_t result =
      rd_kafka_conf_set(&configuration, name.c_str(), value.c_str(), why.data(), why.size());
  return result == RD_KAFKA_CONF_OK ? "" : why.data();
}

void destroy(rd_kafka_t* handle) { rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }

bool is_final(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
         code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED || code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION;
}

}  // namespace

PartitionList new_partition_list() {
  return {rd_kafka_topic_partition_list_new(1), rd_kafka_topic_partition_list_destroy};
}

int64_t now_millis() { return std::chrono::system_clock::now().time_since_epoch() / 1ms; }

Address Address::from_options(OptionReader& options, const Properties& fixed, bool is_restored) {
  Address address{options.text("topic").value_or(""), fixed};
  const std::string brokers = options.text("brokers").value_or("");
  if (brokers.empty())
    throw options.invalid("brokers", "It lists some of the cluster's brokers, such as 'localhost:9092'.");
  if (address.topic.empty()) throw options.invalid("topic", "It names a topic.");
  address.properties["bootstrap.servers"] = brokers;
  // Without `api.version.request` the protocol is one that has no transactions.
  address.properties.insert({{"allow.auto.create.topics", "false"},
                             {"api.version.request", "true"},
                             {"enabled_events", "0"},
                             {"isolation.level", "read_committed"}});
  const Properties own = address.properties;
  const Owned<rd_kafka_conf_t> trial = new_configuration();
  for (auto& [given, value] : options.with_prefix("kafka.")) {
    if (const auto found = own.find(usual_name(given)); found != own.end()) {
      if (is_restored || equals_ignoring_case(value, found->second)) continue;
      throw options.invalid("kafka." + given,
                            "Weir sets this property itself, and its guarantees rest on it.");
    }
    if (could_run_a_program(given, value)) {
      if (is_restored) continue;
      throw options.invalid("kafka." + given, "SQL may not make the server run a program or load a library.");
    }
    if (const std::string why = set(*trial, given, value); !why.empty() && !is_restored)
      throw options.invalid("kafka." + given, why + ".");
    address.properties[given] = std::move(value);
  }
  return address;
}

Client::Client(rd_kafka_type_t type, const Address& address, const Properties& defaults,
               Supervisor& supervisor, void (*configure)(rd_kafka_conf_t&))
    : supervisor_(supervisor),
      topic_name_(address.topic),
      handle_(nullptr, destroy),
      topic_(nullptr, rd_kafka_topic_destroy) {
  Owned<rd_kafka_conf_t> configuration = new_configuration();
  const Properties common{
      {"client.id", "weir"}, {"socket.keepalive.enable", "true"}, {"socket.nagle.disable", "true"}};
  for (const Properties* properties : {&common, &defaults, &address.properties}) {
    for (const auto& [name, value] : *properties) {
      if (const std::string why = set(*configuration, name, value); !why.empty())
        throw failure("set up a client", why);
    }
  }
  rd_kafka_conf_set_opaque(configuration.get(), this);
  rd_kafka_conf_set_error_cb(configuration.get(), on_error);
  rd_kafka_conf_set_log_cb(configuration.get(), nullptr);  // its lines could show a secret
  if (configure) configure(*configuration);
  ErrorText why{};
  handle_.reset(rd_kafka_new(type, configuration.get(), why.data(), why.size()));
  if (!handle_) throw failure("set up a client", why.data());
  std::ignore = configuration.release();  // it is the handle's now
  topic_.reset(rd_kafka_topic_new(get(), topic_name_.c_str(), nullptr));
  if (!topic_) throw failure("name the topic", rd_kafka_err2str(rd_kafka_last_error()));
}

void Client::on_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* self) {
  Client& client = *static_cast<Client*>(self);
  client.is_refused_ |= code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__FATAL;
  client.is_cut_off_ |= code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
  if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) client.last_cause_ = reason;
}

void Client::poll(int timeout_ms) {
  supervisor_.check_open();
  rd_kafka_poll(get(), timeout_ms);
  if (is_refused_)
    throw SqlError(sqlstate::kInvalidAuthorization, "Kafka has refused this client: {}", last_cause_);
}

SqlError Client::failure(std::string_view action, std::string_view cause) const {
  return {sqlstate::kConnectionFailure, "could not {} for Kafka topic \"{}\": {}", action, topic_name_,
          cause};
}

void Client::request(std::string_view action, const std::function<rd_kafka_resp_err_t(int)>& ask) {
  const Clock::time_point start = Clock::now();
  for (int timeout_ms = kRequestMillis;;) {
    const rd_kafka_resp_err_t code = ask(timeout_ms);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) break;
    poll();
    const bool is_local = code < RD_KAFKA_RESP_ERR_UNKNOWN;
    const bool is_slow = is_local && last_cause_.empty();
    if (is_final(code) || Clock::now() - start > (is_slow ? kPatienceWithSlowBroker : kPatience))
      throw failure(action, is_local && !is_slow ? last_cause_ : rd_kafka_err2str(code));
    if (is_slow) timeout_ms = std::min(2 * timeout_ms, 4 * kRequestMillis);
    supervisor_.pause(50ms);
  }
  last_cause_.clear();
}

int32_t Client::count_partitions() {
  int32_t count = 0;
  int misses = 0;
  request("reach a broker", [&](int timeout_ms) {
    const rd_kafka_metadata_t* found = nullptr;
    const rd_kafka_resp_err_t code = rd_kafka_metadata(get(), 0, topic(), &found, timeout_ms);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
    const Owned<const rd_kafka_metadata_t> metadata(found, rd_kafka_metadata_destroy);
    const rd_kafka_resp_err_t answer =
        found->topic_cnt == 1 ? found->topics->err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    // A broker learns of a new topic a moment after it is made.
    if (answer == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && ++misses > 20) {
      throw SqlError(sqlstate::kUndefinedObject, "Kafka topic \"{}\" does not exist", topic_name_)
          .with_hint("Create it first. Weir never does.");
    }
    if (answer == RD_KAFKA_RESP_ERR_NO_ERROR) count = found->topics->partition_cnt;
    return answer;
  });
  return count;
}

}  // namespace weir::kafka
