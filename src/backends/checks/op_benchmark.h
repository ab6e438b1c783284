#pragma once

#include <string_view>
#include <vector>

#include "fluister/devices.h"
#include "graph/device.h"

namespace fluister {

// Implements benchmark_ops() of the public API.
std::vector<OpTiming> time_ops(Device& device, std::string_view op, const Cancellation* cancellation);

}  // namespace fluister
