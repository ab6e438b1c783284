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

// Writes transcripts without destroying anyone's text.
//
// Beside each output NAME lies a hidden record, .NAME.fluister, of what was written there and from which sound. A file
// is replaced only if that record shows that it came from the same sound and span, and that it is unchanged since. Any
// other file in the way is kept as a backup: NAME.bak, NAME.2.bak and so on.
namespace fluister {

// What a transcript is made from.
class FLUISTER_API Provenance {
 public:
  // Make it before `input` is opened, so that a later change to the file is noticed. For a pipe, `input` is empty.
  // `selection` is any text that tells apart the choices of tracks and channels. Empty: the main track, mixed.
  explicit Provenance(std::filesystem::path input = {}, std::vector<TimeRange> clips = {}, std::string selection = {});

  const std::filesystem::path& input() const { return input_; }
  // A hash of the input's path, size and times, the clips and the selection. While it stays the same, so does the
  // sound, which then need not be decoded to be recognized. It is 0 for a pipe.
  std::uint64_t stamp() const { return stamp_; }
  std::uint64_t current_stamp() const;

  SoundDigest sound;     // The caller passes the audio through it.
  std::string settings;  // Any text that stands for the model and the options.

 private:
  std::filesystem::path input_;
  std::string selection_;
  std::uint64_t stamp_;
};

// The file at an output's path, as seen from one input.
struct ExistingOutput {
  enum class Origin {
    missing,
    same_sound,   // We wrote it from this sound and span. It may have been edited since.
    other_sound,  // We wrote it from something else, or it is known not to be this input's.
    unrecorded,   // It has no record: someone else wrote it, or the release 0.1.0 did.
  };

  Origin origin = Origin::missing;
  bool is_edited = false;
  bool is_complete = true;  // False if some of the sound could not be read.
  bool has_same_settings = false;
  bool is_older_than_input = false;

  // A file without a record is taken for this input's transcript unless the input is newer.
  bool is_trusted_without_record() const { return origin == Origin::unrecorded && !is_older_than_input; }
  // Whether a run that resumes need not transcribe the input for the sake of this file.
  bool is_finished() const { return (origin == Origin::same_sound && is_complete) || is_trusted_without_record(); }
  // Whether such a run leaves it alone even if it does transcribe the input, because it may hold corrections.
  bool may_be_corrected() const { return (origin == Origin::same_sound && is_edited) || is_trusted_without_record(); }
};

// `read_sound` is called if the stamp does not settle the matter and `source.sound` is still empty. It should fill
// that. If it then proves to be the same sound, the record gets the new stamp, so that the next call is quick.
FLUISTER_API ExistingOutput inspect_output(const std::filesystem::path& path, const Provenance& source,
                                           const std::function<void()>& read_sound = {});

struct SaveOptions {
  bool overwrite = false;   // Makes no backup.
  bool is_complete = true;  // False if some of the sound could not be read.
  // For the text of a run that was stopped: the time up to which it goes. Only the sound before that is compared.
  std::optional<double> ends_at;
  // The file has the permissions of the one that it replaces, or else the usual ones, but none beyond these.
  std::filesystem::perms max_permissions = std::filesystem::perms::all;
  std::function<void(std::string_view)> on_warning;  // Told of a backup.
};

// `path` appears whole or not at all. Processes that save to the same path take turns.
FLUISTER_API void save_output(const std::filesystem::path& path, std::string_view contents, const Provenance& source,
                              const SaveOptions& options = {});

// Removes the file at `path` and its record, but only if save_output() would have replaced it without a backup.
FLUISTER_API void remove_own_output(const std::filesystem::path& path, const Provenance& source);

// For a file that is written bit by bit: moves any file that is at `path` to a backup.
FLUISTER_API void back_up_file(const std::filesystem::path& path,
                               const std::function<void(std::string_view)>& on_warning);

}  // namespace fluister
