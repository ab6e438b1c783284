#include "model_loading.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "downloads.h"
#include "fluister/devices.h"
#include "this_process.h"

namespace fluister::cli {
namespace {

void show_banner(const std::string& model, const DeviceInfo& encoder, const DeviceInfo& decoder, Console& console) {
  if (encoder.name == decoder.name) return console.note(fmt::format("Model {} on {}", model, describe(encoder)));
  console.note(fmt::format("Model {} encodes on {}", model, describe(encoder)));
  console.note(fmt::format("Model {} decodes on {}", model, describe(decoder)));
}

bool names_one_device(const ModelOptions& options) {
  return options.device.name != kAutomaticDevice && options.encoder_device.empty() && options.decoder_device.empty() &&
         !options.cpu_share && !only_encodes(options.device.name);
}

template <typename Load>
Model load_and_report(const std::string& model, ModelOptions options, bool verbose, Console& console,
                      const Load& load) {
  if (verbose)
    options.on_trace = [&console](std::string_view line) { console.print_to_stderr(fmt::format("{}\n", line)); };
  console.begin({.label = "Loading " + model});
  Model loaded = load(options);
  console.end();
  if (!names_one_device(options) || loaded.devices().size() > 1)
    show_banner(model, loaded.devices().back(), loaded.decode_device(), console);
  return loaded;
}

}  // namespace

void check_device(const std::string& model, const ModelOptions& options, Console& console) {
  const std::set names = {options.encoder_device.empty() ? options.device.name : options.encoder_device,
                          options.decoder_device.empty() ? options.device.name : options.decoder_device};
  for (const std::string& name : names) {
    DeviceOptions named = options.device;
    named.name = name;
    if (!takes_settings(name) && std::any_of(names.begin(), names.end(), takes_settings)) named.settings.clear();
    // With two devices, the precision may be meant for the other device only.
    if (names.size() > 1 && (name == "cpu" || name == kAutomaticDevice)) named.precision.reset();
    const DeviceInfo device = probe_device(named, &interruption());
    if (names_one_device(options)) show_banner(model, device, device, console);
  }
}

ModelOptions with_console(ModelOptions options, Console& console) {
  options.on_note = [&console](std::string_view message) { console.note(message); };
  options.on_warning = [&console](std::string_view message) { console.warn(message); };
  options.cancellation = &interruption();
  return options;
}

Model load_model(const std::string& model, ModelOptions options, bool verbose, Console& console) {
  const std::filesystem::path path = resolve_with_progress(model, console);
  return load_and_report(model, with_console(std::move(options), console), verbose, console,
                         [&](const ModelOptions& given) { return Model(path, given); });
}

Model load_random_model(const std::string& shape, ModelOptions options, bool verbose, Console& console) {
  return load_and_report(shape, with_console(std::move(options), console), verbose, console,
                         [&](const ModelOptions& given) { return Model::with_random_weights(shape, given); });
}

}  // namespace fluister::cli
