#include "server/server.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "failure.h"
#include "server/access.h"
#include "server/library/library.h"
#include "server/network/network.h"
#include "server/router.h"
#include "server/wyoming/session.h"
#include "this_process.h"

namespace fluister::server {
namespace {

constexpr int kMaxRequests = 1000;
constexpr double kMaxClientTimeout = 86'400;
constexpr std::uint64_t kDiscardedBeyondUpload = 200'000'000;
constexpr std::uint64_t kUncountedDiskBytes = 1 << 20;
constexpr std::uint64_t kUncountedMemoryBytes = 1 << 17;
constexpr std::chrono::milliseconds kStopPollInterval{20};

void check_settings(const Settings& settings) {
  validate(settings.options);
  for (const int port : {settings.port, settings.wyoming_port.value_or(0)}) {
    if (port < 0 || port > 65535) cli::fail_usage("The port is {}; it must be from 0 to 65535.", port);
  }
  if (settings.client_timeout < 1 || settings.client_timeout > kMaxClientTimeout)
    cli::fail_usage("The timeout for clients must be from 1 to {} seconds.", kMaxClientTimeout);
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

Routes all_routes(const Settings& settings, Library* library) {
  Routes routes;
  add_whisper_cpp_routes(routes, settings);  // Added first, because the user may set its path to one of the others.
  add_openai_routes(routes);
  add_realtime_route(routes);
  add_asr_webservice_routes(routes);
  add_page_routes(routes);
  add_live_route(routes);
  if (library != nullptr) library->add_routes(routes);
  routes.push_back({"/metrics", answer_metrics});
  if (!settings.public_folder.empty() && exists(settings.public_folder / "index.html"))
    std::erase_if(routes, [](const Route& route) { return route.path == "/"; });
  return routes;
}

// Binds a port of the settings' host, and returns its URL.
std::string bind_port(Network& network, const Settings& settings, int wanted, Network::Protocol protocol) {
  const bool is_http = protocol == Network::Protocol::http;
  std::optional<int> port = network.listen(settings.host, wanted, protocol);
  if (!port && is_http && settings.takes_any_port) port = network.listen(settings.host, 0, protocol);
  if (!port) {
    throw Error(
        ErrorKind::network,
        fmt::format("Cannot listen on port {} of {}: it is in use or not allowed, or the host is not an address "
                    "of this machine. Choose another {} or --host.",
                    wanted, settings.host, is_http ? "--port" : "--wyoming-port"));
  }
  const bool needs_brackets = settings.host.find(':') != std::string::npos;
  return fmt::format("{}://{}:{}", is_http ? "http" : "tcp", needs_brackets ? '[' + settings.host + ']' : settings.host,
                     *port);
}

void warn_of_open_ports(const Settings& settings) {
  if (is_loopback(settings.host)) return;
  if (settings.api_key.empty())
    settings.on_warning("Anyone who can reach this machine can use the server. Give --api-key to prevent that.");
  if (settings.wyoming_port)
    settings.on_warning(
        "The Wyoming protocol has no keys, so anyone who can reach its port can use it, even with --api-key. "
        "Only a firewall prevents that.");
}

// Keeps listening until the running requests have finished, so that new clients learn why they are refused.
void run_until(const Cancellation& stop, Service& service, const Network& network) {
  while (!stop.requested()) std::this_thread::sleep_for(kStopPollInterval);
  service.admission.close();
  if (const int running = network.busy_connections(); running > 0)
    service.settings.on_note(fmt::format("Finishing the running requests: {}. Ctrl-C ends them at once.", running));
  while (network.busy_connections() > 0) std::this_thread::sleep_for(kStopPollInterval);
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
  cli::return_freed_memory();
  UploadFolder uploads(settings.temporary_folder);
  Budget disk(settings.max_requests * settings.max_upload, kUncountedDiskBytes);
  Budget memory(settings.max_requests * kMaxMessageBytes, kUncountedMemoryBytes);
  Network network({std::chrono::duration<double>(settings.client_timeout), settings.max_upload + kDiscardedBeyondUpload,
                   memory, settings.on_warning});
  Addresses addresses = {bind_port(network, settings, settings.port, Network::Protocol::http)};
  if (settings.wyoming_port)
    addresses.wyoming = bind_port(network, settings, *settings.wyoming_port, Network::Protocol::tcp);
  std::unique_ptr<Store> store = open_store(settings);
  Service service = {settings, {uploads, settings.max_upload, disk, memory}, Models(settings, load())};
  const std::unique_ptr<Library> library = store ? std::make_unique<Library>(service, std::move(store)) : nullptr;
  if (library) addresses.library = "/#token=" + library->token();
  const Routes routes = all_routes(settings, library.get());
  warn_of_open_ports(settings);
  on_ready(addresses);

  // The network stops before what its handlers use is destroyed, also after an exception.
  const std::unique_ptr<Network, void (*)(Network*)> running(&network, [](Network* started) { started->stop(); });
  network.start({[&] { return make_exchange(service, routes); }, [&](Peer& peer) { serve_wyoming(service, peer); }});
  run_until(stop, service, network);
}

}  // namespace fluister::server
