#pragma once

#include <cstdint>
#include <string>

#include "whisper/decode_request.h"

// The keys and results that Whisper keeps in a recording's journal.
namespace fluister {

struct SavedResult {
  DecodeResult result;
  Placement placement;
};

// A hash of all that a result depends on besides its request: this release, the model, the precision and the settings.
std::uint64_t hash_settings(std::uint64_t model_fingerprint, Precision precision, const DecodeSettings& settings);

std::uint64_t journal_key(const DecodeRequest& request, std::uint64_t settings_hash);

std::string serialize(const SavedResult& saved);
SavedResult parse_saved_result(const std::string& text);

}  // namespace fluister
