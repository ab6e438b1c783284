#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/export.h"
#include "fluister/sound_digest.h"

// Writes transcripts without destroying existing files or a user's edits.
//
// Next to each output NAME is a hidden record, .NAME.fluister, of what was written and from which audio. A file is
// replaced only if its record shows that it came from the same audio and time span, and that it has not changed since.
// Any other existing file is kept as a backup: NAME.bak, NAME.2.bak and so on.
namespace fluister {

// What a transcript is made from.
class FLUISTER_API Provenance {
 public:
  // Construct this before opening `input`, so that a later change to the file is noticed. For a pipe, `input` is empty.
  // `selection` is any text that identifies the chosen tracks and channels. It is empty for the main track with all
  // channels mixed.
  explicit Provenance(std::filesystem::path input = {}, std::vector<TimeRange> clips = {}, std::string selection = {});

  const std::filesystem::path& input() const { return input_; }
  // A hash of the input's path, size and file times, and of the clips and the selection. An unchanged stamp means
  // unchanged audio, so the audio can be recognized without decoding it. The stamp of a pipe is 0.
  std::uint64_t stamp() const { return stamp_; }
  std::uint64_t current_stamp() const;

  SoundDigest sound;     // The caller passes the audio through this digest.
  std::string settings;  // Any text that identifies the model and the options.

 private:
  std::filesystem::path input_;
  std::string selection_;
  std::uint64_t stamp_;
};

// Describes how the file at an output path relates to one input.
struct ExistingOutput {
  enum class Origin {
    missing,
    same_sound,   // fluister wrote it from this audio and time span. It may have been edited since.
    other_sound,  // fluister wrote it from other audio, or it is known not to belong to this input.
    unrecorded,   // It has no record: another program wrote it, or fluister 0.1.0 did.
  };

  Origin origin = Origin::missing;
  bool is_edited = false;
  bool is_complete = true;  // False if some of the audio could not be read.
  bool has_same_settings = false;
  bool is_older_than_input = false;

  // A file without a record is assumed to be this input's transcript, unless the input is newer.
  bool is_trusted_without_record() const { return origin == Origin::unrecorded && !is_older_than_input; }
  // Whether a resumed run can skip the input as far as this file is concerned.
  bool is_finished() const { return (origin == Origin::same_sound && is_complete) || is_trusted_without_record(); }
  // Whether the file may hold a user's corrections. A resumed run then leaves it alone even if it transcribes the
  // input.
  bool may_be_corrected() const { return (origin == Origin::same_sound && is_edited) || is_trusted_without_record(); }
};

// Compares the file at `path` with `source`. If the stamp is inconclusive and `source.sound` is still empty,
// `read_sound` is called and should fill `source.sound`. If the audio then turns out to be the same, the record gets
// the new stamp, so that the next call is fast.
FLUISTER_API ExistingOutput inspect_output(const std::filesystem::path& path, const Provenance& source,
                                           const std::function<void()>& read_sound = {});

struct SaveOptions {
  bool overwrite = false;   // Makes no backup.
  bool is_complete = true;  // False if some of the audio could not be read.
  // For the partial transcript of an interrupted run, the time at which it ends. Only the audio before that time is
  // compared.
  std::optional<double> ends_at;
  // The file gets the permissions of the file that it replaces, or else the default ones, limited to this mask.
  std::filesystem::perms max_permissions = std::filesystem::perms::all;
  std::function<void(std::string_view)> on_warning;  // Called when a backup is made.
};

// Writes `path` atomically. Saves to the same path from several processes are serialized.
FLUISTER_API void save_output(const std::filesystem::path& path, std::string_view contents, const Provenance& source,
                              const SaveOptions& options = {});

// Removes the file at `path` and its record, but only if save_output() would have replaced it without a backup.
FLUISTER_API void remove_own_output(const std::filesystem::path& path, const Provenance& source);

// Moves any file at `path` to a backup. Call this before writing a file incrementally.
FLUISTER_API void back_up_file(const std::filesystem::path& path,
                               const std::function<void(std::string_view)>& on_warning);

}  // namespace fluister
