#pragma once

#include <cstdint>

#include "engine/loaded_model.h"
#include "engine/network.h"

// Which models may take shortcuts by default.
namespace fluister {

// Whether the accuracy gate was passed with frozen, silent padding and merging by the model of this fingerprint.
bool has_passed_the_gate(std::uint64_t fingerprint);

// Whether `model` gives the same words with frozen and with full padding, on built-in clips.
bool passes_padding_trial(const LoadedModel& model, Network& network, const Cancellation* cancellation);

}  // namespace fluister
