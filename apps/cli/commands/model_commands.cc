#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "command.h"
#include "commands/model_guide.h"
#include "downloads.h"
#include "failure.h"
#include "fluister/hub.h"
#include "model_loading.h"
#include "this_process.h"
#include "transcribe/console.h"
#include "transcribe/output_folder.h"

namespace fluister::cli {
namespace {

// The name under which `pull` and `remove` know the two models of diarization.
constexpr std::string_view kSpeakerModels = "speakers";

// Calls `action` for each model. A failure of one model does not stop the others.
template <typename Action>
void for_each_model(const std::vector<std::string>& models, Console& console, Action action) {
  for (const std::string& model : models) {
    if (interruption().requested()) return;
    try {
      action(model);
    } catch (const Error& error) {
      if (interruption().requested() || models.size() == 1) throw;
      console.error(error.what());
    }
  }
}

// The folder is named after the last component of the model's name, without the extension if the model is a file.
std::filesystem::path prepared_folder(const std::string& model, const std::filesystem::path& parent) {
  std::error_code ignored;
  std::filesystem::path path = std::filesystem::absolute(model, ignored).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  return parent / (std::filesystem::is_regular_file(path, ignored) ? path.stem() : path.filename());
}

void check_folders_differ(const PrepareCommand& command) {
  std::map<std::filesystem::path, std::string> models;
  for (const std::string& model : command.models) {
    const auto [folder, other] = *models.emplace(prepared_folder(model, command.folder), model).first;
    if (other == model) continue;
    fail_usage("{} and {} would both be prepared in {}. Prepare one with another -o.", other, model, folder.string());
  }
}

std::filesystem::path find_source(const std::string& model, const std::filesystem::path& folder, Console& console) {
  std::error_code ignored;
  const bool is_short = is_short_model_name(model);
  if (std::filesystem::equivalent(model, folder, ignored)) {
    // If the same command has run before, a short name is also the name of the prepared folder. That is no error.
    if (!is_short) fail_usage("{} is the model itself. Give -o another folder.", folder.string());
  } else if (std::filesystem::exists(model, ignored)) {
    return is_short ? resolve_with_progress(model, console) : std::filesystem::path(model);
  }
  console.note(fmt::format("Pulling {}", model));
  return pull_with_progress(model, console);
}

void remove_weights_prepared_for(const std::string& model, Console& console) {
  const std::optional<std::filesystem::path> path = find_cached_model(model);
  if (!path) return;
  try {
    remove_prepared_weights(*path);
  } catch (const Error& error) {
    console.warn(fmt::format("The prepared weights of {}, if any, could not be removed from {}. {}", model,
                             default_cache_folder().string(), error.what()));
  }
}

}  // namespace

// Only the downloaded models go to standard output, because scripts read it to learn which models are there.
void run(const ListCommand& /*command*/, Console& console) {
  const HubOptions options = HubOptions::from_environment();
  std::vector<CachedModel> models = list_models(options);
  std::ranges::sort(models, {},
                    [](const CachedModel& model) { return std::pair(size_rank(model.short_name), model.id); });
  if (!console.is_quiet()) console.print_to_stderr(format_model_guide() + '\n');
  console.note(models.empty() ? fmt::format("No models have been downloaded to {}", options.cache.string())
                              : fmt::format("Downloaded to {}:", options.cache.string()));
  std::size_t id_width = 0;
  for (const CachedModel& model : models) id_width = std::max(id_width, model.id.size());
  for (const CachedModel& model : models) {
    console.print(fmt::format("{:<15}  {:<{}}  {:>8}{}\n", model.short_name.empty() ? "-" : model.short_name, model.id,
                              id_width, format_bytes(static_cast<double>(model.bytes)),
                              model.complete ? "" : "  incomplete"));
  }
}

void run(const PullCommand& command, Console& console) {
  for_each_model(command.models, console, [&](const std::string& model) {
    console.note(fmt::format("Pulling {}", model));
    if (model == kSpeakerModels) {
      const auto [segmentation, embedding] = resolve_speakers_with_progress({}, console);
      return console.print(fmt::format("{}\n{}\n", plain_line(segmentation.string()), plain_line(embedding.string())));
    }
    console.print(plain_line(pull_with_progress(model, console).string()) + '\n');
  });
}

void run(const PrepareCommand& command, Console& console) {
  check_folders_differ(command);
  // The library checks this too, but only after the model has been downloaded.
  const DeviceInfo device = probe_device(command.model_options.device, &interruption());
  if (device.name != "cpu" || device.precision != Precision::int8) {
    fail_usage("Only the cpu device at int8 has weights to prepare. Leave out --device and --precision.");
  }
  prepare_folder(command.folder);
  for_each_model(command.models, console, [&](const std::string& model) {
    const std::filesystem::path folder = prepared_folder(model, command.folder);
    const std::filesystem::path source = find_source(model, folder, console);
    console.begin({.label = "Preparing " + model});
    const std::filesystem::path path =
        prepare_model_folder(source, folder, with_console(command.model_options, console));
    console.end();
    console.print(plain_line(path.string()) + '\n');
  });
}

void run(const RemoveCommand& command, Console& console) {
  for_each_model(command.models, console, [&](const std::string& model) {
    if (model == kSpeakerModels) {
      remove_speaker_models();
    } else {
      remove_weights_prepared_for(model, console);
      remove_model(model);
    }
    console.note(fmt::format("Removed {}", model));
  });
}

void run(const ConvertCommand& command, Console& console) {
  const std::filesystem::path& output = command.output;
  std::error_code ignored;
  if (!output.has_filename() || std::filesystem::is_directory(output, ignored)) {
    fail_usage("{} is a folder. Give -o the name of a file.", output.string());
  }
  prepare_folder(output.has_parent_path() ? output.parent_path() : ".");
  console.note(fmt::format("Converting {}", command.model));
  const std::filesystem::path source = resolve_with_progress(command.model, console);
  if (std::filesystem::equivalent(source, output, ignored)) {
    fail_usage("{} is the model itself. Give -o another name.", output.string());
  }
  console.begin({.label = output.string(), .unit = Progress::Unit::fraction, .total = 1});
  convert_model(source, output,
                {.target = command.target,
                 .on_progress = [&](double fraction) { console.advance(fraction); },
                 .cancellation = &interruption(),
                 .overwrite = command.overwrite,
                 .on_warning = [&](std::string_view message) { console.warn(message); }});
  console.end();
  console.note(fmt::format("Wrote {}", output.string()));
}

}  // namespace fluister::cli
