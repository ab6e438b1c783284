#include "hub/system_network.h"

#include <windows.h>
// This header must be included after windows.h.
#include <winhttp.h>

#include <memory>

#include "base/errors.h"
#include "base/system.h"

namespace fluister::hub {
namespace {

// Converts a string that Windows allocated, and frees the original.
std::filesystem::path take(wchar_t* text) {
  const std::unique_ptr<wchar_t, decltype(&GlobalFree)> owned(text, GlobalFree);
  return text == nullptr ? L"" : text;
}

// Returns the proxy that the user's proxy auto-configuration script chooses.
std::string ask_script(const std::filesystem::path& script, const std::filesystem::path& url) {
  const std::unique_ptr<void, decltype(&WinHttpCloseHandle)> session(
      WinHttpOpen(L"fluister", WINHTTP_ACCESS_TYPE_NO_PROXY, nullptr, nullptr, 0), WinHttpCloseHandle);
  WINHTTP_AUTOPROXY_OPTIONS options = {
      .dwFlags = WINHTTP_AUTOPROXY_CONFIG_URL, .lpszAutoConfigUrl = script.c_str(), .fAutoLogonIfChallenged = TRUE};
  WINHTTP_PROXY_INFO answer{};
  if (!session || WinHttpGetProxyForUrl(session.get(), url.c_str(), &options, &answer) == FALSE) {
    const DWORD error = GetLastError();
    fail(ErrorKind::network,
         "Windows cannot run its proxy script {} (error {}). Set HTTPS_PROXY to the proxy, or NO_PROXY to *.",
         script.string(), error);
  }
  take(answer.lpszProxyBypass);
  return take(answer.lpszProxy).string();
}

}  // namespace

std::optional<Proxy> system_proxy(const std::string& url) {
  const std::string scheme = url.substr(0, url.find(':'));
  for (const std::string& name : {scheme + "_proxy", std::string("all_proxy"), std::string("no_proxy")}) {
    if (!environment_variable(name.c_str()).empty()) return std::nullopt;
  }
  WINHTTP_CURRENT_USER_IE_PROXY_CONFIG settings{};
  if (WinHttpGetIEProxyConfigForCurrentUser(&settings) == FALSE) return std::nullopt;
  const std::string servers = take(settings.lpszProxy).string();
  const std::string exceptions = take(settings.lpszProxyBypass).string();
  const std::filesystem::path script = take(settings.lpszAutoConfigUrl);
  if (script.empty()) return parse_proxy_lists(scheme, servers, exceptions);
  return parse_proxy_lists(scheme, ask_script(script, url), "");
}

// Schannel uses the certificate store of Windows, so no file is needed.
std::filesystem::path system_certificate_file() { return {}; }

}  // namespace fluister::hub
