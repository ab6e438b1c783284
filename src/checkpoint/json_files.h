#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "checkpoint/stored_array.h"

// Helpers for reading the JSON in a model's files, which cannot be trusted to have any particular structure.
namespace fluister {

inline constexpr std::uint64_t kMaxJsonBytes = std::uint64_t{8} << 20;

// Throws unless the file holds a JSON object.
nlohmann::json read_json_object(const std::filesystem::path& path);

// Null if `object` has no such member.
const nlohmann::json& json_member(const nlohmann::json& object, const char* key);

// Empty if `value` is not a string.
std::string json_text(const nlohmann::json& value);

// None unless `value` is an array of integers from 0 to 2^63 - 1.
std::optional<Extents> json_sizes(const nlohmann::json& value);

}  // namespace fluister
