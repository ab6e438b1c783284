#include <algorithm>
#include <cstring>

#include "fluister/devices.h"
#include "handles.h"
#include "whisper_cpp_adapter/device_number.h"

using namespace fluister;
using namespace fluister::whisper_cpp;

namespace {

Model load_model(const std::filesystem::path& path, const whisper_context_params& params) {
  ModelOptions options = {.device = {.helper = installed_helper()}, .on_note = log_note, .on_warning = log_warning};
  choose_device(params.use_gpu ? std::optional(params.gpu_device) : std::nullopt, "gpu_device", options);
  if (params.dtw_token_timestamps &&
      (params.dtw_aheads_preset == WHISPER_AHEADS_N_TOP_MOST || params.dtw_aheads_preset == WHISPER_AHEADS_CUSTOM)) {
    log_warning("dtw_aheads_preset has no effect: the model's own alignment heads are used.");
  }
  log_note(fmt::format("whisper_init_from_file_with_params_no_state: loading model from '{}'", path.string()));
  Model model(path, options);
  log_note(gpu_line(model));
  const DeviceInfo device = model.decode_device();
  log_note(fmt::format("fluister " FLUISTER_VERSION " decodes on {}, at {}, with {} threads", device.name,
                       precision_name(device.precision), device.threads));
  return model;
}

whisper_context* with_state(whisper_context* context) {
  if (context == nullptr) return nullptr;
  context->state.reset(whisper_init_state(context));
  if (context->state) return context;
  whisper_free(context);
  return nullptr;
}

}  // namespace

whisper_context::whisper_context(const std::filesystem::path& path, std::unique_ptr<ModelCopy> own_copy,
                                 const whisper_context_params& params)
    : copy(std::move(own_copy)), model(load_model(path, params)), wants_dtw_times(params.dtw_token_timestamps) {
  for (Token token = 0; token < model.info().vocabulary_size; ++token) {
    token_texts.push_back(special_name(token, model).append(model.token_bytes(token)));
  }
}

whisper_context_params whisper_context_default_params() {
  return {.use_gpu = true, .flash_attn = true, .dtw_n_top = -1, .dtw_mem_size = 128 << 20};
}

whisper_context_params* whisper_context_default_params_by_ref() {
  return new (std::nothrow) whisper_context_params(whisper_context_default_params());
}

void whisper_free_context_params(whisper_context_params* params) { delete params; }

whisper_context* whisper_init_from_file_with_params_no_state(const char* path, whisper_context_params params) {
  return or_else<whisper_context*>(nullptr,
                                   [&] { return new whisper_context(&required(path, "path"), nullptr, params); });
}

whisper_context* whisper_init_with_params_no_state(whisper_model_loader* loader, whisper_context_params params) {
  auto* context = or_else<whisper_context*>(nullptr, [&] {
    if (required(loader, "loader").read == nullptr || loader->eof == nullptr) refuse("The loader lacks a function.");
    auto copy = std::make_unique<ModelCopy>(*loader);
    const std::filesystem::path path = copy->path();
    return new whisper_context(path, std::move(copy), params);
  });
  if (loader != nullptr && loader->close != nullptr) loader->close(loader->context);
  return context;
}

whisper_context* whisper_init_from_buffer_with_params_no_state(void* buffer, size_t size,
                                                               whisper_context_params params) {
  std::string_view unread(static_cast<const char*>(buffer), buffer != nullptr ? size : 0);
  const auto read = [](void* context, void* bytes, size_t room) {
    auto& rest = *static_cast<std::string_view*>(context);
    const std::size_t count = rest.copy(static_cast<char*>(bytes), room);
    rest.remove_prefix(count);
    return count;
  };
  whisper_model_loader loader = {&unread, read,
                                 [](void* context) { return static_cast<std::string_view*>(context)->empty(); }};
  return whisper_init_with_params_no_state(&loader, params);
}

whisper_context* whisper_init_from_file_with_params(const char* path, whisper_context_params params) {
  return with_state(whisper_init_from_file_with_params_no_state(path, params));
}
whisper_context* whisper_init_from_file_no_state(const char* path) {
  return whisper_init_from_file_with_params_no_state(path, whisper_context_default_params());
}
whisper_context* whisper_init_from_file(const char* path) { return with_state(whisper_init_from_file_no_state(path)); }

whisper_context* whisper_init_from_buffer_with_params(void* buffer, size_t size, whisper_context_params params) {
  return with_state(whisper_init_from_buffer_with_params_no_state(buffer, size, params));
}
whisper_context* whisper_init_from_buffer_no_state(void* buffer, size_t size) {
  return whisper_init_from_buffer_with_params_no_state(buffer, size, whisper_context_default_params());
}
whisper_context* whisper_init_from_buffer(void* buffer, size_t size) {
  return with_state(whisper_init_from_buffer_no_state(buffer, size));
}

whisper_context* whisper_init_with_params(whisper_model_loader* loader, whisper_context_params params) {
  return with_state(whisper_init_with_params_no_state(loader, params));
}
whisper_context* whisper_init_no_state(whisper_model_loader* loader) {
  return whisper_init_with_params_no_state(loader, whisper_context_default_params());
}
whisper_context* whisper_init(whisper_model_loader* loader) { return with_state(whisper_init_no_state(loader)); }

whisper_state* whisper_init_state(whisper_context* context) {
  return or_else<whisper_state*>(nullptr, [&] { return new whisper_state(required(context, "context").model); });
}

void whisper_free(whisper_context* context) { delete context; }
void whisper_free_state(whisper_state* state) { delete state; }
