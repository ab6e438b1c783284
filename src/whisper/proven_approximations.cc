#include "whisper/proven_approximations.h"

#include <array>

#include "checkpoint/model_identity.h"

namespace fluister {
namespace {

struct MeasuredModel {
  std::uint64_t fingerprint;
  std::uint64_t thorough_fingerprint;
  bool merging;
};

// OpenAI's multilingual tiny, base and small. With merging, tiny fails the accuracy check and gains little.
constexpr std::array<MeasuredModel, 3> kMeasuredModels = {{
    {0x255b01b91364b143, 0xc1e6ab798258cae9, false},
    {0xcd074b57546e7242, 0x4f14f46e9ac5186e, true},
    {0x77b811d4babe75af, 0xbad98fe60f9bd0ab, true},
}};

}  // namespace

Approximations approximations_proven_for(const WhisperCheckpoint& checkpoint) {
  const std::uint64_t fingerprint = fingerprint_of(checkpoint);
  for (const MeasuredModel& model : kMeasuredModels) {
    if (model.fingerprint == fingerprint && model.thorough_fingerprint == thorough_fingerprint_of(checkpoint))
      return {.frozen_padding = true, .merging = model.merging, .beam_pruning = true, .silent_padding = true};
  }
  return {};
}

}  // namespace fluister
