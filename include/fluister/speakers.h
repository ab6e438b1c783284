#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/audio.h"
#include "fluister/cancellation.h"
#include "fluister/export.h"
#include "fluister/transcript.h"

// Speaker diarization: who speaks when. To label a transcript, set TranscribeOptions::speaker_model.
namespace fluister {

namespace speakers {
class Networks;
}

inline constexpr int kMaxSpeakers = 32;
inline constexpr std::size_t kMaxSpeakerNameBytes = 200;

// resolve_speaker_models() in hub.h downloads both files.
struct SpeakerModelFiles {
  std::filesystem::path segmentation;  // pyannote's segmentation 3.0, as ONNX.
  std::filesystem::path embedding;     // CAM++, as a PyTorch state dict.
};

// A known person, from SpeakerModel::learn_voice(). It is valid only with the same embedding model.
struct Voice {
  std::string name;
  std::vector<float> embedding;
};

struct DiarizeOptions {
  // The number of speakers is found within these limits. A recording with little speech can have fewer than the
  // minimum.
  int min_speakers = 1;
  int max_speakers = kMaxSpeakers;
  // A speaker who sounds like one of these gets its name. Several voices may have the same name.
  std::vector<Voice> voices;
  // The names of the other speakers, in order of appearance. Those without one are "Speaker 1", "Speaker 2" and so on.
  std::vector<std::string> names;
};

// The two networks of diarization, which run on the CPU. Copies share the networks, and so may threads.
class FLUISTER_API SpeakerModel {
 public:
  // `threads` limits the threads that work for all callers together. At most 5 are used. 0: one for each core.
  explicit SpeakerModel(const SpeakerModelFiles& files, int threads = 0);

  // Returns the turns, sorted by their start. The result does not depend on the number of threads.
  std::vector<SpeakerTurn> diarize(AudioSource& audio, const DiarizeOptions& options = {},
                                   const Cancellation* cancellation = nullptr) const;

  // Describes the person who speaks most in `sample`. Throws if it has less than a second of speech.
  Voice learn_voice(std::string name, AudioSource& sample, const Cancellation* cancellation = nullptr) const;

  speakers::Networks& networks() const { return *networks_; }  // For the library's own use.

 private:
  std::shared_ptr<speakers::Networks> networks_;
};

// Sets the limits on the number of speakers from a text such as "2" or "2-4".
FLUISTER_API void parse_speaker_count(std::string_view text, DiarizeOptions& options);

// Throws for limits that are out of range, and for a name that is too long or is not one line of UTF-8.
FLUISTER_API void validate(const DiarizeOptions& options);

}  // namespace fluister
