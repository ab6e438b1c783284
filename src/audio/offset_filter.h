#pragma once

#include <span>

namespace fluister {

// Removes a DC offset that is large enough to hide speech, and leaves all other audio bit-identical.
//
// Whisper's mel and the VAD's gain both follow the loudest thing in the audio, so quiet speech on a large offset is
// taken for silence. An unconditional high-pass filter would change the tokens of ordinary recordings. So the filter
// stays off until the mean of half a second is both large and larger than the sound around it, and then stays on.
class OffsetFilter {
 public:
  // Takes the next samples of a stream at kSampleRate, in pieces of any size. It adds no delay.
  void apply(std::span<float> samples);

 private:
  void measure(std::span<const float> samples);

  bool is_on_ = false;
  double offset_ = 0;
  bool is_first_block_ = true;
  // Statistics of the current block.
  std::size_t count_ = 0;
  double sum_ = 0;
  double sum_of_squares_ = 0;
};

}  // namespace fluister
