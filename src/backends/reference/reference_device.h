#pragma once

#include <memory>

#include "graph/device.h"

namespace fluister {

// Makes the device that defines what each op computes. It is scalar code with double accumulators, and every other
// device is tested against it. It supports every op and any head size.
std::unique_ptr<Device> make_reference_device();

}  // namespace fluister
