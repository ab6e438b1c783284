#include "whisper/proven_approximations.h"

#include <array>

#include "checkpoint/model_identity.h"

namespace fluister {
namespace {

struct MeasuredModel {
  std::uint64_t fingerprint;
  std::uint64_t thorough_fingerprint;
  Approximations passed;
};

constexpr Approximations kAll = {.frozen_padding = true, .merging = true, .beam_pruning = true, .silent_padding = true};
constexpr Approximations kWithoutMerging = {.frozen_padding = true, .beam_pruning = true, .silent_padding = true};
constexpr Approximations kWithFullPadding = {.merging = true, .beam_pruning = true};

// OpenAI's multilingual models. With merging, tiny fails the accuracy check and gains little. With frozen padding,
// turbo fails it, because it then leans towards English. medium is not listed: it fails with frozen padding, and
// narrowly with merging and beam pruning.
constexpr std::array<MeasuredModel, 4> kMeasuredModels = {{
    {0x255b01b91364b143, 0xc1e6ab798258cae9, kWithoutMerging},   // tiny
    {0xcd074b57546e7242, 0x4f14f46e9ac5186e, kAll},              // base
    {0x77b811d4babe75af, 0xbad98fe60f9bd0ab, kAll},              // small
    {0xe1f8919e6e2b8f05, 0x1f0cc1eeb7bee5b0, kWithFullPadding},  // large-v3-turbo
}};

}  // namespace

Approximations approximations_proven_for(const WhisperCheckpoint& checkpoint) {
  const std::uint64_t fingerprint = fingerprint_of(checkpoint);
  for (const MeasuredModel& model : kMeasuredModels) {
    if (model.fingerprint == fingerprint && model.thorough_fingerprint == thorough_fingerprint_of(checkpoint))
      return model.passed;
  }
  return {};
}

}  // namespace fluister
