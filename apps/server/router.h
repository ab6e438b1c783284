#pragma once

#include "server/routes.h"

namespace fluister::server {

// Makes what the network calls for one request. It dispatches the request to its route, or refuses it before its body
// is read. It checks the origin, the key and the limits for every route, and formats the errors.
std::unique_ptr<Exchange> make_exchange(Service& service, const Routes& routes);

}  // namespace fluister::server
