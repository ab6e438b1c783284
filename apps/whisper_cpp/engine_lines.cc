#include "engine_lines.h"

#include <algorithm>
#include <thread>

#include "fluister/error.h"
#include "this_process.h"

namespace fluister::whisper_cpp {

namespace {

// whisper.cpp goes on without a GPU that is not there.
void choose_gpu(int number, DeviceOptions& options) {
  DeviceOptions named = options;
  named.name = fmt::format("vulkan:{}", number);
  named.allows_software = false;
  try {
    probe_device(named, &cli::interruption());
    options = named;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    warn(fmt::format("--device has no effect: {}", error.what()));
  }
}

}  // namespace

Model load_model(const EngineSettings& settings, Chatter chatter, int exit_code) {
  ModelOptions options = {.device = {.threads = settings.threads, .helper = cli::own_program()},
                          .on_warning = warn,
                          .cancellation = &cli::interruption()};
  if (settings.gpu != 0 && !settings.no_gpu) choose_gpu(settings.gpu, options.device);
  if (settings.no_gpu) options.device.name = "cpu";
  if (chatter == Chatter::on) {
    options.on_note = say;
    say(fmt::format("whisper_init_from_file_with_params_no_state: loading model from '{}'", settings.model));
  }
  Model model =
      or_exit(exit_code, "failed to initialize whisper context", [&] { return Model(settings.model, options); });
  if (chatter == Chatter::on) {
    std::string news = "no GPU found";
    for (const DeviceInfo& device : model.devices()) {
      if (device.kind != DeviceKind::cpu) news = fmt::format("using {} backend", device.name);
    }
    say("whisper_backend_init_gpu: " + news);
  }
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

TimingBlock timing_block_of(const Timings& timings) {
  TimingBlock block = {.fallbacks = timings.temperature_retries};
  for (const StageTiming& stage : timings.stages) {
    if (stage.name == "load") block.load = stage.seconds;
    if (stage.name == "mel" || stage.name == "voice detection") block.mel += stage.seconds;
    if (stage.name == "search") block.sample = {stage.seconds, stage.runs};
    if (stage.name == "encode") block.encode = {stage.seconds, stage.runs};
    if (stage.name == "project") block.encode.seconds += stage.seconds;
    if (stage.name == "decode") block.decode = {stage.seconds, stage.runs};
    if (stage.name == "align") block.prompt = {stage.seconds, stage.runs};
  }
  return block;
}

void say_timings(const TimingBlock& block) {
  const auto time = [](const char* name, double seconds) {
    return fmt::format("whisper_print_timings: {:>8} time = {:8.2f} ms", name, 1000 * seconds);
  };
  const auto with_runs = [&](const char* name, TimingBlock::Line line) {
    const std::int64_t runs = std::max<std::int64_t>(line.runs, 1);
    return fmt::format("{} / {:5} runs ( {:8.2f} ms per run)\n", time(name, line.seconds), runs,
                       1000 * line.seconds / static_cast<double>(runs));
  };
  print_aside(fmt::format("\n{}\nwhisper_print_timings:     fallbacks = {:3} p / {:3} h\n{}\n{}{}{}{}{}{}\n",
                          time("load", block.load), block.fallbacks, 0, time("mel", block.mel),
                          with_runs("sample", block.sample), with_runs("encode", block.encode),
                          with_runs("decode", block.decode), with_runs("batchd", block.batched),
                          with_runs("prompt", block.prompt), time("total", block.total)));
}

}  // namespace fluister::whisper_cpp
