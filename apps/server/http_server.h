#pragma once

#include <httplib.h>

namespace fluister::server {

// cpp-httplib drops a WebSocket when a frame's header takes two reads, as happens once messages queue up.
class HttpServer final : public httplib::Server {
  bool process_and_close_socket(socket_t socket) override;
};

// The connection that the calling thread serves. A WebSocket does not tell its own.
socket_t current_connection();

// From any thread. Ends a read that waits on it.
void hang_up(socket_t connection);

}  // namespace fluister::server
