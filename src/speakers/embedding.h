#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "backends/cpu/host_graphs.h"

// CAM++, which turns a few seconds of one person's speech into a vector that describes the voice.
namespace fluister::speakers {

// The limits on the frames of a FilterBank in one call of embed().
inline constexpr int kMinEmbeddedFrames = 10;
inline constexpr int kMaxEmbeddedFrames = 400;

// Reads a PyTorch state dict of 3D-Speaker's CAMPPlus class, with any size of embedding.
HostGraphs load_embedding(const std::filesystem::path& path);

// `features` come from a FilterBank. The result has a length of 1.
std::vector<float> embed(HostGraphs::Runner& network, std::vector<float> features);

float dot(std::span<const float> first, std::span<const float> second);
// Scales `vector` to a length of 1, unless it is zero.
std::vector<float> unit_vector(std::vector<float> vector);

}  // namespace fluister::speakers
