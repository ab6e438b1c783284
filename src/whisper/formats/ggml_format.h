#pragma once

#include "checkpoint/ggml_file.h"

// whisper.cpp's model file: the header, the mel filters, the vocabulary, then tensors until the end, without padding.

namespace fluister {

inline constexpr int kGgmlFilterLength = 201;

}  // namespace fluister
