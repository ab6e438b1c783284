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

// Compares in constant time, so that the timing does not reveal how much of `secret` was right.
bool is_same_secret(std::string_view given, std::string_view secret);

// The refusal of a request for the library that lacks its token.
Refusal missing_token();

}  // namespace fluister::server
