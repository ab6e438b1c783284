#include "server/network/exchange.h"

#include <curl/curl.h>

#include <algorithm>

#include "flag_values.h"

namespace fluister::server {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

}  // namespace

// These copy the text, because curl takes a length of 0 to mean that the text ends at a null character.
std::string percent_decoded(std::string_view text) {
  int size = 0;
  const CurlText decoded(curl_easy_unescape(nullptr, std::string(text).c_str(), static_cast<int>(text.size()), &size),
                         curl_free);
  if (!decoded) throw std::bad_alloc();
  return {decoded.get(), static_cast<std::size_t>(size)};
}

std::string percent_encoded(std::string_view text) {
  const CurlText encoded(curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())),
                         curl_free);
  if (!encoded) throw std::bad_alloc();
  return encoded.get();
}

void Request::read_target(std::string_view target) {
  const std::size_t mark = target.find('?');
  path = percent_decoded(target.substr(0, mark));
  if (mark == std::string_view::npos) return;
  std::string pairs(target.substr(mark + 1));
  std::ranges::replace(pairs, '+', ' ');
  for (const std::string_view pair : cli::split(pairs, '&')) {
    const std::size_t equals = pair.find('=');
    if (equals != std::string_view::npos)
      query[percent_decoded(pair.substr(0, equals))] = percent_decoded(pair.substr(equals + 1));
  }
}

bool Request::has_header(const std::string& name) const { return headers.contains(cli::lower_case(name)); }

std::string Request::header(const std::string& name) const {
  return has_header(name) ? headers.at(cli::lower_case(name)) : "";
}

std::optional<std::string> Request::parameter(const std::string& name) const {
  const auto found = query.find(name);
  return found == query.end() || found->second.empty() ? std::nullopt : std::optional(found->second);
}

}  // namespace fluister::server
