#pragma once

#include <httplib.h>

namespace fluister::server {

// cpp-httplib drops a WebSocket when a frame's header takes two reads, as happens once messages queue up.
class HttpServer final : public httplib::Server {
  bool process_and_close_socket(socket_t socket) override;
};

}  // namespace fluister::server
