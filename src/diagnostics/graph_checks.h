#pragma once

#include <vector>

#include "fluister/devices.h"
#include "graph/device.h"
#include "parakeet/formats/parakeet_checkpoint.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// Runs each of the model's graphs on a second of built-in speech, on `device` and on the reference device.
std::vector<Check> check_graphs(const WhisperCheckpoint& model, Device& device, const Cancellation* cancellation);
std::vector<Check> check_graphs(const parakeet::ParakeetCheckpoint& model, Device& device,
                                const Cancellation* cancellation);

}  // namespace fluister
