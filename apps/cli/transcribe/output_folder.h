#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "command.h"
#include "transcribe/console.h"
#include "transcribe/inputs.h"

namespace fluister::cli {

// Creates `folder` if it is missing, and throws unless files can be written in it.
void prepare_folder(const std::filesystem::path& folder);

// Writes the files of one run, under the stems that choose_stems() gave its inputs.
class OutputFolder {
 public:
  OutputFolder(const TranscribeCommand& command, Console& console);

  // Whether --skip-existing or --resume has nothing to do for this input.
  bool can_skip(Input& input) const;
  // Creates the subfolders for the input's outputs.
  void prepare(const Input& input);
  // Call this once the model has loaded. If this run will replace outputs that were made with other flags, this creates
  // an empty journal. The journal tells a later --resume that those outputs have not been replaced yet.
  void mark_pending(const Input& input) const;
  // Returns the path of the journal, which holds the finished windows until save() succeeds. Without --resume, the
  // journal of an earlier run is emptied. That happens only here, so that a run that fails to start loses nothing. Any
  // thread may call this.
  std::filesystem::path begin_journal(const Input& input) const;

  // Both functions report a file that cannot be written, and continue with the next file. save() returns the last such
  // error, or an empty string.
  std::string save(Input& input, const Transcript& transcript);
  void save_partial(Input& input, const Transcript& transcript);

 private:
  bool must_keep(const std::filesystem::path& path, Input& input) const;
  std::filesystem::perms max_permissions(const Input& input) const;
  void create_journal(const Input& input) const;
  std::string write(const std::filesystem::path& path, OutputFormat format, const Transcript& transcript,
                    const Input& input, SaveOptions options);

  const TranscribeCommand& command_;
  Console& console_;
  std::set<std::filesystem::path> prepared_;
};

}  // namespace fluister::cli
