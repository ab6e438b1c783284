#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <vector>

#include "backends/cpu/host_graphs.h"
#include "fluister/audio.h"

// pyannote's segmentation network, version 3.0. It tells up to three speakers apart within one window of audio, of whom
// two may speak at once. Their order means nothing outside that window, so they are called local speakers.
namespace fluister::speakers {

inline constexpr int kWindowSamples = 10 * kSampleRate;
inline constexpr int kLocalSpeakers = 3;

// Frame i covers kFrameSamples samples from kFirstFrameSample + i * kFrameSamples on.
inline constexpr int kFrameSamples = 270;
inline constexpr int kFirstFrameSample = 360;
inline constexpr int kMinWindowSamples = kSampleRate;

// The probability that each local speaker is speaking in one frame.
using Activity = std::array<float, kLocalSpeakers>;

// Reads the ONNX file that onnx-community publishes.
HostGraphs load_segmentation(const std::filesystem::path& path);

// `samples` has a length from kMinWindowSamples to kWindowSamples.
std::vector<Activity> segment(HostGraphs::Runner& network, std::span<const float> samples);

}  // namespace fluister::speakers
