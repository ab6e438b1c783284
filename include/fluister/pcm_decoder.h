#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "fluister/audio.h"
#include "fluister/export.h"

namespace fluister {

// Raw samples without a header. Integers are little-endian, and channels are interleaved.
struct PcmFormat {
  enum class Encoding { unsigned8, signed16, signed24, signed32, mu_law, a_law };

  Encoding encoding = Encoding::signed16;
  int rate = kSampleRate;
  int channels = 1;

  bool operator==(const PcmFormat&) const = default;
};

// Turns a stream of raw samples into mono at kSampleRate, as it arrives.
class FLUISTER_API PcmDecoder {
 public:
  // Throws unless the rate is from 8 to 192 kHz, and there are 1 to 8 channels.
  explicit PcmDecoder(const PcmFormat& format);
  ~PcmDecoder();

  // A sample may be split across two calls.
  std::vector<float> add(std::string_view bytes);
  // Returns the few samples that the resampling filter still holds.
  std::vector<float> flush();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Whether `bytes` start with the signature of a common audio format, and so are not raw samples.
FLUISTER_API bool starts_as_audio_file(std::string_view bytes);

}  // namespace fluister
