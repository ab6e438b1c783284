#include "models.h"

#include "fluister/convert.h"
#include "fluister/devices.h"

namespace fluister::c_api {
namespace {

DeviceOptions device_options_of(const fluister_model_options& options) {
  DeviceOptions device = {.threads = options.threads,
                          .instruction_set = text_or_empty(options.instruction_set),
                          .helper = options.helper != nullptr ? options.helper : installed_helper()};
  if (options.device != nullptr) device.name = options.device;
  if (options.precision != nullptr) device.precision = parse_precision(options.precision);
  if (options.device_timeout != 0) device.timeout_seconds = options.device_timeout;
  if (options.cache_folder != nullptr) device.cache_folder = options.cache_folder;
  for (const char* const* setting = options.device_options; setting != nullptr && *setting != nullptr; ++setting) {
    add_device_setting(device, *setting);
  }
  return device;
}

}  // namespace

ModelOptions model_options_of(const fluister_model_options* given, const Callbacks& callbacks) {
  const fluister_model_options options = complete(given, fluister_model_options_init);
  const DeviceOptions device = device_options_of(options);
  return {.device = device,
          .encoder_device = text_or_empty(options.encoder_device),
          .decoder_device = text_or_empty(options.decoder_device),
          .cpu_share = options.cpu_share < 0 ? std::nullopt : std::optional(options.cpu_share),
          .retest_devices = options.retest_devices,
          .max_memory = options.max_memory,
          .cache_folder = device.cache_folder,
          .on_note = callbacks.logger(FLUISTER_NOTE),
          .on_warning = callbacks.logger(FLUISTER_WARNING),
          .cancellation = callbacks.cancellation()};
}

HubOptions hub_options_of(const fluister_model_options* given, const Callbacks& callbacks) {
  const fluister_model_options options = complete(given, fluister_model_options_init);
  HubOptions hub = HubOptions::from_environment();
  if (options.model_folder != nullptr) hub.cache = options.model_folder;
  if (options.cache_folder != nullptr) hub.record_folder = options.cache_folder;
  hub.offline = hub.offline || options.offline;
  hub.cancellation = callbacks.cancellation();
  hub.on_note = callbacks.logger(FLUISTER_NOTE);
  hub.on_warning = callbacks.logger(FLUISTER_WARNING);
  hub.on_progress = [&callbacks](const DownloadProgress& progress) {
    if (progress.stage != DownloadProgress::Stage::downloading) return;
    callbacks.tell_progress(static_cast<double>(progress.bytes_done), static_cast<double>(progress.bytes_total));
  };
  return hub;
}

}  // namespace fluister::c_api

using namespace fluister;
using namespace fluister::c_api;

void fluister_model_options_init(fluister_model_options* options, size_t size) {
  initialize(options, size, {.cpu_share = -1});
}

fluister_status fluister_model_load(const char* name, const fluister_model_options* options,
                                    const fluister_callbacks* callbacks, fluister_model** model) {
  return produce(model, [&] {
    const Callbacks own(callbacks);
    const ModelOptions loading = model_options_of(options, own);
    return new fluister_model{Model(resolve_model(required(name, "name"), hub_options_of(options, own)), loading)};
  });
}

void fluister_model_free(fluister_model* model) { delete model; }

fluister_status fluister_pull_model(const char* name, const fluister_model_options* options,
                                    const fluister_callbacks* callbacks, char** path) {
  return produce(path, [&] {
    const Callbacks own(callbacks);
    return copy_text(pull_model(required(name, "name"), hub_options_of(options, own)).string());
  });
}

fluister_status fluister_remove_model(const char* name, const fluister_model_options* options,
                                      const fluister_callbacks* callbacks) {
  return attempt([&] {
    const Callbacks own(callbacks);
    const HubOptions hub = hub_options_of(options, own);
    const ModelOptions loading = model_options_of(options, own);
    const std::optional path = find_cached_model(required(name, "name"), hub);
    try {
      if (path) remove_prepared_weights(*path, loading.cache_folder.value_or(default_cache_folder()));
    } catch (const Error& error) {
      // Only warn, because a damaged model must still be removable.
      if (loading.on_warning)
        loading.on_warning(fmt::format("Could not remove any prepared weights of {}. {}", name, error.what()));
    }
    remove_model(name, hub);
  });
}

fluister_status fluister_convert_model(const char* source, const char* type, const char* destination,
                                       const fluister_callbacks* callbacks) {
  return attempt([&] {
    const Callbacks own(callbacks);
    convert_model(required(source, "source"), required(destination, "destination"),
                  {.target = parse_convert_target(required(type, "type")),
                   .on_progress = [&](double fraction) { own.tell_progress(fraction, 1); },
                   .cancellation = own.cancellation(),
                   .on_warning = own.logger(FLUISTER_WARNING)});
  });
}
