#pragma once

#include <string_view>
#include <variant>

#include "parakeet/formats/parakeet_checkpoint.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

using ModelShape = std::variant<Dimensions, parakeet::Dimensions>;

// The dimensions of the published model with this short name. Throws for any other name.
ModelShape find_shape(std::string_view name);

}  // namespace fluister
