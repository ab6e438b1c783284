#include "engine_lines.h"

#include <thread>

#include "this_process.h"
#include "whisper_cpp_adapter/device_number.h"

namespace fluister::whisper_cpp {

ModelOptions model_options_of(const EngineSettings& settings) {
  ModelOptions options = {.device = {.threads = settings.threads, .helper = cli::own_program()},
                          .on_warning = warn,
                          .cancellation = &cli::interruption()};
  choose_device(settings.no_gpu ? std::nullopt : std::optional(settings.gpu), "--device", options);
  return options;
}

Model load_model(const std::string& path, ModelOptions options, Chatter chatter, int exit_code) {
  if (chatter == Chatter::on) {
    options.on_note = say;
    say(fmt::format("whisper_init_from_file_with_params_no_state: loading model from '{}'", path));
  }
  Model model = or_exit(exit_code, "failed to initialize whisper context", [&] { return Model(path, options); });
  if (chatter == Chatter::on) say(gpu_line(model));
  return model;
}

std::string system_info(const Model& model) {
  const DeviceInfo device = model.encode_device();
  return fmt::format("FLUISTER : VERSION = {} | DEVICE = {} | KERNELS = {} | PRECISION = {} | ", FLUISTER_VERSION,
                     device.name, device.library.empty() ? device.instruction_set : device.library,
                     precision_name(device.precision));
}

void say_system_info(const Model& model) {
  print_aside(fmt::format("\nsystem_info: n_threads = {} / {} | {}\n", model.encode_device().threads,
                          std::thread::hardware_concurrency(), system_info(model)));
}

}  // namespace fluister::whisper_cpp
