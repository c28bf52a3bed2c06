#include "connectors/webhook/http_client.h"

#include <curl/curl.h>

#include <algorithm>

#include "common/strings.h"

namespace weir {
namespace {

// Ends the transfer once it has enough, since a body need not end at all.
size_t keep_start(char* bytes, size_t /*one*/, size_t count, void* kept) {
  // Far more than is shown, so that a secret that it echoes is still whole when it is hidden.
  constexpr size_t kKeptBytes = size_t{64} << 10;
  std::string& text = *static_cast<std::string*>(kept);
  const size_t taken = std::min(count, kKeptBytes - text.size());
  text.append(bytes, taken);
  return taken;
}

int stop_if_closed(void* supervisor, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                   curl_off_t /*sent*/) {
  return static_cast<int>(static_cast<Supervisor*>(supervisor)->is_closed());
}

void check_url(std::string_view option, const std::string& url, std::string_view example) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  const std::string lower = ascii_lower(url);
  if ((lower.starts_with("http://") || lower.starts_with("https://")) &&
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK)
    return;
  throw SqlError(sqlstate::kInvalidParameter, "option \"{}\" is not an http or https URL", option)
      .with_hint(fmt::format("Write '{}', say.", example));
}

}  // namespace

HttpClient::HttpClient(const std::string& url, const std::string& proxy, std::chrono::milliseconds timeout,
                       Supervisor& supervisor)
    : supervisor_(supervisor), handle_(curl_easy_init(), curl_easy_cleanup) {
  check_url("url", url, "https://example.com/hook");
  if (!proxy.empty()) check_url("proxy", proxy, "http://proxy.example.com:3128");
  CURL* handle = handle_.get();
  WEIR_ASSERT(handle);
  curl_easy_setopt(handle, CURLOPT_URL, url.c_str());
  // Setting these two, even to nothing, keeps libcurl from reading http_proxy, no_proxy and the like.
  curl_easy_setopt(handle, CURLOPT_PROXY, proxy.c_str());
  curl_easy_setopt(handle, CURLOPT_NOPROXY, "");
  curl_easy_setopt(handle, CURLOPT_USERAGENT, "weir/" WEIR_VERSION);
  curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, static_cast<long>(timeout.count()));
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep_start);
  curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, stop_if_closed);
  curl_easy_setopt(handle, CURLOPT_XFERINFODATA, &supervisor);
}

HttpClient::Response HttpClient::post(const std::vector<std::string>& headers, std::string_view body) {
  // An empty Expect spares a large body a round trip.
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> list(curl_slist_append(nullptr, "Expect:"),
                                                                curl_slist_free_all);
  for (const std::string& header : headers) WEIR_ASSERT(curl_slist_append(list.get(), header.c_str()));
  Response response;
  CURL* handle = handle_.get();
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, list.get());
  curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  curl_easy_setopt(handle, CURLOPT_POSTFIELDS, body.data());
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &response.words);
  const CURLcode code = curl_easy_perform(handle);
  supervisor_.check_open();
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &response.status);
  // A final status is the answer, whatever becomes of the body after it.
  if (response.status < 200)
    return {.words = curl_easy_strerror(code == CURLE_OK ? CURLE_GOT_NOTHING : code)};
  curl_off_t seconds = 0;
  curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
  response.retry_after = std::chrono::seconds(seconds);
  const char* location = nullptr;
  curl_easy_getinfo(handle, CURLINFO_REDIRECT_URL, &location);
  if (location) response.location = location;
  return response;
}

}  // namespace weir
