#pragma once

#include "server/replies.h"
#include "server/settings.h"

// Who may use the server.
namespace fluister::server {

bool is_loopback(std::string_view host);

// Refuses a request that a page of another site has made, unless that site is allowed. That one gets its headers.
void check_origin(const Settings& settings, const Request& request, Response& response);

void check_key(const Settings& settings, const Request& request);

}  // namespace fluister::server
