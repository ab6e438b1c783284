#include "hub/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <exception>

#include "base/errors.h"
#include "hub/system_network.h"

namespace fluister::hub {
namespace {

struct Transfer {
  CURL* curl;
  const Request& request;
  const Cancellation* cancellation;
  std::uint64_t bytes_received = 0;
  std::exception_ptr exception;  // Stored here, because an exception must not unwind through libcurl.
};

template <typename Value>
void set(CURL* curl, CURLoption option, Value value) {
  const CURLcode code = curl_easy_setopt(curl, option, value);
  if (code != CURLE_OK) {
    fail(ErrorKind::network, "libcurl refuses its option {}: {}.", static_cast<int>(option), curl_easy_strerror(code));
  }
}

long status_of(CURL* curl) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return status;
}

// Returns a header of the last response, after any redirects.
std::string header_of(CURL* curl, const char* name) {
  curl_header* header = nullptr;
  return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : "";
}

Fault fault_of(CURL* curl, CURLcode code) {
  // libcurl reports a proxy's refusal to open a tunnel with the code of a broken connection.
  long tunnel_status = 0;
  curl_easy_getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
  if (tunnel_status >= 300) return Fault::unreachable;
  switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_PROXY:
    case CURLE_SSL_CONNECT_ERROR:
      return Fault::unreachable;
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return Fault::interrupted;
    default:
      return Fault::permanent;
  }
}

std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  const long status = status_of(transfer.curl);
  if (status != 200 && status != 206) return 0;
  try {
    const std::uint64_t start = status == 206 ? transfer.request.first_byte : 0;
    transfer.request.on_data(start + transfer.bytes_received, {bytes, count});
    transfer.bytes_received += count;
    return count;
  } catch (...) {
    transfer.exception = std::current_exception();
    return 0;
  }
}

// libcurl calls this about once a second even when nothing arrives.
int should_stop(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  const Cancellation* cancellation = static_cast<Transfer*>(context)->cancellation;
  return cancellation != nullptr && cancellation->requested() ? 1 : 0;
}

void choose_certificates(CURL* curl, const HubOptions& options) {
  const curl_version_info_data& library = *curl_version_info(CURLVERSION_NOW);
  std::filesystem::path file = options.certificate_file;
  if (file.empty() && library.cainfo == nullptr && library.capath == nullptr) file = system_certificate_file();
  if (!file.empty()) set(curl, CURLOPT_CAINFO, file.string().c_str());
  if (!options.certificate_folder.empty()) set(curl, CURLOPT_CAPATH, options.certificate_folder.string().c_str());
  // Like browsers, tolerate a missing revocation list in Schannel. Certificates of corporate proxies seldom name one.
  set(curl, CURLOPT_SSL_OPTIONS, long{CURLSSLOPT_REVOKE_BEST_EFFORT});
}

void choose_proxy(CURL* curl, const HubOptions& options) {
  const std::optional<Proxy> proxy = system_proxy(options.endpoint);
  if (!proxy) return;
  set(curl, CURLOPT_PROXY, proxy->address.c_str());
  set(curl, CURLOPT_NOPROXY, proxy->exceptions.c_str());
  // With an empty user name, libcurl authenticates as the current Windows user.
  set(curl, CURLOPT_PROXYAUTH, CURLAUTH_NEGOTIATE | CURLAUTH_NTLM);
  set(curl, CURLOPT_PROXYUSERPWD, ":");
}

void configure(CURL* curl, const HubOptions& options, const std::string& token) {
  set(curl, CURLOPT_USERAGENT, "fluister/" FLUISTER_VERSION);
  set(curl, CURLOPT_NOSIGNAL, 1L);
  set(curl, CURLOPT_PROTOCOLS_STR, options.endpoint.starts_with("https:") ? "https" : "http,https");
  set(curl, CURLOPT_FOLLOWLOCATION, 1L);
  set(curl, CURLOPT_MAXREDIRS, 10L);
  const auto timeout = static_cast<long>(std::clamp<std::int64_t>(options.stall_timeout.count(), 1, 86'400));
  set(curl, CURLOPT_CONNECTTIMEOUT, timeout);
  set(curl, CURLOPT_LOW_SPEED_TIME, timeout);
  set(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  choose_certificates(curl, options);
  choose_proxy(curl, options);
  if (!token.empty()) {
    if (token.find_first_of("\r\n") != std::string::npos) {
      fail(ErrorKind::invalid_argument, "The Hugging Face token holds a line break. Copy it again.");
    }
    // libcurl drops credentials when a redirect changes the host, port or scheme.
    set(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(curl, CURLOPT_XOAUTH2_BEARER, token.c_str());
  }
  set(curl, CURLOPT_WRITEFUNCTION, receive);
  set(curl, CURLOPT_XFERINFOFUNCTION, should_stop);
  set(curl, CURLOPT_NOPROGRESS, 0L);
}

CURL* start_curl() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* curl = started == CURLE_OK ? curl_easy_init() : nullptr;
  if (curl == nullptr) fail(ErrorKind::network, "libcurl does not start: {}.", curl_easy_strerror(started));
  return curl;
}

}  // namespace

HttpClient::HttpClient(const HubOptions& options) : options_(options), curl_(start_curl(), curl_easy_cleanup) {
  configure(curl_.get(), options_, options_.token);
}

void HttpClient::drop_token() {
  curl_easy_reset(curl_.get());
  configure(curl_.get(), options_, "");
}

Response HttpClient::get(const Request& request) {
  throw_if_cancelled(options_.cancellation);
  CURL* curl = curl_.get();
  Transfer transfer{.curl = curl, .request = request, .cancellation = options_.cancellation};
  const std::string url = options_.endpoint.substr(0, options_.endpoint.find_last_not_of('/') + 1) + request.path;
  const std::string range = fmt::format("{}-", request.first_byte);
  std::array<char, CURL_ERROR_SIZE> message{};
  set(curl, CURLOPT_URL, url.c_str());
  set(curl, CURLOPT_RANGE, request.first_byte > 0 ? range.c_str() : nullptr);
  set(curl, CURLOPT_WRITEDATA, &transfer);
  set(curl, CURLOPT_XFERINFODATA, &transfer);
  set(curl, CURLOPT_ERRORBUFFER, message.data());
  const CURLcode code = curl_easy_perform(curl);
  set(curl, CURLOPT_ERRORBUFFER, static_cast<char*>(nullptr));

  if (transfer.exception) std::rethrow_exception(transfer.exception);
  throw_if_cancelled(options_.cancellation);
  Response response{.status = status_of(curl),
                    .link = header_of(curl, "Link"),
                    .retry_after = header_of(curl, "Retry-After"),
                    .rate_limit = header_of(curl, "RateLimit")};
  // A write error only means that receive() rejected the body of an HTTP error.
  if (code != CURLE_OK && code != CURLE_WRITE_ERROR) {
    response.fault = fault_of(curl, code);
    response.failure = message.front() != '\0' ? message.data() : curl_easy_strerror(code);
  }
  return response;
}

}  // namespace fluister::hub
