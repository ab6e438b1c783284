#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "fluister/audio.h"
#include "fluister/export.h"
#include "fluister/transcript.h"

namespace fluister {

// A hash of the decoded samples that a transcript is made from. It does not depend on the file's name or tags, and it
// also works for a pipe. It tells recordings apart, but is not a cryptographic hash.
class FLUISTER_API SoundDigest {
 public:
  // Only the samples inside `clips` are hashed. See TranscribeOptions::clips. Empty: hash all samples.
  explicit SoundDigest(std::vector<TimeRange> clips = {});

  // Returns a source that reads `audio` and adds its samples to this digest. `audio` and the digest must outlive the
  // result. To hash several tracks or channels, watch them one after another.
  std::unique_ptr<AudioSource> watch(AudioSource& audio);
  // Adds the samples of `audio` by reading it.
  void read(AudioSource& audio);

  // The number of seconds that have been added. The last partial second of a source counts as a whole one.
  std::size_t seconds() const { return hashes_.size(); }
  // The hash of the first `count` seconds. 0 if `count` is 0 or more than seconds().
  std::uint64_t of_first(std::size_t count) const { return count > 0 && count <= seconds() ? hashes_[count - 1] : 0; }

  const std::vector<TimeRange>& clips() const { return clips_; }

 private:
  class Watcher;

  std::vector<TimeRange> clips_;
  std::vector<std::uint64_t> hashes_;  // hashes_[i] covers the first i + 1 seconds.
};

}  // namespace fluister
