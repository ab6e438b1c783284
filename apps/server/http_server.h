#pragma once

#include <httplib.h>

namespace fluister::server {

// Works around a bug in cpp-httplib, which drops a WebSocket if a frame's header takes two reads. That happens once
// messages queue up.
class HttpServer final : public httplib::Server {
  bool process_and_close_socket(socket_t socket) override;
};

// The socket of the connection that the calling thread serves. cpp-httplib's WebSocket does not expose its socket.
socket_t current_connection();

// Shuts down the socket, which ends any read that is blocked on it. Safe to call from any thread.
void hang_up(socket_t connection);

}  // namespace fluister::server
