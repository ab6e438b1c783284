#include "hub/names.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "fluister/hub.h"

namespace fluister {
namespace {

struct KnownModel {
  std::string_view name;
  std::string_view id;
};

// If two names have the same id, lists show the first.
constexpr auto kKnownModels = std::to_array<KnownModel>({
    {"tiny", "openai/whisper-tiny"},
    {"tiny.en", "openai/whisper-tiny.en"},
    {"base", "openai/whisper-base"},
    {"base.en", "openai/whisper-base.en"},
    {"small", "openai/whisper-small"},
    {"small.en", "openai/whisper-small.en"},
    {"medium", "openai/whisper-medium"},
    {"medium.en", "openai/whisper-medium.en"},
    {"large-v1", "openai/whisper-large"},
    {"large-v2", "openai/whisper-large-v2"},
    {"large-v3", "openai/whisper-large-v3"},
    {"large", "openai/whisper-large-v3"},
    {"turbo", "openai/whisper-large-v3-turbo"},
    {"large-v3-turbo", "openai/whisper-large-v3-turbo"},
    {"distil-small.en", "distil-whisper/distil-small.en"},
    {"distil-medium.en", "distil-whisper/distil-medium.en"},
    {"distil-large-v2", "distil-whisper/distil-large-v2"},
    {"distil-large-v3", "distil-whisper/distil-large-v3"},
    {"distil-large-v3.5", "distil-whisper/distil-large-v3.5"},
    {"parakeet", "nvidia/parakeet-tdt-0.6b-v3"},
});

// Checks the owner or the name in an id, by the rules of huggingface_hub's validate_repo_id().
bool is_id_part(std::string_view part) {
  return hub::is_plain_name(part) && part.size() <= 96 && part.front() != '-' && part.back() != '-' &&
         part.back() != '.' && part.find("--") == part.npos && part.find("..") == part.npos;
}

// "models/ggml-base.bin" has the form of an id, but is a path.
bool has_model_extension(std::string_view name) {
  return name.ends_with(".bin") || name.ends_with(".safetensors") || name.ends_with(".gguf") || name.ends_with(".pt");
}

}  // namespace

std::vector<std::string> short_model_names() {
  std::vector<std::string> names;
  names.reserve(kKnownModels.size());
  for (const KnownModel& model : kKnownModels) names.emplace_back(model.name);
  return names;
}

bool is_short_model_name(std::string_view name) {
  return std::ranges::count(kKnownModels, name, &KnownModel::name) > 0;
}

namespace hub {

std::string repository_id(std::string_view name) {
  for (const KnownModel& model : kKnownModels) {
    if (model.name == name) return std::string(model.id);
  }
  if (is_repository_id(name) && !has_model_extension(name)) return std::string(name);
  fail(ErrorKind::invalid_argument,
       "Unknown model '{}'. Give an existing path, a Hugging Face id such as openai/whisper-small, or one of {}.", name,
       fmt::join(short_model_names(), ", "));
}

bool is_repository_id(std::string_view text) {
  const std::size_t slash = text.find('/');
  return slash != text.npos && is_id_part(text.substr(0, slash)) && is_id_part(text.substr(slash + 1)) &&
         !text.ends_with(".git");
}

std::string short_name(std::string_view id) {
  for (const KnownModel& model : kKnownModels) {
    if (model.id == id) return std::string(model.name);
  }
  return {};
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.front() != '.' && std::all_of(name.begin(), name.end(), [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' || c == '-' ||
           c == '_';
  });
}

bool is_hash(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == text.npos;
}

}  // namespace hub
}  // namespace fluister
