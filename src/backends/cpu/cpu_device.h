#pragma once

#include <memory>

#include "backends/cpu/kernels/kernels.h"
#include "backends/providers/matrix_provider.h"
#include "graph/device.h"

namespace fluister {

// Makes the cpu device, which uses fluister's own kernels and thread pool. Its results do not depend on the number of
// threads. stages.h explains how it runs a graph, and kernels/int8_formats.h how it quantizes.
std::unique_ptr<Device> make_cpu_device(const cpu::Kernels& kernels, Precision precision, int threads);

// Makes a cpu device in which `provider` does the matmuls with weights. The provider determines the precision.
std::unique_ptr<Device> make_cpu_device(const cpu::Kernels& kernels, const MatrixProvider& provider, int threads);

}  // namespace fluister
