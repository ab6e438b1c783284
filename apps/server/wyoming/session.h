#pragma once

#include "server/job.h"

namespace fluister::server {

// Serves one client of the Wyoming protocol, such as Home Assistant, until it leaves or sends something invalid.
void serve_wyoming(Service& service, Peer& peer);

}  // namespace fluister::server
