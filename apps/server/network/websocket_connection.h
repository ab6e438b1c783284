#pragma once

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/message.hpp>

#include "server/network/connection.h"

namespace fluister::server {

namespace http = boost::beast::http;

// Completes the handshake with the headers of `response`, and runs its conversation.
void serve_websocket(Loop& loop, Socket socket, const http::request<http::empty_body>& handshake, Response response);

}  // namespace fluister::server
