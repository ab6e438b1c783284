#include "server/router.h"

#include "flag_values.h"
#include "server/access.h"

namespace fluister::server {
namespace {

constexpr std::size_t kMaxWarningBytes = 500;

const Route* find_route(const Routes& routes, std::string_view path) {
  const auto route = std::ranges::find_if(routes, [&](const Route& known) {
    return known.path.ends_with('*') ? path.starts_with(known.path.substr(0, known.path.size() - 1))
                                     : path == known.path;
  });
  return route != routes.end() ? &*route : nullptr;
}

// The file that `path` names in the public folder. Empty if there is none, or if it lies outside the folder.
std::filesystem::path find_public_file(const std::filesystem::path& folder, const std::string& path) {
  if (folder.empty() || !path.starts_with('/') || path.find_first_of(std::string_view("\\:\0", 3)) != std::string::npos)
    return {};
  std::error_code error;
  const std::filesystem::path base = canonical(folder, error);
  if (error) return {};
  const std::filesystem::path file = canonical(base / ('.' + path + (path.ends_with('/') ? "index.html" : "")), error);
  const bool is_inside = !error && std::ranges::mismatch(base, file).in1 == base.end();
  return is_inside && is_regular_file(file, error) ? file : std::filesystem::path();
}

class RoutedExchange final : public Exchange {
 public:
  RoutedExchange(Service& service, const Routes& routes)
      : service_(service), settings_(service.settings), routes_(routes) {
    response.headers = {{"X-Content-Type-Options", "nosniff"}, {"Cache-Control", "no-store"}};
  }
  RoutedExchange(const RoutedExchange&) = delete;
  RoutedExchange& operator=(const RoutedExchange&) = delete;

  // A WebSocket is counted when it ends.
  ~RoutedExchange() override {
    if (response.conversation) return;
    service_.metrics.count_reply(route_ != nullptr ? route_->path : "other",
                                 has_reply_ ? response.status : kClientLeft);
  }

  // Runs the checks that need only the headers.
  void begin() override {
    const bool has_prefix = request.path.starts_with(settings_.route_prefix);
    const std::string path = has_prefix ? request.path.substr(settings_.route_prefix.size()) : "";
    route_ = find_route(routes_, path);
    check_origin(settings_, request, response);
    if (request.method != "POST" && request.has_body)
      throw Refusal(400, "unexpected_body", "Only a POST may have a body.");
    const bool reads = request.method == "GET" || request.method == "HEAD";
    if (route_ == nullptr && reads && !request.is_websocket)
      public_file_ = find_public_file(settings_.public_folder, path);
    if (!public_file_.empty()) return;
    if (route_ == nullptr && reads && !path.empty() && !find_public_file(settings_.public_folder, path + '/').empty()) {
      response.add_header("Location", percent_encoded(path.substr(path.rfind('/') + 1)) + '/');
      throw Refusal(301, "moved", "The address of a folder ends in a slash.");
    }
    if (route_ == nullptr) throw unknown_route(path);
    if (request.method == "OPTIONS") return;

    const bool takes_form = std::holds_alternative<Route::Post>(route_->handler);
    if (takes_form ? request.method != "POST" : !reads) {
      response.add_header("Allow", takes_form ? "POST, OPTIONS" : "GET, HEAD, OPTIONS");
      throw Refusal(405, "method_not_allowed", fmt::format("This route takes {}.", takes_form ? "POST" : "GET"));
    }
    if (route_->needs_key) check_key(settings_, request);
    if (!route_->token.empty() && !is_same_secret(request.header("Fluister-Token"), route_->token))
      throw missing_token();
    if (std::holds_alternative<Route::Socket>(route_->handler) != request.is_websocket)
      throw Refusal(400, "wrong_protocol",
                    fmt::format("This route takes {} WebSocket.", request.is_websocket ? "no" : "only a"));
    if (!takes_form) return;
    job_ = std::make_shared<Job>(service_, request, route_->file_field);
    needs_slot() ? service_.admission.check() : service_.admission.expect_open();
  }

  void take_body(std::string_view bytes) override { job_->form.add(bytes); }

  void answer() override {
    has_reply_ = true;
    if (route_ == nullptr) {
      response.file = public_file_;
      response.type = media_type(public_file_, /*may_run=*/true);
    } else if (job_) {
      run_job();
    } else if (request.method == "OPTIONS") {
      return;
    } else if (const auto* socket = std::get_if<Route::Socket>(&route_->handler)) {
      accept(*socket);
    } else {
      std::get<Route::Get>(route_->handler)(service_, request, response);
    }
  }

  void refuse(const Refusal& refusal) override {
    has_reply_ = true;
    response = {.status = refusal.status, .headers = std::move(response.headers)};
    if (refusal.status == 429) response.add_header("Retry-After", "1");
    if (refusal.status == 401) response.add_header("WWW-Authenticate", "Bearer");
    reply_json(response,
               route_ != nullptr && route_->has_plain_errors ? Json{{"error", refusal.what()}} : error_json(refusal));
    if (route_ != nullptr) log_refusal(settings_, route_->path, refusal);
  }

 private:
  // The library's own thread does its transcribing, and a busy server must still save corrections.
  bool needs_slot() const { return route_->token.empty(); }

  Refusal unknown_route(const std::string& path) const {
    std::string hint;
    if (find_route(routes_, "/v1" + path) != nullptr) hint = " The client's base URL must end in /v1.";
    if (path.starts_with("/v1/") && find_route(routes_, path.substr(3)) != nullptr)
      hint = " The client adds the rest itself, so leave /v1 out of its base URL.";
    return {404, "unknown_route", fmt::format("There is no route {}.{}", request.path, hint)};
  }

  void run_job() {
    job_->form.finish();
    if (needs_slot()) job_->slot = service_.admission.enter();
    std::get<Route::Post>(route_->handler)(job_, response);
    if (response.stream) return;  // The events carry the warnings.
    if (!job_->lost_spans().empty()) response.add_header("Fluister-Status", "incomplete");
    for (const std::string& warning : job_->take_warnings())
      response.add_header("Fluister-Warning", warning.substr(0, kMaxWarningBytes));
  }

  // A browser cannot read the reply to a failed handshake, so later errors are sent as messages.
  void accept(const Route::Socket& socket) {
    const std::string offered = request.header("Sec-WebSocket-Protocol");
    for (const std::string_view protocol : cli::split(offered, ',')) {
      if (socket.subprotocol != nullptr && plain_line(protocol) == socket.subprotocol)
        response.add_header("Sec-WebSocket-Protocol", socket.subprotocol);
    }
    response.max_silence = socket.max_silence;
    response.conversation = [&service = service_, &socket, route = route_, asked = request](Peer& peer) {
      try {
        service.admission.check();
        socket.converse(service, asked, peer);
        service.metrics.count_reply(route->path, 101);
      } catch (...) {
        const Refusal refusal = current_refusal();
        service.metrics.count_reply(route->path, refusal.status);
        if (refusal.status == kClientLeft) return;
        log_refusal(service.settings, route->path, refusal);
        Json event = error_event(refusal);
        event["event_id"] = "event_" + random_id();  // The Realtime API has one in every event.
        peer.send(dump(event));
      }
    };
  }

  Service& service_;
  const Settings& settings_;
  const Routes& routes_;
  const Route* route_ = nullptr;
  std::filesystem::path public_file_;
  std::shared_ptr<Job> job_;
  bool has_reply_ = false;
};

}  // namespace

std::unique_ptr<Exchange> make_exchange(Service& service, const Routes& routes) {
  return std::make_unique<RoutedExchange>(service, routes);
}

}  // namespace fluister::server
