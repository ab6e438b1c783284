#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/cancellation.h"
#include "fluister/export.h"

namespace fluister {

struct DownloadProgress {
  enum class Stage {
    waiting,  // Another process is fetching the same file.
    downloading,
    checking,
  };
  Stage stage = Stage::downloading;
  std::string_view file;
  std::uint64_t bytes_done = 0;  // Of this file. A resumed download does not start at 0.
  std::uint64_t bytes_total = 0;
};

struct HubOptions {
  // As huggingface_hub and curl read their variables. Proxy variables always apply.
  FLUISTER_API static HubOptions from_environment();

  std::filesystem::path cache;  // In huggingface_hub's layout.
  std::string endpoint = "https://huggingface.co";
  std::string token;  // Sent to `endpoint` only.
  bool offline = false;
  std::filesystem::path certificate_file;  // Empty: the system's.
  std::filesystem::path certificate_folder;
  std::chrono::seconds stall_timeout{30};

  std::function<void(const DownloadProgress&)> on_progress;  // Runs on the calling thread.
  const Cancellation* cancellation = nullptr;

  // Says why a download waits and for how long, or that it goes on without the token. Runs on the calling thread.
  std::function<void(std::string_view)> on_warning;
  // How often in a row a request is retried after a time-out, a broken connection, or HTTP 408, 429, 500 or 502 to 504.
  int retries = 5;
  // Later waits double, up to eight times this. A server may ask for another wait, of at most ten minutes.
  std::chrono::milliseconds first_retry_wait{1000};
  // A copy of `token`, if from_environment() read that from huggingface_hub's file. Such a token expires, so if the hub
  // refuses it, a download goes on without it. A `token` that differs from this is never dropped.
  std::string stored_token;
  // Says that a cached model is used unchecked. Runs on the calling thread.
  std::function<void(std::string_view)> on_note;
  // Where to record that a file is intact, if `cache` is read-only. from_environment() gives default_cache_folder().
  std::filesystem::path record_folder;
};

struct CachedModel {
  std::string id;
  std::string short_name;  // May be empty.
  std::uint64_t bytes = 0;
  bool complete = false;
};

// The path to give to Model. `name` is an existing path, or else a short name or a Hugging Face id.
// Downloads what the cache lacks; for a complete model it makes no request.
// A file in a Hugging Face cache, even one given by path, is hashed when it is new or has changed. If it is damaged,
// this throws an Error of kind `bad_model`, and pull_model() replaces the file.
FLUISTER_API std::filesystem::path resolve_model(std::string_view name,
                                                 const HubOptions& options = HubOptions::from_environment());

// Brings a short name or id up to date in the cache, replaces damaged files, and returns its path.
FLUISTER_API std::filesystem::path pull_model(std::string_view name,
                                              const HubOptions& options = HubOptions::from_environment());

// The path of a short name or id, if the cache holds all of it. Makes no request, and takes no name for a path.
// It does not look for damage: resolve_model() does.
FLUISTER_API std::optional<std::filesystem::path> find_cached_model(
    std::string_view name, const HubOptions& options = HubOptions::from_environment());

// The Whisper models in the cache, whoever fetched them, in order of id.
FLUISTER_API std::vector<CachedModel> list_models(const HubOptions& options = HubOptions::from_environment());

// Removes every revision of a model that list_models() shows.
FLUISTER_API void remove_model(std::string_view name, const HubOptions& options = HubOptions::from_environment());

FLUISTER_API std::vector<std::string> short_model_names();
FLUISTER_API bool is_short_model_name(std::string_view name);

}  // namespace fluister
