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
#include "fluister/speakers.h"

namespace fluister {

struct DownloadProgress {
  enum class Stage {
    waiting,  // Another process is fetching the same file.
    downloading,
    checking,
  };
  Stage stage = Stage::downloading;
  std::string_view file;
  std::uint64_t bytes_done = 0;  // Counts this file only. A resumed download does not start at 0.
  std::uint64_t bytes_total = 0;
};

struct HubOptions {
  // Reads the environment variables of huggingface_hub and curl, as those tools do. Proxy variables apply even without
  // this function.
  FLUISTER_API static HubOptions from_environment();

  std::filesystem::path cache;  // The model cache, which has huggingface_hub's layout.
  std::string endpoint = "https://huggingface.co";
  std::string token;  // Sent to `endpoint` only.
  bool offline = false;
  std::filesystem::path certificate_file;  // Empty: use the system's certificates.
  std::filesystem::path certificate_folder;
  std::chrono::seconds stall_timeout{30};

  std::function<void(const DownloadProgress&)> on_progress;  // Runs on the calling thread.
  const Cancellation* cancellation = nullptr;

  // Reports why a download is waiting and for how long, or that it continues without the token. Runs on the calling
  // thread.
  std::function<void(std::string_view)> on_warning;
  // How many times in a row a request is retried after a timeout, a broken connection, or HTTP 408, 429, 500 or 502 to
  // 504.
  int retries = 5;
  // Each later wait is twice as long, up to eight times this value. A server may ask for a different wait, of at most
  // ten minutes.
  std::chrono::milliseconds first_retry_wait{1000};
  // A copy of `token`, if from_environment() read it from huggingface_hub's token file. Such a token can expire, so if
  // the hub rejects it, the download continues without it. A `token` that differs from this copy is never dropped.
  std::string stored_token;
  // Reports that a cached model is used without an integrity check. Runs on the calling thread.
  std::function<void(std::string_view)> on_note;
  // The folder that records which files passed the integrity check, if `cache` is read-only. from_environment() sets it
  // to default_cache_folder().
  std::filesystem::path record_folder;
  // The hub of the speaker embedding model. It never gets `token`.
  std::string modelscope_endpoint = "https://www.modelscope.cn";
};

struct CachedModel {
  std::string id;
  std::string short_name;  // May be empty.
  std::uint64_t bytes = 0;
  bool complete = false;
};

// Returns the path to give to Model. `name` is an existing path, or else a short name or a Hugging Face id. Files that
// the cache lacks are downloaded. A complete model causes no network request.
//
// A file in a Hugging Face cache, even one given by path, is hashed when it is new or has changed. If it is damaged,
// this function throws an Error of kind `bad_model`. pull_model() replaces a damaged file.
FLUISTER_API std::filesystem::path resolve_model(std::string_view name,
                                                 const HubOptions& options = HubOptions::from_environment());

// Brings the model with this short name or id up to date in the cache, replaces damaged files, and returns its path.
FLUISTER_API std::filesystem::path pull_model(std::string_view name,
                                              const HubOptions& options = HubOptions::from_environment());

// Returns the path of the model with this short name or id, if the cache holds all of its files. Makes no network
// request, and never treats `name` as a path. Unlike resolve_model(), it does not check the files for damage.
FLUISTER_API std::optional<std::filesystem::path> find_cached_model(
    std::string_view name, const HubOptions& options = HubOptions::from_environment());

// The Whisper models in the cache, including those that other programs downloaded, sorted by id.
FLUISTER_API std::vector<CachedModel> list_models(const HubOptions& options = HubOptions::from_environment());

// Removes every revision of a model that list_models() shows.
FLUISTER_API void remove_model(std::string_view name, const HubOptions& options = HubOptions::from_environment());

// Returns the files for a SpeakerModel, and downloads those that the cache lacks or holds damaged. Each is pinned by
// its hash. If `embedding` is not empty, that file is used in place of the published embedding model.
FLUISTER_API SpeakerModelFiles resolve_speaker_models(const std::filesystem::path& embedding = {},
                                                      const HubOptions& options = HubOptions::from_environment());
FLUISTER_API void remove_speaker_models(const HubOptions& options = HubOptions::from_environment());

FLUISTER_API std::vector<std::string> short_model_names();
FLUISTER_API bool is_short_model_name(std::string_view name);

}  // namespace fluister
