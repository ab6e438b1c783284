#pragma once

#include "server/replies.h"
#include "server/settings.h"

// Access control: checks of the Host and Origin headers, and of the API key.
namespace fluister::server {

bool is_loopback(std::string_view host);

// Throws a Refusal for a cross-origin request, unless its origin is allowed. Adds the CORS headers for an allowed
// origin.
void check_origin(const Settings& settings, const Request& request, Response& response);

void check_key(const Settings& settings, const Request& request);

}  // namespace fluister::server
