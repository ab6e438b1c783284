#include <future>

#include "fluister/live.h"
#include "server/http_server.h"
#include "server/routes.h"

namespace fluister::server {
namespace {

using httplib::ws::WebSocket;

constexpr std::chrono::seconds kCloseTimeout(5);

// One WebSocket connection to /api/live.
//
// A read from the socket blocks and cannot be interrupted, so a connection uses two threads. The connection's own
// thread runs receive_audio(), which adds the client's samples to the transcriber. It stops reading while the
// transcriber's buffer is full, which slows down the client. A second thread runs send_updates(), which runs the model
// and sends the text.
//
// The stream ends normally when the client sends "end" or the server shuts down. The sender then sends the remaining
// words and "done". If either thread fails, or the client disconnects, `stop_` cancels the other thread. The reader may
// still be blocked in a read after the sender has ended, so the sender waits kCloseTimeout for it and then shuts down
// the socket.
class LiveConnection {
 public:
  LiveConnection(Service& service, const Request& request, WebSocket& socket)
      : service_(service),
        socket_(socket),
        slot_(service.admission.enter()),
        model_(service.models.find(request.get_param_value("model"))),
        transcriber_(model_->model, options_of(request)) {}

  void run() {
    socket_.send(dump({{"type", "ready"},
                       {"model", model_->name},
                       {"encoder", model_->model.encode_device().name},
                       {"decoder", model_->model.decode_device().name}}));
    const socket_t connection = current_connection();
    std::promise<void> reader_end;
    const std::future<void> reading = reader_end.get_future();
    std::future<void> sending = std::async(std::launch::async, [&] {
      send_updates();
      // Without this, the pings of an idle client would keep the reader waiting for ever.
      if (reading.wait_for(kCloseTimeout) == std::future_status::timeout) hang_up(connection);
    });
    try {
      if (!receive_audio()) stop_.request();
      reader_end.set_value();
    } catch (...) {
      stop_.request();
      reader_end.set_value();
      sending.wait();
      // A cancellation means that the sender ended first, and it has already told the client why.
      if (current_refusal().status != kClientLeft) throw;
    }
  }

 private:
  TranscribeOptions options_of(const Request& request) {
    const auto find = [&](const char* name) {
      const std::string value = request.get_param_value(name);
      return value.empty() ? std::nullopt : std::optional(value);
    };
    TranscribeOptions options = options_with(service_.settings, find("language"), find("prompt"));
    if (const auto task = find("task")) options.task = parse_task(*task);
    options.on_note = service_.settings.on_note;
    options.on_warning = [this](std::string_view message) {
      socket_.send(dump({{"type", "warning"}, {"message", message}}));
    };
    options.cancellation = &stop_;
    return options;
  }

  void finish() {
    const std::lock_guard lock(mutex_);
    is_finished_ = true;
    transcriber_.finish();
  }

  // Returns true if the client sent "end", and false if it disconnected or the sender has ended.
  bool receive_audio() {
    for (std::string message; !stop_.requested();) {
      const httplib::ws::ReadResult kind = socket_.read(message);
      if (kind == httplib::ws::ReadResult::Fail) return false;
      if (kind == httplib::ws::ReadResult::Text) {
        if (message != "end")
          throw Refusal(400, "invalid_message", "Send samples in binary messages, and then the text 'end'.");
        finish();
        return true;
      }
      transcriber_.wait_for_room(&stop_);
      const std::lock_guard lock(mutex_);
      if (is_finished_) continue;
      transcriber_.add_bytes(std::as_bytes(std::span(message)));
      service_.metrics.count_audio(static_cast<double>(message.size()) / (2 * kSampleRate));
    }
    return false;
  }

  void send_updates() {
    try {
      while (!transcriber_.ended()) {
        if (service_.admission.is_closed()) finish();
        const std::optional<LiveUpdate> update = transcriber_.next(std::chrono::milliseconds(100));
        if (update && !socket_.send(format_live_update(*update))) stop_.request();
      }
      socket_.send(dump({{"type", "done"}}));
    } catch (...) {
      if (!stop_.requested()) socket_.send(dump(error_event(current_refusal())));
    }
    stop_.request();
  }

  Service& service_;
  WebSocket& socket_;
  Admission::Slot slot_;
  SharedModel model_;
  Cancellation stop_;
  LiveTranscriber transcriber_;
  std::mutex mutex_;  // Guards is_finished_, so that no audio is added after finish().
  bool is_finished_ = false;
};

// A browser cannot read the reply to a failed handshake, so errors are sent as WebSocket messages.
void answer_live(Service& service, const Request& request, WebSocket& socket) {
  int status = 101;
  try {
    LiveConnection(service, request, socket).run();
  } catch (...) {
    const Refusal refusal = current_refusal();
    status = refusal.status;
    socket.send(dump(error_event(refusal)));
  }
  service.metrics.count_reply("/api/live", status);
  socket.close();
}

}  // namespace

void add_live_route(Routes& routes) { routes.push_back({"/api/live", answer_live}); }

}  // namespace fluister::server
