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
  // Makes the input's subfolders.
  void prepare(const Input& input);
  // Call it once the model has loaded. If this run is to replace outputs that were made with other flags, an empty
  // journal tells a later --resume that it has not done so yet.
  void mark_pending(const Input& input) const;
  // Where the finished windows are kept until save() succeeds. Unless the run resumes, an earlier run's are forgotten:
  // only now, so that a run that never starts loses nothing. Any thread may call it.
  std::filesystem::path begin_journal(const Input& input) const;

  // Both report a file that cannot be written, and go on with the next. save() returns the last such error, if any.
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
