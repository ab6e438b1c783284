#include "hub/system_network.h"

namespace fluister::hub {

std::optional<Proxy> system_proxy(const std::string& /*url*/) { return std::nullopt; }

std::filesystem::path system_certificate_file() {
  // Debian and Arch; Red Hat; SUSE; Alpine and macOS; Termux.
  for (const char* file :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
        "/etc/ssl/cert.pem", "/data/data/com.termux/files/usr/etc/tls/cert.pem"}) {
    std::error_code ignored;
    if (std::filesystem::exists(file, ignored)) return file;
  }
  return {};
}

}  // namespace fluister::hub
