// Compiles every kernel variant for the first Vulkan GPU, and prints the driver's statistics as lines of JSON. Nothing
// is run, so the GPU may be one that the driver only pretends to have.

#include <iostream>
#include <nlohmann/json.hpp>

#include "backends/cpu/instruction_sets.h"
#include "backends/gpu/variants.h"
#include "backends/vulkan/pipelines.h"

namespace fluister::bench {
namespace {

void report() {
  const DeviceRequest request = {.name = "vulkan", .threads = 1, .kernels = cpu::choose_kernels("")};
  gpu::Settings settings({});
  settings.gathers_statistics = true;
  const vulkan::Gpu device(request, settings);
  const vulkan::Pipelines pipelines(device, gpu::kept_files_of({}, device.info));
  const auto print = [&](const char* kind, const gpu::Variant& variant) {
    std::cout << nlohmann::json({{"gpu", device.info.hardware},
                                 {"driver", device.info.driver},
                                 {"kind", kind},
                                 {"variant", variant.name},
                                 {"is_candidate", variant.is_promising},
                                 {"threads", variant.kernel.threads},
                                 {"rows", gpu::tile_rows(variant.kernel)},
                                 {"statistics", pipelines.compile_for_statistics(variant.kernel)}})
              << '\n';
  };
  for (const gpu::Variant& variant : gpu::product_variants(device.abilities)) print("products", variant);
  for (const gpu::Variant& variant : gpu::attention_variants(device.abilities)) print("attention", variant);
  for (gpu::Variant variant : gpu::step_variants(device.abilities)) {
    variant.kernel.columns = gpu::narrow_columns_for(1);
    print("steps", variant);
    if (variant.kernel.code != gpu::Code::narrow_plain) continue;
    for (const auto& [kind, code] :
         {std::pair{"cross-attention", gpu::Code::cross_attention}, {"self-attention", gpu::Code::self_attention}})
      print(kind, {variant.name, {code, variant.kernel.threads, gpu::kRowsOfStep}});
  }
  print("float32 matmul", {"", gpu::kFloatsKernel});
  gpu::Kernel relative = gpu::kRelativeAttentionKernel;
  relative.columns = 128;
  print("relative attention", {"", relative});
}

}  // namespace
}  // namespace fluister::bench

int main() {
  try {
    fluister::bench::report();
  } catch (const std::exception& error) {
    std::cerr << "fluister-shader-statistics: " << error.what() << '\n';
    return 1;
  }
}
