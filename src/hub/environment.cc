#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <initializer_list>

#include "base/ascii.h"
#include "base/system.h"
#include "fluister/device_options.h"
#include "fluister/hub.h"

namespace fluister {
namespace {

// Returns the value of the first variable that is set and not empty.
std::string variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string value = environment_variable(name); !value.empty()) return value;
  }
  return {};
}

bool is_true(std::string_view given) {
  const std::string value = ascii_lower_case(given);
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

// Returns an empty path if `folder` is empty, so that an unknown home folder does not become the working folder.
std::filesystem::path inside(const std::filesystem::path& folder, const std::filesystem::path& name) {
  return folder.empty() ? folder : folder / name;
}

std::filesystem::path path_variable(std::initializer_list<const char*> names, const std::filesystem::path& otherwise) {
  const std::string value = variable(names);
  if (value.starts_with("~/")) return inside(variable({kHomeVariable}), value.substr(2));
  return value.empty() ? otherwise : std::filesystem::path(value);
}

void find_token(const std::filesystem::path& hub_home, HubOptions& options) {
  if (is_true(variable({"HF_HUB_DISABLE_IMPLICIT_TOKEN"}))) return;
  options.token = variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  if (options.token.empty()) {
    std::ifstream(path_variable({"HF_TOKEN_PATH"}, inside(hub_home, "token"))) >> options.stored_token;
    options.token = options.stored_token;
  }
  std::erase_if(options.token, [](unsigned char c) { return std::isspace(c) != 0; });
}

}  // namespace

HubOptions HubOptions::from_environment() {
  const std::filesystem::path caches = path_variable({"XDG_CACHE_HOME"}, inside(variable({kHomeVariable}), ".cache"));
  const std::filesystem::path hub_home = path_variable({"HF_HOME"}, inside(caches, "huggingface"));

  HubOptions options;
  options.cache = path_variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, inside(hub_home, "hub"));
  if (const std::string endpoint = variable({"HF_ENDPOINT"}); !endpoint.empty()) options.endpoint = endpoint;
  if (const std::string endpoint = variable({"MODELSCOPE_ENDPOINT"}); !endpoint.empty())
    options.modelscope_endpoint = endpoint;
  options.record_folder = default_cache_folder();
  find_token(hub_home, options);
  options.offline = is_true(variable({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}));
  options.certificate_file = variable({"CURL_CA_BUNDLE", "SSL_CERT_FILE"});
  // Schannel cannot use a certificate folder, and conda sets this variable for its own OpenSSL.
  if (!kOnWindows) options.certificate_folder = variable({"SSL_CERT_DIR"});
  const long timeout = std::strtol(variable({"HF_HUB_DOWNLOAD_TIMEOUT"}).c_str(), nullptr, 10);
  if (timeout > 0) options.stall_timeout = std::chrono::seconds(timeout);
  return options;
}

}  // namespace fluister
