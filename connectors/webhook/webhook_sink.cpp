#include "connectors/webhook/webhook_sink.h"

#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <ranges>

#include "common/strings.h"
#include "common/types/jsonb.h"
#include "connectors/formats/json_encoder.h"
#include "connectors/webhook/http_client.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kLongestRetryAfter = 1h;

struct WebhookTarget {
  std::string url;
  std::string proxy;
  std::string headers;
  std::chrono::milliseconds timeout;
  SinkContext context;
};

SqlError bad_headers(std::string_view why) {
  return SqlError(sqlstate::kInvalidParameter, "invalid value for option \"headers\": {}", why)
      .with_hint(R"(Write 'Name: value', one to a line, or '{"Name": "value"}'.)");
}

std::string header_line(std::string_view name, std::string_view value) {
  const auto is_in_name = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  const auto is_control = [](unsigned char c) { return std::iscntrl(c) != 0 && c != '\t'; };
  if (name.empty() || !std::ranges::all_of(name, is_in_name))
    throw bad_headers("a name is not that of a header");
  if (value.empty() || std::ranges::any_of(value, is_control))
    throw bad_headers("a value is empty, or has a control character");
  for (const std::string_view own : {"Idempotency-Key", "Content-Length", "Transfer-Encoding"}) {
    if (equals_ignoring_case(name, own)) throw bad_headers(fmt::format("Weir sets {} itself", own));
  }
  return fmt::format("{}: {}", name, value);
}

std::vector<std::string> parse_headers(std::string_view text) {
  std::vector<std::string> lines;
  if (trim_space(text).starts_with('{')) {
    const std::string object = parse_jsonb(text);
    JsonParts parts(object);
    while (const std::optional<std::string_view> name = parts.next()) {
      const std::string_view value = *parts.next();
      if (json_kind(value) != JsonKind::String) throw bad_headers("a value is not a string");
      lines.push_back(header_line(json_unquote(*name), json_unquote(value)));
    }
  } else {
    for (const auto part : std::views::split(text, '\n')) {
      const std::string_view line = trim_space({part.begin(), part.end()});
      if (line.empty()) continue;
      const size_t colon = line.find(':');
      if (colon == std::string_view::npos) throw bad_headers("a line has no colon");
      lines.push_back(header_line(trim_space(line.substr(0, colon)), trim_space(line.substr(colon + 1))));
    }
  }
  const auto is_type = [](const std::string& line) { return ascii_lower(line).starts_with("content-type:"); };
  if (std::ranges::none_of(lines, is_type)) lines.emplace_back("Content-Type: application/json");
  return lines;
}

// Any other failure is about the destination, and would meet every row alike.
bool is_about_the_row(long status) {
  return status == 400 || status == 413 || status == 415 || status == 422;
}

SqlError failure_of(const HttpClient::Response& response) {
  const std::string said = printable(trim_space(response.words), response.words.size());
  if (response.status == 0) return {sqlstate::kConnectionFailure, "could not post to the webhook: {}", said};
  if (!response.location.empty()) {
    return {sqlstate::kConnectionFailure, "the webhook answered {}, a redirect that is not followed, to {}",
            response.status, response.location};
  }
  return {sqlstate::kConnectionFailure, "the webhook answered {}{}{}", response.status,
          said.empty() ? "" : ": ", said};
}

class WebhookWriter final : public SinkWriter {
 public:
  WebhookWriter(const WebhookTarget& target, const Start& start)
      : supervisor_(start.supervisor),
        identity_(start.identity),
        headers_(parse_headers(target.headers)),
        encoder_(json_encoder(target.context.schema, target.context.zone)),
        client_(target.url, target.proxy, target.timeout, supervisor_) {
    headers_.emplace_back();
  }

  std::vector<BadRow> write(const SinkSteps& steps) override {
    std::vector<BadRow> refused;
    size_t row = 0;
    for (int64_t step = steps.before; const size_t end : steps.ends) {
      ++step;
      for (const size_t first = row; row < end; ++row) {
        std::string body;
        encoder_->row(steps.rows, row, body);
        body.pop_back();
        // A server that starts from a backup gives other rows the same numbers.
        headers_.back() = fmt::format("Idempotency-Key: {}-{}-{}-{:x}", identity_, step, row - first,
                                      XXH3_64bits(body.data(), body.size()));
        if (std::optional<SqlError> refusal = post(body))
          refused.push_back({std::move(*refusal), std::move(body), row});
      }
    }
    return refused;
  }

 private:
  std::optional<SqlError> post(std::string_view body) {
    while (true) {
      const HttpClient::Response response = client_.post(headers_, body);
      const bool is_done = response.status / 100 == 2;
      if (is_done || is_about_the_row(response.status)) {
        supervisor_.recover();
        return is_done ? std::nullopt : std::optional(failure_of(response));
      }
      supervisor_.back_off(failure_of(response), std::clamp(response.retry_after, 0s, kLongestRetryAfter));
    }
  }

  Supervisor& supervisor_;
  std::string identity_;
  std::vector<std::string> headers_;  // the last is the key
  std::unique_ptr<Encoder> encoder_;
  HttpClient client_;
};

class WebhookSink final : public Sink {
 public:
  explicit WebhookSink(WebhookTarget target) : target_(std::move(target)) {}

  std::unique_ptr<SinkWriter> connect(const SinkWriter::Start& start) const override {
    return std::make_unique<WebhookWriter>(target_, start);
  }
  bool sends_history() const override { return false; }
  // So many may be posted again after a crash.
  size_t rows_at_once() const override { return 32; }

 private:
  WebhookTarget target_;
};

}  // namespace

std::unique_ptr<Sink> webhook_sink(OptionReader& options, const SinkContext& context) {
  const std::string url = options.text("url").value_or("");
  if (url.empty()) throw options.invalid("url", "It says where to post, such as 'https://example.com/hook'.");
  options.choice("format", {"json"});
  const std::chrono::milliseconds timeout(options.duration_micros("timeout").value_or(10'000'000) / 1000);
  if (timeout == 0ms) throw options.invalid("timeout", "It must be at least a millisecond.");
  return std::make_unique<WebhookSink>(WebhookTarget{url, options.text("proxy").value_or(""),
                                                     options.text("headers").value_or(""), timeout, context});
}

}  // namespace weir
