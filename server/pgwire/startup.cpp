#include "server/pgwire/startup.h"

#include <algorithm>

#include "server/pgwire/message.h"

namespace weir::pgwire {
namespace {

constexpr uint32_t kCancelCode = 80'877'102;
constexpr uint32_t kTlsCode = 80'877'103;
constexpr uint32_t kGssCode = 80'877'104;
constexpr uint32_t kMajorVersion = 3;

using Settings = std::vector<std::pair<std::string, std::string>>;

// Splits at spaces and tabs. A backslash escapes the next character.
std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ' ' || text[i] == '\t') {
      words.emplace_back();
      continue;
    }
    if (text[i] == '\\' && i + 1 < text.size()) ++i;
    words.back().push_back(text[i]);
  }
  std::erase(words, "");
  return words;
}

// `-c name=value`, `-cname=value` or `--name=value`, any number of times.
Settings parse_options(std::string_view text) {
  Settings settings;
  const std::vector<std::string> words = split_words(text);
  for (size_t i = 0; i < words.size(); ++i) {
    std::string word = words[i];
    if (word == "-c" && i + 1 < words.size()) word += words[++i];
    const size_t equals = word.find('=');
    if (!(word.starts_with("-c") || word.starts_with("--")) || equals == std::string::npos) {
      throw SqlError(sqlstate::kSyntaxError, "invalid connection option \"{}\"", word)
          .with_hint("Write each as -c name=value.");
    }
    std::string name = word.substr(2, equals - 2);
    std::ranges::replace(name, '-', '_');
    settings.emplace_back(std::move(name), word.substr(equals + 1));
  }
  return settings;
}

StartupRequest parse_startup(FieldReader& fields) {
  StartupRequest request;
  for (std::string name = fields.text(); !name.empty(); name = fields.text()) {
    std::string value = fields.text();
    if (name == "user") {
      request.user = std::move(value);
    } else if (name == "options") {
      const Settings options = parse_options(value);
      request.settings.insert(request.settings.begin(), options.begin(), options.end());
    } else if (name.starts_with("_pq_.")) {
      request.protocol_options.push_back(name);
    } else if (name != "database") {                           // there is one database, by whatever name
      if (name == "client_encoding") std::erase(value, '\'');  // asyncpg quotes it
      request.settings.emplace_back(name, std::move(value));
    }
  }
  fields.expect_end();
  if (request.user.empty()) throw SqlError(sqlstate::kProtocolViolation, "the start-up packet names no user");
  return request;
}

}  // namespace

FirstPacket parse_first_packet(std::string_view body) {
  FieldReader fields(body);
  const auto code = fields.integer<uint32_t>();
  if (code == kTlsCode || code == kGssCode) return EncryptionRequest{code == kTlsCode};
  if (code == kCancelCode) return CancelKey{fields.integer<int32_t>(), fields.integer<uint32_t>()};

  const uint32_t major = code >> 16;
  const uint32_t minor = code & 0xffff;
  if (major != kMajorVersion) {
    throw SqlError(sqlstate::kNotSupported, "unsupported protocol version {}.{}: Weir speaks 3.0", major,
                   minor);
  }
  StartupRequest request = parse_startup(fields);
  request.wants_newer_protocol = minor > 0;
  return request;
}

}  // namespace weir::pgwire
