#include "transcribe/output_folder.h"

#include <algorithm>
#include <utility>

#include "failure.h"
#include "flag_values.h"
#include "this_process.h"
#include "transcribe/output_names.h"

namespace fluister::cli {

namespace fs = std::filesystem;

namespace {

bool has_format_extension(const fs::path& path) try {
  format_of(path);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

void prepare_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) error = try_writing_in(folder);
  if (error) fail_file("Cannot write in the folder {}: {}. Choose another with -o.", folder.string(), error.message());
}

OutputFolder::OutputFolder(const TranscribeCommand& command, Console& console) : command_(command), console_(console) {
  if (command.beside_input) return;
  const bool is_surprising =
      command.output_stem.empty() && has_format_extension(command.folder) && !path_exists(command.folder);
  prepare_folder(command.folder);
  if (is_surprising) {
    console.warn(
        fmt::format("Created {} as a folder. -o names a file only for one input file and one --format that "
                    "matches the extension.",
                    command.folder.string()));
  }
}

bool OutputFolder::can_skip(Input& input) const {
  if (input.is_stream()) return false;
  const bool was_interrupted = path_exists(journal_path(command_, input.output_stem));
  return std::ranges::all_of(output_paths(command_, input.output_stem), [&](const fs::path& path) {
    // choose_stems() has already avoided the files that belong to other inputs.
    if (command_.skip_existing) return path_exists(path);
    const ExistingOutput existing = input.inspect(path);
    const bool is_outdated = was_interrupted && !existing.has_same_settings && !existing.may_be_corrected();
    return existing.is_finished() && !is_outdated;
  });
}

void OutputFolder::prepare(const Input& input) {
  const fs::path subfolder = input.output_stem.parent_path();
  if (subfolder.empty() || prepared_.contains(subfolder)) return;
  prepare_folder(command_.folder / subfolder);
  prepared_.insert(subfolder);
}

void OutputFolder::mark_pending(const Input& input) const {
  if (command_.resume || command_.skip_existing) return;
  const auto is_outdated = [&](const fs::path& path) {
    const ExistingOutput existing = inspect_output(path, input.provenance);
    return existing.origin != ExistingOutput::Origin::missing && !existing.has_same_settings &&
           existing.origin != ExistingOutput::Origin::unrecorded;
  };
  if (std::ranges::any_of(output_paths(command_, input.output_stem), is_outdated)) create_journal(input);
}

fs::path OutputFolder::begin_journal(const Input& input) const {
  fs::path journal = journal_path(command_, input.output_stem);
  std::error_code none_is_there;
  if (!command_.resume) fs::resize_file(journal, 0, none_is_there);
  if (max_permissions(input) != fs::perms::all) create_journal(input);
  return journal;
}

std::string OutputFolder::save(Input& input, const Transcript& transcript) {
  const std::vector<fs::path> paths = output_paths(command_, input.output_stem);
  const std::vector<fs::path> partials = partial_paths(command_, input.output_stem);
  const SaveOptions options = {.is_complete = transcript.is_complete(), .max_permissions = max_permissions(input)};
  std::string last_error;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (must_keep(paths[i], input)) {
      console_.note(fmt::format("Left {} as it is", paths[i].string()));
    } else if (std::string error = write(paths[i], command_.formats[i], transcript, input, options); !error.empty()) {
      last_error = std::move(error);
      continue;
    } else {
      console_.note(fmt::format("Wrote {}", paths[i].string()));
    }
    try {
      remove_own_output(partials[i], input.provenance);
    } catch (const Error& error) {
      console_.warn(error.what());
    }
  }
  if (!last_error.empty()) return last_error;
  const fs::path journal = journal_path(command_, input.output_stem);
  std::error_code error;
  fs::remove(journal, error);
  if (error) console_.warn(fmt::format("Cannot remove the outdated {}: {}.", journal.string(), error.message()));
  return {};
}

void OutputFolder::save_partial(Input& input, const Transcript& transcript) {
  const std::vector<fs::path> paths = partial_paths(command_, input.output_stem);
  const SaveOptions options = {.ends_at = transcript.duration, .max_permissions = max_permissions(input)};
  for (std::size_t i = 0; i < paths.size(); ++i) {
    // Not writing the partial file loses nothing, because the journal still holds the finished windows.
    if (command_.skip_existing && path_exists(paths[i])) continue;
    if (write(paths[i], command_.formats[i], transcript, input, options).empty())
      console_.warn(fmt::format("The finished part of the transcript is in {}.", paths[i].string()));
  }
}

bool OutputFolder::must_keep(const fs::path& path, Input& input) const {
  if (command_.skip_existing) return path_exists(path);
  return command_.resume && input.inspect(path).may_be_corrected();
}

// All files of an input hold the same text, so each gets at most the permissions of the most private existing one.
fs::perms OutputFolder::max_permissions(const Input& input) const {
  fs::perms common = fs::perms::all;
  for (const auto& paths : {output_paths(command_, input.output_stem), partial_paths(command_, input.output_stem)}) {
    for (const fs::path& path : paths) {
      std::error_code ignored;
      const fs::file_status status = fs::status(path, ignored);
      if (fs::is_regular_file(status)) common &= status.permissions() | fs::perms::owner_all;
    }
  }
  return common;
}

// Creates the journal and restricts its permissions before it holds any text. A failure is ignored here, because the
// engine warns when it first tries to write to the journal.
void OutputFolder::create_journal(const Input& input) const try {
  const fs::path journal = journal_path(command_, input.output_stem);
  if (!path_exists(journal)) write_file(journal, "");
  std::error_code ignored;
  fs::permissions(journal, fs::status(journal, ignored).permissions() & max_permissions(input), ignored);
} catch (const Error&) {
  return;
}

std::string OutputFolder::write(const fs::path& path, OutputFormat format, const Transcript& transcript,
                                const Input& input, SaveOptions options) try {
  options.overwrite = command_.overwrite;
  options.on_warning = [this](std::string_view message) { console_.warn(message); };
  save_output(path, format_transcript(transcript, format, command_.subtitles), input.provenance, options);
  return {};
} catch (const Error& error) {
  console_.error(error.what());
  return error.what();
}

}  // namespace fluister::cli
