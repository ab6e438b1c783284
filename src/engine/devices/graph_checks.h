#pragma once

#include <vector>

#include "fluister/devices.h"
#include "graph/device.h"
#include "model/checkpoint.h"

namespace fluister {

// Runs each of the model's graphs on a second of built-in speech, on `device` and on the reference device.
std::vector<Check> check_graphs(const Checkpoint& model, Device& device, const Cancellation* cancellation);

}  // namespace fluister
