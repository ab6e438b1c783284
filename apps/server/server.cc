#include "server/server.h"

#include <algorithm>
#include <cstdlib>
#include <future>
#include <thread>

#include "failure.h"
#include "fluister/output.h"
#include "server/access.h"
#include "server/connection_threads.h"
#include "server/http_server.h"
#include "server/library/library.h"
#include "server/routes.h"

namespace fluister::server {
namespace {

using Handling = httplib::Server::HandlerResponse;

constexpr int kMaxRequests = 1000;
// Threads beyond max_requests. They serve idle connections, refusals and cheap routes while every admission slot is
// taken.
constexpr int kSpareThreads = 256;
constexpr std::chrono::seconds kSocketTimeout{60};
// How much of an oversized upload is read and discarded. A client that sends its whole body before it reads would not
// see the error if the rest were left unread.
constexpr std::uint64_t kMaxDiscardedBytes = 200'000'000;
constexpr std::uint64_t kFormOverhead = 1 << 17;
constexpr std::chrono::milliseconds kStopPollInterval{20};

void check_settings(const Settings& settings) {
  validate(settings.options);
  if (settings.port < 0 || settings.port > 65535)
    cli::fail_usage("The port is {}; it must be from 0 to 65535.", settings.port);
  if (settings.max_requests < 1 || settings.max_requests > kMaxRequests)
    cli::fail_usage("The limit on requests is {}; it must be from 1 to {}.", settings.max_requests, kMaxRequests);
  if (settings.max_seconds <= 0) cli::fail_usage("The limit on a file's duration must be above 0.");
  for (const std::string& origin : settings.allowed_origins) {
    if (origin != "*" &&
        (origin.find("://") == std::string::npos || std::count(origin.begin(), origin.end(), '/') != 2))
      cli::fail_usage("'{}' is not an origin. Give * or an origin such as https://a.example:8443, without a path.",
                      origin);
  }
  for (const std::filesystem::path& folder : {settings.model_folder, settings.public_folder}) {
    if (std::error_code ignored; !folder.empty() && !std::filesystem::is_directory(folder, ignored))
      cli::fail_file("There is no folder {}.", folder.string());
  }
}

void answer_metrics(Service& service, const Request& /*request*/, Response& response) {
  response.set_content(service.metrics.format(*service.models.default_model(), service.admission.running()),
                       "text/plain; version=0.0.4; charset=utf-8");
}

// Dispatches each request to its route, or refuses it before its body is read.
class Router {
 public:
  Router(Service& service, Library* library, httplib::Server& http) : service_(service), settings_(service.settings) {
    add_whisper_cpp_routes(routes_, settings_);  // Added first, because the user may set its path to one of OpenAI's.
    add_openai_routes(routes_);
    add_page_routes(routes_);
    add_live_route(routes_);
    if (library != nullptr) library->add_routes(routes_);
    routes_.push_back({"/metrics", answer_metrics});
    if (!settings_.public_folder.empty()) {
      http.set_mount_point(settings_.route_prefix + "/", settings_.public_folder.string());
      if (exists(settings_.public_folder / "index.html"))
        std::erase_if(routes_, [](const Route& route) { return route.path == "/"; });
    }

    http.set_expect_100_continue_handler([this](const Request& request, Response& response) {
      return attempt(request, response, [&] { screen(request, response); }) ? 100 : response.status;
    });
    http.set_pre_routing_handler([this](const Request& request, Response& response) {
      Handling handling = Handling::Handled;
      attempt(request, response, [&] { handling = begin(request, response); });
      return handling;
    });
    http.Post(".*", [this](const Request& request, Response& response, const httplib::ContentReader& reader) {
      attempt(request, response, [&] { run_job(request, response, reader); });
    });
    http.WebSocket(".*", [this](const Request& request, httplib::ws::WebSocket& socket) {
      std::get<Route::Socket>(find(request)->handler)(service_, request, socket);
    });
    http.set_logger([this](const Request& request, const Response& response) {
      const Route* route = find(request);
      service_.metrics.count_reply(route != nullptr ? route->path : "other", response.status);
    });
  }

 private:
  const Route* find(const Request& request) const {
    if (!request.path.starts_with(settings_.route_prefix)) return nullptr;
    const std::string_view path = std::string_view(request.path).substr(settings_.route_prefix.size());
    const auto route = std::find_if(routes_.begin(), routes_.end(), [&](const Route& known) {
      return known.path.ends_with('*') ? path.starts_with(known.path.substr(0, known.path.size() - 1))
                                       : path == known.path;
    });
    return route != routes_.end() ? &*route : nullptr;
  }

  // Returns whether `action` succeeded. If not, the response says why.
  template <typename Action>
  bool attempt(const Request& request, Response& response, const Action& action) const {
    try {
      action();
      return true;
    } catch (...) {
      const Refusal refusal = current_refusal();
      const Route* route = find(request);
      response.status = refusal.status;
      if (refusal.status == 429) response.set_header("Retry-After", "1");
      if (refusal.status == 401) response.set_header("WWW-Authenticate", "Bearer");
      reply_json(response,
                 route != nullptr && route->has_plain_errors ? Json{{"error", refusal.what()}} : error_json(refusal));
      if (route != nullptr)
        (refusal.status < 500 ? settings_.on_note : settings_.on_warning)(
            fmt::format("{}: {} {}", route->path, refusal.status, refusal.what()));
      return false;
    }
  }

  // Runs the checks that need only the headers, and returns the route. Returns null for a file in the public folder.
  const Route* screen(const Request& request, Response& response) const {
    check_origin(settings_, request, response);
    const Route* route = find(request);
    const bool reads = request.method == "GET" || request.method == "HEAD";
    const std::uint64_t length = request.get_header_value_u64("Content-Length");
    if (request.method != "POST" && (length > 0 || request.has_header("Transfer-Encoding")))
      throw Refusal(400, "unexpected_body", "Only a POST may have a body.");
    if (route == nullptr && reads && !settings_.public_folder.empty() && !request.has_header("Upgrade")) return nullptr;
    if (route == nullptr) throw Refusal(404, "unknown_route", fmt::format("There is no route {}.", request.path));
    if (request.method == "OPTIONS") return route;
    const bool takes_form = std::holds_alternative<Route::Post>(route->handler);
    if (takes_form ? request.method != "POST" : !reads) {
      response.set_header("Allow", takes_form ? "POST, OPTIONS" : "GET, HEAD, OPTIONS");
      throw Refusal(405, "method_not_allowed", fmt::format("This route takes {}.", takes_form ? "POST" : "GET"));
    }
    if (route->needs_key) check_key(settings_, request);
    if (!route->token.empty() && !is_same_secret(request.get_header_value("Fluister-Token"), route->token))
      throw missing_token();
    if (std::holds_alternative<Route::Socket>(route->handler) != request.has_header("Sec-WebSocket-Key"))
      throw Refusal(400, "wrong_protocol", "Only /api/live accepts a WebSocket, and it accepts nothing else.");
    if (length > settings_.max_upload + kFormOverhead) throw too_large(settings_.max_upload);
    if (takes_form) service_.admission.check();
    return route;
  }

  Handling begin(const Request& request, Response& response) const {
    const Route* route = screen(request, response);
    if (request.method == "OPTIONS") return Handling::Handled;
    if (route == nullptr || !std::holds_alternative<Route::Get>(route->handler)) return Handling::Unhandled;
    std::get<Route::Get>(route->handler)(service_, request, response);
    return Handling::Handled;
  }

  void run_job(const Request& request, Response& response, const httplib::ContentReader& reader) const {
    const auto job = std::make_shared<Job>(service_, request);
    job->form.read(request, response, reader, service_.uploads, settings_.max_upload);
    std::get<Route::Post>(find(request)->handler)(job, response);
    if (job.use_count() > 1) return;  // The handler kept the job to stream events, which carry the warnings.
    if (!job->lost_spans().empty()) response.set_header("Fluister-Status", "incomplete");
    for (const std::string& warning : job->take_warnings())
      response.set_header("Fluister-Warning", plain_line(warning).substr(0, 500));
  }

  Service& service_;
  const Settings& settings_;
  Routes routes_;
};

void configure(httplib::Server& http, const Settings& settings) {
  http.new_task_queue = [&settings] { return new ConnectionThreads(settings.max_requests + kSpareThreads); };
  // cpp-httplib's default options would let a second server bind the same port unnoticed.
  http.set_socket_options([]([[maybe_unused]] auto socket) {
#if !defined(_WIN32)
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
#endif
  });
  http.set_tcp_nodelay(true);
  http.set_read_timeout(kSocketTimeout);
  http.set_write_timeout(kSocketTimeout);
  http.set_payload_max_length(settings.max_upload + kMaxDiscardedBytes);
  http.set_default_headers({{"X-Content-Type-Options", "nosniff"}, {"Cache-Control", "no-store"}});
}

// Binds the port and returns the server's URL.
std::string bind_port(httplib::Server& http, const Settings& settings) {
  int port = settings.port;
  if (port == 0 || !http.bind_to_port(settings.host, port)) {
    http.stop();  // Resets cpp-httplib's state after a failed bind.
    port = port == 0 || settings.takes_any_port ? http.bind_to_any_port(settings.host) : -1;
  }
  if (port < 0) {
    throw Error(
        ErrorKind::network,
        fmt::format(
            "Cannot listen on port {} of {}: it is in use or not allowed, or the host is not an address of this "
            "machine. Choose another --port or --host.",
            settings.port, settings.host));
  }
  const bool needs_brackets = settings.host.find(':') != std::string::npos;
  return fmt::format("http://{}:{}", needs_brackets ? '[' + settings.host + ']' : settings.host, port);
}

// A server that was not told where its library is must still start, as in a container without a home folder.
std::unique_ptr<Store> open_store(const Settings& settings) try {
  return settings.data_folder.empty() ? nullptr : std::make_unique<Store>(settings.data_folder);
} catch (const Error& error) {
  if (settings.needs_library) throw;
  settings.on_warning(fmt::format(
      "The page will keep no recordings. {} Give --data-dir another folder, or give --no-library.", error.what()));
  return nullptr;
}

}  // namespace

void serve(const Settings& given, const std::function<NamedModel()>& load, const Cancellation& stop,
           const std::function<void(const Addresses&)>& on_ready) {
  Settings settings = given;
  if (const char* key = std::getenv("FLUISTER_API_KEY"); key != nullptr && settings.api_key.empty())
    settings.api_key = key;
  check_settings(settings);
  UploadFolder uploads(settings.temporary_folder);
  HttpServer http;
  configure(http, settings);
  const std::string address = bind_port(http, settings);
  std::unique_ptr<Store> store = open_store(settings);
  Service service = {settings, uploads, Models(settings, load())};
  const std::unique_ptr<Library> library = store ? std::make_unique<Library>(service, std::move(store)) : nullptr;
  const Router router(service, library.get(), http);
  if (!is_loopback(settings.host) && settings.api_key.empty())
    settings.on_warning("Anyone who can reach this machine can use the server. Give --api-key to prevent that.");
  on_ready({address, library ? "/#token=" + library->token() : ""});

  std::future<bool> listening = std::async(std::launch::async, [&] { return http.listen_after_bind(); });
  while (listening.wait_for(kStopPollInterval) != std::future_status::ready) {
    if (!stop.requested()) continue;
    const bool was_closed = service.admission.is_closed();
    service.admission.close();
    // Keep listening until the running requests have finished. New clients then learn why they are refused, and stop()
    // would cut off event streams.
    const int running = service.admission.running();
    if (running == 0 && http.is_running()) {
      http.stop();
      break;
    }
    if (running > 0 && !was_closed)
      settings.on_note(fmt::format("Finishing the running requests: {}. Ctrl-C ends them at once.", running));
  }
  if (!listening.get()) throw Error(ErrorKind::network, "The server can no longer accept connections.");
}

}  // namespace fluister::server
