#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "command.h"
#include "console.h"
#include "inputs.h"

namespace fluister::cli {

// Creates `folder` if it is missing, and throws unless files can be written in it.
void prepare_folder(const std::filesystem::path& folder);

// The files FOLDER/<stem>.<format> of one run. A stem may have subfolders.
class OutputFolder {
 public:
  using Stem = std::filesystem::path;

  OutputFolder(const TranscribeCommand& command, Console& console);

  // Changes the stem of an input whose own would overwrite a folder, another's output or an input.
  void choose_stems(std::vector<Input>& inputs);

  std::vector<std::filesystem::path> files(const Stem& stem) const;
  bool is_complete(const Stem& stem) const;
  // Makes its subfolders.
  void prepare(const Stem& stem);
  // Where the finished windows are kept until save() succeeds. Unless the run resumes, an earlier run's are forgotten:
  // only now, so that a run that never starts loses nothing. Any thread may call it.
  std::filesystem::path begin_journal(const Stem& stem) const;

  // Both report a file that cannot be written, and go on with the next. save() returns the last such error, if any.
  std::string save(const Stem& stem, const Transcript& transcript);
  void save_partial(const Stem& stem, const Transcript& transcript);

 private:
  std::filesystem::path file(const Stem& stem, OutputFormat format, std::string_view infix = "") const;
  std::filesystem::path journal(const Stem& stem) const;
  Stem stem_to_resume(const Stem& own, const std::set<std::string>& own_stems) const;
  bool claim(const Stem& stem);
  std::string write(const Transcript& transcript, OutputFormat format, const std::filesystem::path& path);
  void remove_outdated(const std::filesystem::path& path);

  const TranscribeCommand& command_;
  std::set<std::filesystem::path> prepared_;
  std::set<std::string> contested_;  // Stems that another list of inputs could have given to another input.
  Console& console_;
  std::set<std::string> taken_;
};

}  // namespace fluister::cli
