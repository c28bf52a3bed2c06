#include "server/http/routes/ingest.h"

#include <algorithm>

#include "common/strings.h"

namespace weir::http {
namespace {

constexpr std::string_view kLineTypes[] = {"application/x-ndjson", "application/ndjson", "application/jsonl",
                                           "application/x-jsonlines", "application/jsonlines"};
constexpr std::string_view kFormatOptions[] = {
    "date_format", "decimal_separator", "delimiter",       "encoding", "escape", "header", "null",
    "quote",       "skip_rows",         "timestamp_format"};

std::string media_type_of(const Request& request) {
  const std::string_view given = request.header("content-type");
  return ascii_lower(trim_space(given.substr(0, given.find(';'))));
}

std::string copy_options(const Request& request) {
  const std::string type = media_type_of(request);
  std::string options = type == "text/csv" ? "FORMAT csv, BY_NAME" : "FORMAT json";
  if (type != "text/csv" && type != kJson && std::ranges::count(kLineTypes, type) == 0) {
    throw HttpError{415, SqlError(sqlstate::kNotSupported, "rows cannot be read from Content-Type \"{}\"",
                                  printable(type, 100))
                             .with_hint("Send application/x-ndjson, application/json or text/csv.")};
  }
  for (const auto& [name, value] : request.parameters) {
    if (name == "column") continue;
    if (std::ranges::count(kFormatOptions, name) == 0) {
      throw SqlError(sqlstate::kInvalidParameter, "unknown parameter \"{}\"", name)
          .with_hint(suggest(name, {std::begin(kFormatOptions), std::end(kFormatOptions)}));
    }
    options += fmt::format(", {} {}", quote_name(name), quote_literal(value));
  }
  return options;
}

std::string column_list(const Request& request) {
  std::vector<std::string> names;
  for (const auto& [name, value] : request.parameters) {
    if (name == "column") names.push_back(quote_name(value));
  }
  return names.empty() ? "" : fmt::format("({})", join(names, ", "));
}

constexpr std::string_view kCopyTag = "COPY ";

// POST /v1/streams/NAME.
class IngestHandler final : public RequestHandler {
 public:
  IngestHandler(Session& session, Exchange& exchange, const Request& request, std::string_view name)
      : exchange_(exchange), ingest_(session, request, name) {}

  Need step() override {
    if (wants_data_) {
      std::string bytes = exchange_.take_body();
      if (bytes.empty() && !exchange_.has_whole_body()) return Need::Input;
      ingest_.feed(std::move(bytes));
    }
    const Event event = ingest_.next();
    wants_data_ = std::holds_alternative<event::CopyWantsData>(event);
    if (const auto* notice = std::get_if<Notice>(&event)) notices_.push_back(error_json(*notice));
    if (const auto* done = std::get_if<event::Done>(&event)) {
      exchange_.respond(
          {.body = fmt::format(
               "{{\"rows\": {}{}}}\n", done->tag.substr(kCopyTag.size()),
               notices_.empty() ? "" : fmt::format(", \"notices\": [{}]", join(notices_, ", ")))});
    }
    return std::holds_alternative<event::Pending>(event) ? Need::Engine : Need::Nothing;
  }

 private:
  Exchange& exchange_;
  Ingest ingest_;
  bool wants_data_ = false;
  std::vector<std::string> notices_;
};

}  // namespace

Ingest::Ingest(Session& session, const Request& request, std::string_view name)
    : session_(session), statements_(session) {
  if (media_type_of(request) == kJson) lines_.emplace();
  statements_.add(fmt::format("BEGIN; COPY {} {} FROM STDIN ({}); COMMIT", name, column_list(request),
                              copy_options(request)));
}

Event Ingest::next() {
  try {
    while (!statements_.is_over()) {
      Event event = statements_.next();
      const auto* done = std::get_if<event::Done>(&event);
      if (!done) return event;
      if (done->tag.starts_with(kCopyTag)) tag_ = done->tag;
    }
  } catch (SqlError& error) {
    // A hint about on_error is of no use to a client that has not written the COPY.
    if (ascii_lower(error.hint).starts_with("with on_error")) error.hint.clear();
    throw;
  }
  session_.sync();
  return event::Done{tag_};
}

void Ingest::feed(std::string bytes) {
  if (bytes.empty()) {
    if (lines_) lines_->finish();
    statements_.portal().copy_done();
  } else {
    if (lines_) lines_->convert(bytes);
    statements_.portal().copy_data(bytes);
  }
}

std::unique_ptr<RequestHandler> ingest_handler(Session& session, Exchange& exchange, const Request& request,
                                               std::string_view name) {
  return std::make_unique<IngestHandler>(session, exchange, request, name);
}

}  // namespace weir::http
