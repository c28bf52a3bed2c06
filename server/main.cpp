#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "common/strings.h"
#include "server/base/log.h"
#include "server/server.h"

namespace weir {
namespace {

constexpr int kUsageStatus = 2;

struct Flags {
  std::string host = "127.0.0.1";
  uint16_t port = kDefaultPort;
  std::optional<uint16_t> http_port;
  std::vector<std::string> http_names;
  bool is_without_http = false;
  bool is_behind_tls_proxy = false;
  size_t threads = default_threads();
  std::vector<std::string> settings;
  std::optional<std::string> file_root;
  std::string data = "weir-data";
  bool is_in_memory = false;
  std::optional<std::string> tls_certificate;
  std::string tls_key;
  bool requires_tls = false;
};

void declare(CLI::App& app, Flags& flags) {
  app.set_version_flag("--version", "weir-server " WEIR_VERSION);
  auto* data = app.add_option("--data", flags.data, "The folder that holds all data")->type_name("DIR");
  data->capture_default_str()->check(
      [](const std::string& path) { return path.empty() ? "it is empty" : ""; });
  app.add_flag("--in-memory", flags.is_in_memory, "Keep nothing on disk")->excludes(data);
  app.add_option("--host", flags.host, "The address to listen on; any but loopback needs WEIR_PASSWORD")
      ->capture_default_str();
  app.add_option("--port", flags.port, "The port to listen on; 0 picks a free one")->capture_default_str();
  auto* no_http = app.add_flag("--no-http", flags.is_without_http, "Serve neither HTTP nor the console");
  app.add_option("--http-port", flags.http_port,
                 "The port for HTTP and the console; 8488 unless that is taken, or --port is 0")
      ->excludes(no_http);
  app.add_option("--http-name", flags.http_names, "A host name by which HTTP clients know this server")
      ->type_name("NAME");
  app.add_flag("--behind-tls-proxy", flags.is_behind_tls_proxy,
               "Take HTTP passwords from other machines without TLS, since a proxy does the TLS")
      ->excludes(no_http);
  app.add_option("--threads", flags.threads, "How many threads run queries; one for each core unless given")
      ->check(CLI::Range(size_t{1}, kMostThreads));
  app.add_option("--set", flags.settings, "Give a setting its value")->type_name("NAME=VALUE");
  app.add_option("--file-root", flags.file_root, "Let SQL reach the files below this folder")
      ->type_name("DIR");
  auto* certificate = app.add_option("--tls-cert", flags.tls_certificate, "Offer TLS, with this certificate");
  auto* key = app.add_option("--tls-key", flags.tls_key, "The certificate's private key");
  certificate->type_name("PEM")->needs(key->type_name("PEM")->needs(certificate));
  app.add_flag("--require-tls", flags.requires_tls, "Refuse connections without TLS")->needs(certificate);
}

EngineOptions engine_options(const Flags& flags) {
  EngineOptions options;
  if (!flags.is_in_memory) options.data = flags.data;
  if (const char* password = std::getenv("WEIR_PASSWORD"); password && *password) options.password = password;
  options.file_root = flags.file_root;
  options.threads = flags.threads;
  for (const std::string& setting : flags.settings) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      throw SqlError(sqlstate::kSyntaxError, "--set takes name=value, not \"{}\"", setting);
    }
    options.settings.emplace_back(ascii_lower(setting.substr(0, equals)), setting.substr(equals + 1));
  }
  return options;
}

// The usual soft limit of 1,024 is below the number of connections that Weir takes.
void raise_open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Falls back to a free port if the default is taken, so that servers on one machine need differ only in
// --port.
std::string listen_for_http(Server& server, const Flags& flags) {
  for (const std::string& name : flags.http_names) server.add_http_name(name);
  if (flags.is_behind_tls_proxy) server.trust_tls_proxy();
  try {
    return server.listen(flags.host, flags.http_port.value_or(flags.port == 0 ? 0 : kDefaultHttpPort),
                         Server::Protocol::Http);
  } catch (const SqlError& error) {
    if (flags.http_port) throw;
    spdlog::warn("{}; HTTP takes a free port", error.message);
    return server.listen(flags.host, 0, Server::Protocol::Http);
  }
}

void serve(const Flags& flags) {
  std::signal(SIGPIPE, SIG_IGN);  // whoever reads the log may go away
  std::signal(SIGXFSZ, SIG_IGN);  // a file that is too large is an error like a full disk
  log_to_standard_error();
  raise_open_file_limit();

  std::optional<TlsIdentity> identity;
  if (flags.tls_certificate) identity.emplace(*flags.tls_certificate, flags.tls_key);
  Server server(engine_options(flags));
  if (identity) server.offer_tls(*identity, flags.requires_tls);
  server.stop_on_signal(SIGTERM);
  server.stop_on_signal(SIGINT);
  const std::string address = server.listen(flags.host, flags.port);
  const std::string http_address = flags.is_without_http ? "" : listen_for_http(server, flags);
  if (flags.is_in_memory) spdlog::warn("data is held in memory only, and is lost when the server stops");
  fmt::print("weir listening on {}\n", address);
  if (!flags.is_without_http) fmt::print("console on {}://{}\n", identity ? "https" : "http", http_address);
  std::fflush(stdout);
  server.run();
  spdlog::info("stopped");
}

}  // namespace
}  // namespace weir

int main(int argc, char** argv) try {
  CLI::App app("Weir's server: continuous SQL over the PostgreSQL protocol.", "weir-server");
  weir::Flags flags;
  weir::declare(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : weir::kUsageStatus;
  }
  weir::serve(flags);
  return 0;
} catch (const weir::SqlError& error) {
  fmt::print(stderr, "weir-server: {}\n", error.message);
  if (!error.detail.empty()) fmt::print(stderr, "  detail: {}\n", error.detail);
  if (!error.hint.empty()) fmt::print(stderr, "  hint: {}\n", error.hint);
  return 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "weir-server: {}\n", error.what());
  return 1;
}
