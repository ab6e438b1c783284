#pragma once

#include "engine/model_description.h"
#include "engine/network.h"

namespace fluister {

// Whether `model` gives the same words with frozen and with full padding, on built-in clips.
bool passes_padding_trial(const ModelDescription& model, Network& network, const Cancellation* cancellation);

}  // namespace fluister
