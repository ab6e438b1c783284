#pragma once

#include <filesystem>

#include "checkpoint/stored_type.h"

// Writers of one small multilingual Parakeet model with random weights. They share no table of names with the readers.
namespace fluister {

// `folder` is created.
void write_parakeet_hugging_face(const std::filesystem::path& folder);
void write_parakeet_ggml(const std::filesystem::path& path, const StoredType& matrix_type = kFloat32);

}  // namespace fluister
