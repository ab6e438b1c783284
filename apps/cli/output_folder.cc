#include "output_folder.h"

#include <algorithm>
#include <map>
#include <utility>

#include "failure.h"
#include "flag_values.h"
#include "this_process.h"

namespace fluister::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPartial = ".partial";

// Of a name's 255 bytes, this leaves room for "-99999.partial.json".
constexpr std::size_t kLongestStem = 236;

fs::path shortened(const fs::path& path) {
  std::string stem = path.filename().string();
  std::size_t size = std::min(stem.size(), kLongestStem);
  while (size > 0 && (static_cast<unsigned char>(stem[size]) & 0xc0) == 0x80) --size;  // Inside a character.
  stem.resize(size);
  return path.parent_path() / stem;
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

fs::path numbered(const fs::path& stem, int number) { return fmt::format("{}-{}", stem.string(), number); }

// Equal for all spellings of one place in a folder. Ignores ASCII case, as memory cards and network drives do.
std::string identity(const fs::path& path) {
  std::error_code ignored;
  const fs::path folder = fs::weakly_canonical(fs::absolute(path, ignored).parent_path(), ignored);
  return (folder / lower_case(path.filename().string())).string();
}

}  // namespace

void prepare_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) error = try_writing_in(folder);
  if (error) fail_file("Cannot write in the folder {}: {}. Choose another with -o.", folder.string(), error.message());
}

OutputFolder::OutputFolder(const TranscribeCommand& command, Console& console) : command_(command), console_(console) {
  if (!command.beside_input) prepare_folder(command.folder);
}

void OutputFolder::choose_stems(std::vector<Input>& inputs) {
  std::vector<fs::path> kept(command_.named_files.begin(), command_.named_files.end());
  for (const Input& input : inputs) kept.push_back(input.path());
  for (const fs::path& path : kept) {
    std::error_code ignored;
    taken_.insert(identity(path));
    taken_.insert(identity(fs::canonical(path, ignored)));
  }
  const bool resumes_beside = command_.beside_input && command_.resume;
  std::set<std::string> own_stems;
  if (resumes_beside) {
    for (const Input& input : inputs) own_stems.insert(identity(input.output_stem));
  }
  // All get a chance at their own stem first, so that a numbered one never displaces "talk-2.mp3".
  std::vector<Stem> stems(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Stem own = shortened(inputs[i].output_stem);
    if (const Stem stem = resumes_beside ? stem_to_resume(own, own_stems) : own; claim(stem)) stems[i] = stem;
  }
  std::map<std::string, int> numbers_tried;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Stem& own = inputs[i].output_stem;
    const std::string base = shortened(own).string();
    while (stems[i].empty()) {
      const Stem stem = numbered(base, 2 + numbers_tried[base]++);
      contested_.insert(identity(stem));
      if (claim(stem)) stems[i] = stem;
    }
    if (stems[i] == own) continue;
    console_.warn(fmt::format("The transcript of {} is named {}, because its own name is {}.", inputs[i].name(),
                              files(stems[i]).front().string(), base != own.string() ? "too long" : "taken"));
    contested_.insert({identity(base), identity(stems[i])});
    own = stems[i];
  }
}

// Beside its input, the run that stopped may have taken a number to spare a file.
OutputFolder::Stem OutputFolder::stem_to_resume(const Stem& own, const std::set<std::string>& own_stems) const {
  if (is_there(journal(own))) return own;
  for (int number = 2;; ++number) {
    Stem stem = numbered(own, number);
    if (own_stems.contains(identity(stem))) continue;
    if (is_there(journal(stem))) return stem;
    const std::vector<fs::path> paths = files(stem);
    if (std::none_of(paths.begin(), paths.end(), is_there)) return own;
  }
}

std::vector<fs::path> OutputFolder::files(const Stem& stem) const {
  std::vector<fs::path> paths;
  paths.reserve(command_.formats.size());
  for (const OutputFormat format : command_.formats) paths.push_back(file(stem, format));
  return paths;
}

bool OutputFolder::is_complete(const Stem& stem) const {
  if (contested_.contains(identity(stem))) return false;
  // Then the files are those of a run before the one that stopped.
  if (command_.resume && is_there(journal(stem))) return false;
  std::error_code ignored;
  const std::vector<fs::path> paths = files(stem);
  return std::all_of(paths.begin(), paths.end(),
                     [&](const fs::path& path) { return fs::is_regular_file(path, ignored); });
}

fs::path OutputFolder::journal(const Stem& stem) const {
  return command_.folder / stem.parent_path() / fmt::format(".{}.journal", stem.filename().string());
}

void OutputFolder::prepare(const Stem& stem) {
  if (stem.has_parent_path() && !prepared_.contains(stem.parent_path())) {
    prepare_folder(command_.folder / stem.parent_path());
    prepared_.insert(stem.parent_path());
  }
  // An empty journal tells a later --resume that the files are from before this run.
  if (!command_.resume && is_complete(stem) && !is_there(journal(stem))) write_file(journal(stem), "");
}

fs::path OutputFolder::begin_journal(const Stem& stem) const {
  std::error_code none_is_there;
  if (!command_.resume) fs::resize_file(journal(stem), 0, none_is_there);
  return journal(stem);
}

std::string OutputFolder::save(const Stem& stem, const Transcript& transcript) {
  std::string last_error;
  for (const OutputFormat format : command_.formats) {
    if (std::string error = write(transcript, format, file(stem, format)); !error.empty()) {
      last_error = std::move(error);
      continue;
    }
    console_.note(fmt::format("Wrote {}", file(stem, format).string()));
    remove_outdated(file(stem, format, kPartial));
  }
  if (last_error.empty()) remove_outdated(journal(stem));
  return last_error;
}

void OutputFolder::save_partial(const Stem& stem, const Transcript& transcript) {
  for (const OutputFormat format : command_.formats) {
    const fs::path path = file(stem, format, kPartial);
    if (write(transcript, format, path).empty())
      console_.warn(fmt::format("What is finished is in {}.", path.string()));
  }
}

fs::path OutputFolder::file(const Stem& stem, OutputFormat format, std::string_view infix) const {
  return command_.folder / fmt::format("{}{}.{}", stem.string(), infix, output_format_name(format));
}

bool OutputFolder::claim(const Stem& stem) {
  // Among the inputs, a file of that name may be anybody's.
  const bool keeps_files = command_.beside_input && !command_.resume && !command_.skip_existing;
  std::set<std::string> wanted;
  for (const OutputFormat format : command_.formats) {
    for (const fs::path& path : {file(stem, format), file(stem, format, kPartial)}) {
      std::error_code ignored;
      if (taken_.contains(*wanted.insert(identity(path)).first) || fs::is_directory(path, ignored)) return false;
    }
    const bool is_anothers_partial = is_there(file(stem, format, kPartial)) && !is_there(journal(stem));
    if (keeps_files && (is_there(file(stem, format)) || is_anothers_partial)) return false;
  }
  taken_.merge(wanted);
  return true;
}

std::string OutputFolder::write(const Transcript& transcript, OutputFormat format, const fs::path& path) {
  try {
    write_transcript(transcript, format, path, command_.subtitles);
    return {};
  } catch (const Error& error) {
    console_.error(error.what());
    return error.what();
  }
}

void OutputFolder::remove_outdated(const fs::path& path) {
  std::error_code error;
  fs::remove(path, error);
  if (error) console_.warn(fmt::format("Cannot remove the outdated {}: {}.", path.string(), error.message()));
}

}  // namespace fluister::cli
