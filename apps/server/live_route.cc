#include "fluister/pcm_decoder.h"
#include "server/live_stream.h"
#include "server/routes.h"

namespace fluister::server {
namespace {

// The stream ends when the client sends "end" or the server shuts down. The client then gets the remaining words.
void converse_live(Service& service, const Request& request, Peer& peer) {
  const SharedModel model = service.models.find(request.parameter("model").value_or(""));
  TranscribeOptions options =
      options_with(service.settings, request.parameter("language"), request.parameter("prompt"));
  if (const auto task = request.parameter("task")) options.task = parse_task(*task);
  options.on_warning = [&](std::string_view message) { peer.send(dump({{"type", "warning"}, {"message", message}})); };
  LiveStream stream(service, peer, [&](const LiveUpdate& update) { peer.send(format_live_update(update)); });
  stream.set_up({model, options});
  peer.send(dump({{"type", "ready"},
                  {"model", model->name},
                  {"encoder", model->model.encode_device().name},
                  {"decoder", model->model.decode_device().name}}));

  PcmDecoder decoder({});
  while (!stream.must_end()) {
    const std::optional<Message> message = stream.receive();
    if (!message) continue;
    if (message->is_text && message->bytes == "end") break;
    if (message->is_text)
      throw Refusal(400, "invalid_message", "Send samples in binary messages, and then the text 'end'.");
    for_each_piece(message->bytes, [&](std::string_view bytes) { stream.add(decoder.add(bytes)); });
  }
  stream.flush();
  peer.send(dump({{"type", "done"}}));
}

}  // namespace

void add_live_route(Routes& routes) {
  routes.push_back({"/api/live", Route::Socket{converse_live, std::chrono::seconds(30)}});
}

}  // namespace fluister::server
