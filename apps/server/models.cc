#include "server/models.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "fluister/hub.h"
#include "server/replies.h"
#include "this_process.h"

namespace fluister::server {
namespace {

// A service account may have no readable home folder, and therefore no cache.
std::vector<CachedModel> cached_models() {
  try {
    return list_models();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::file) throw;
    return {};
  }
}

// Hosted services put "whisper-" before a model's short name.
std::string without_hosted_prefix(const std::string& name) {
  constexpr std::string_view kPrefix = "whisper-";
  return name.starts_with(kPrefix) && is_short_model_name(name.substr(kPrefix.size())) ? name.substr(kPrefix.size())
                                                                                       : name;
}

// Maps the id or any short name of a cached model to the single name under which the server lists it.
std::string canonical_name(const std::string& given) {
  const std::string name = without_hosted_prefix(given);
  for (const CachedModel& cached : cached_models()) {
    if (cached.short_name.empty() || !cached.complete) continue;
    if (cached.id == name || (is_short_model_name(name) && find_cached_model(name) == find_cached_model(cached.id)))
      return cached.short_name;
  }
  return given;
}

// The name that clients see. Of a path, only the last component is revealed.
std::string public_name(const std::string& given) {
  if (std::error_code ignored; !std::filesystem::exists(given, ignored)) return canonical_name(given);
  return (std::filesystem::absolute(given).lexically_normal() / "").parent_path().filename().string();
}

bool means_default(std::string_view name) {
  const auto has = [&](const char* part) { return name.find(part) != std::string_view::npos; };
  return name.empty() || name == "whisper-1" || (name.starts_with("gpt-") && (has("transcribe") || has("realtime")));
}

bool looks_like_a_model(const std::filesystem::path& path) {
  std::error_code ignored;
  return path.extension() == ".bin" || std::filesystem::exists(path / "config.json", ignored);
}

}  // namespace

Models::Models(const Settings& settings, NamedModel first)
    : settings_(settings),
      default_(std::make_shared<NamedModel>(NamedModel{public_name(first.name), std::move(first.model)})) {}

SharedModel Models::default_model() const {
  const std::lock_guard lock(mutex_);
  return default_;
}

std::map<std::string, std::filesystem::path> Models::available_paths() const {
  std::map<std::string, std::filesystem::path> paths;
  if (!settings_.model_folder.empty()) {
    for (const auto& entry : std::filesystem::directory_iterator(settings_.model_folder)) {
      if (looks_like_a_model(entry.path())) paths[entry.path().filename().string()] = entry.path();
    }
  }
  for (const CachedModel& cached : cached_models()) {
    if (const auto path = find_cached_model(cached.id))
      paths.emplace(cached.short_name.empty() ? cached.id : cached.short_name, *path);
  }
  return paths;
}

std::vector<std::string> Models::names() const {
  std::vector<std::string> names = {default_model()->name};
  for (const auto& [name, path] : available_paths()) {
    if (name != names.front()) names.push_back(name);
  }
  return names;
}

void Models::expect_offered(const std::string& name) const {
  const std::vector<std::string> known = names();
  if (means_default(name) || std::ranges::count(known, name) + std::ranges::count(known, canonical_name(name)) > 0)
    return;
  const std::string bare = without_hosted_prefix(name);
  const std::string hint = is_short_model_name(bare) ? fmt::format(" 'fluister models pull {}' adds it.", bare) : "";
  throw Refusal(404, "model_not_found",
                fmt::format("This server has no model '{}'. Use whisper-1 for its default, or one of: {}.{}", name,
                            fmt::join(known, ", "), hint),
                "model");
}

SharedModel Models::load(const std::string& name, const std::filesystem::path& path) const {
  ModelOptions options = settings_.model_options;
  options.on_note = settings_.on_note;
  options.on_warning = settings_.on_warning;
  options.cancellation = nullptr;  // A running request must be able to finish, even after a signal.
  settings_.on_note(fmt::format("Loading {}", name));
  // resolve_model() throws for a damaged file in the Hugging Face cache. The path is absolute, so that it is never
  // mistaken for an id to download.
  if (std::error_code ignored; std::filesystem::exists(path, ignored)) {
    HubOptions hub = HubOptions::from_environment();
    hub.on_note = settings_.on_note;
    resolve_model(cli::whole_path(path).string(), hub);
  }
  return std::make_shared<NamedModel>(NamedModel{name, Model(path, options)});
}

SharedModel Models::find(const std::string& name) {
  const auto loaded = [&]() -> SharedModel {
    const std::lock_guard lock(mutex_);
    if (means_default(name) || name == default_->name) return default_;
    const auto other = others_.find(name);
    return other != others_.end() ? other->second.lock() : nullptr;
  };
  if (SharedModel model = loaded()) return model;
  // A model in the folder may itself have a name such as whisper-small.
  if (const std::string canonical = canonical_name(name); canonical != name && !available_paths().contains(name))
    return find(canonical);
  expect_offered(name);
  const std::lock_guard one_at_a_time(loading_);
  if (SharedModel model = loaded()) return model;
  last_other_.reset();
  last_other_ = load(name, available_paths().at(name));
  const std::lock_guard lock(mutex_);
  others_[name] = last_other_;
  return last_other_;
}

SpeakerModel Models::speaker_model() {
  const std::lock_guard lock(speakers_mutex_);
  if (!speakers_) {
    HubOptions hub = HubOptions::from_environment();
    hub.on_warning = settings_.on_warning;
    hub.cancellation = &cli::interruption();
    settings_.on_note("Loading the speaker models");
    hub.offline = hub.offline || !settings_.downloads_speaker_models;
    try {
      speakers_.emplace(resolve_speaker_models(settings_.speaker_model, hub), settings_.model_options.device.threads);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::network || !hub.offline) throw;
      throw Refusal(
          400, "no_speaker_models",
          "This server lacks the speaker models, and downloads nothing. Run 'fluister models pull speakers' there.");
    }
  }
  return *speakers_;
}

// Resolves a client's path inside the model folder, or throws a Refusal. The check is purely lexical, so the folder's
// owner may add symbolic links to models elsewhere, and a client cannot probe for files outside the folder.
std::filesystem::path Models::inside_folder(const std::string& path) const {
  if (settings_.model_folder.empty())
    throw Refusal(403, "no_model_folder", "This server loads no other model. Start it with --model-dir.", "model");
  const std::filesystem::path folder = std::filesystem::absolute(settings_.model_folder).lexically_normal();
  bool may_be_inside = false;
  for (const std::filesystem::path& candidate : {std::filesystem::absolute(path), folder / path}) {
    const std::filesystem::path rest = candidate.lexically_normal().lexically_relative(folder);
    if (rest.empty() || rest == "." || *rest.begin() == ".." || path.find('\0') != std::string::npos) continue;
    may_be_inside = true;
    const std::filesystem::path found = cli::whole_path(settings_.model_folder) / rest;
    if (std::error_code ignored; std::filesystem::exists(found, ignored)) return found;
  }
  if (may_be_inside)
    throw Refusal(400, "model_not_found", fmt::format("There is no '{}' in the model folder.", path), "model");
  throw Refusal(403, "outside_model_folder", fmt::format("'{}' is outside the model folder (--model-dir).", path),
                "model");
}

void Models::replace_default(const std::string& path) {
  const std::filesystem::path inside = inside_folder(path);
  const std::lock_guard one_at_a_time(loading_);
  SharedModel model = load(public_name(inside.string()), inside);
  const std::lock_guard lock(mutex_);
  std::swap(default_, model);
}

}  // namespace fluister::server
