#include "backends/onnx/providers.h"

#include <array>

#include "backends/device_names.h"
#include "base/system.h"

namespace fluister::onnx {
namespace {

constexpr std::string_view kPathPrefix = "onnx:";

constexpr Provider qualcomm(std::string_view device, Hardware hardware, std::string_view options) {
  return {.device = device,
          .name = "QNNExecutionProvider",
          .hardware = hardware,
          .packages = "onnxruntime onnxruntime-qnn",
          .plugin_folder = "onnxruntime_qnn",
          .plugin_file = kOnWindows ? "onnxruntime_providers_qnn.dll" : "libonnxruntime_providers_qnn.so",
          .options = options,
          .compiles = hardware == Hardware::npu};
}

constexpr Provider intel(std::string_view device, Hardware hardware) {
  return {
      .device = device,
      .name = "OpenVINOExecutionProvider",
      .hardware = hardware,
      .packages = "onnxruntime onnxruntime-ep-openvino",
      .plugin_folder = "onnxruntime_ep_openvino",
      .plugin_file =
          kOnWindows ? "onnxruntime_providers_openvino_plugin.dll" : "libonnxruntime_providers_openvino_plugin.so",
      // By default, OpenVINO would compute at the lowest precision that the hardware has.
      .options = R"(load_config={"CPU":{"EXECUTION_MODE_HINT":"ACCURACY"},"GPU":{"EXECUTION_MODE_HINT":"ACCURACY"}})",
      .compiles = true};
}

constexpr Provider microsoft(std::string_view device, Hardware hardware, std::string_view options) {
  return {.device = device,
          .name = "DmlExecutionProvider",
          .hardware = hardware,
          .packages = "onnxruntime-directml",
          .plugin_file = "DirectML.dll",
          .options = options,
          .is_directml = true,
          .lacks_int8 = true,
          .has_numbered_gpus = hardware == Hardware::gpu};
}

constexpr std::array kProviders = {
    microsoft(kDirectMlDevice, Hardware::gpu, ""),
    microsoft("directml:npu", Hardware::npu, "device_filter=npu"),
    // By default, this provider would have the CPU provider quantize its inputs, and leave the NPU at its idle clock.
    qualcomm("qnn", Hardware::npu,
             "backend_type=htp enable_htp_fp16_precision=1 offload_graph_io_quantization=0 htp_performance_mode=burst"),
    qualcomm("qnn:gpu", Hardware::gpu, "backend_type=gpu"),
    intel("openvino", Hardware::gpu_or_cpu),
    intel("openvino:npu", Hardware::npu),
    // TF32 is turned off because it has only the precision of float16.
    Provider{.device = kCudaDevice,
             .name = "CUDAExecutionProvider",
             .hardware = Hardware::gpu,
             .packages = "onnxruntime-gpu",
             .plugin_folder = "onnxruntime/capi",
             .plugin_file = kOnWindows ? "onnxruntime_providers_cuda.dll" : "libonnxruntime_providers_cuda.so",
             .options = "use_tf32=0",
             .lacks_int8 = true},
    Provider{kCpuDevice, "CPUExecutionProvider", Hardware::cpu, "onnxruntime"},
};

constexpr Provider kNamedByPath = {.hardware = Hardware::any, .packages = "onnxruntime"};

}  // namespace

std::span<const Provider> providers() { return kProviders; }

std::optional<std::string> plugin_path_in(std::string_view device) {
  const bool has_slash = device.find_first_of(kOnWindows ? "/\\" : "/") != std::string_view::npos;
  if (!device.starts_with(kPathPrefix) || !has_slash) return std::nullopt;
  return std::string(device.substr(kPathPrefix.size()));
}

const Provider* find_provider(std::string_view device) {
  for (const Provider& provider : kProviders) {
    if (provider.device == (provider.has_numbered_gpus ? split_number(device).first : device)) return &provider;
  }
  return plugin_path_in(device) ? &kNamedByPath : nullptr;
}

}  // namespace fluister::onnx
