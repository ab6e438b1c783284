#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "fluister/model.h"
#include "whisper_cpp_adapter/decoding_settings.h"

namespace fluister::server {

struct Settings {
  std::string host = "127.0.0.1";
  int port = 8080;              // 0: any free port.
  bool takes_any_port = false;  // Whether to fall back to a free port if `port` is taken.
  std::optional<int> wyoming_port;
  std::string api_key;
  std::vector<std::string> allowed_origins;

  std::uint64_t max_upload = 2'000'000'000;
  double max_seconds = 6 * 3600;
  int max_requests = 32;
  double client_timeout = 20;              // In seconds. See network.h.
  std::filesystem::path temporary_folder;  // Empty: the system's temporary folder.

  // The folder of the page's library of recordings. Empty: there is none.
  std::filesystem::path data_folder;
  bool needs_library = false;  // Whether it is an error if that folder cannot be used. Otherwise it is a warning.

  std::filesystem::path model_folder;
  std::filesystem::path speaker_model;  // Empty: the published embedding model.
  bool downloads_speaker_models = true;
  ModelOptions model_options;
  TranscribeOptions options;  // The defaults, which a request can override.

  whisper_cpp::DecodingSettings inference;  // The defaults for whisper.cpp's inference route.
  bool gives_language_probabilities = true;
  std::string inference_route = "/inference";
  std::string route_prefix;
  std::filesystem::path public_folder;

  // Any thread may call these.
  std::function<void(std::string_view)> on_note;
  std::function<void(std::string_view)> on_warning;
};

}  // namespace fluister::server
