#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "family/loaded_model.h"

// Recognizes a model's family by its files.
namespace fluister {

std::shared_ptr<LoadedModel> load_model(const std::filesystem::path& path, const ModelOptions& options);
std::shared_ptr<LoadedModel> load_random_model(std::string_view shape, const ModelOptions& options);

struct StoredModel {
  std::vector<std::filesystem::path> files;
  std::uint64_t fingerprint;  // As in the names of its prepared weights.
};

StoredModel inspect_model(const std::filesystem::path& path);

}  // namespace fluister
