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

// A hash of the decoded samples that a transcript is made from. It does not depend on the name or the tags of their
// file, and it also works for a pipe. It tells recordings apart, but is no defence against intent.
class FLUISTER_API SoundDigest {
 public:
  // Only the samples in `clips` count, as in TranscribeOptions. Empty: all.
  explicit SoundDigest(std::vector<TimeRange> clips = {});

  // Returns a source that reads `audio` and adds its samples to this digest. Both must outlive the result.
  // To take in several tracks or channels, watch one after the other.
  std::unique_ptr<AudioSource> watch(AudioSource& audio);
  // Adds the samples of `audio` by reading it.
  void read(AudioSource& audio);

  // How many seconds have been added. The last one of a source counts as a whole one.
  std::size_t seconds() const { return hashes_.size(); }
  // The hash of the first so many seconds, or 0 if there are none or fewer have been added.
  std::uint64_t of_first(std::size_t count) const { return count > 0 && count <= seconds() ? hashes_[count - 1] : 0; }

  const std::vector<TimeRange>& clips() const { return clips_; }

 private:
  class Watcher;

  std::vector<TimeRange> clips_;
  std::vector<std::uint64_t> hashes_;  // Each covers one second more than the one before.
};

}  // namespace fluister
