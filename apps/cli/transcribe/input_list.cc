#include "transcribe/input_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "desktop.h"
#include "flag_values.h"
#include "fluister/text_file.h"
#include "this_process.h"

namespace fluister::cli {
namespace {

namespace fs = std::filesystem;

fs::path full_path(const fs::path& path) {
  std::error_code ignored;
  const fs::path full = fs::absolute(path, ignored).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

bool is_below(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

// Returns the deepest folder that contains all of `paths`, which must be absolute.
fs::path common_folder(const std::vector<fs::path>& paths) {
  fs::path folder = paths.front().parent_path();
  for (const fs::path& path : paths) {
    while (folder.has_relative_path() && !is_below(path, folder)) folder = folder.parent_path();
  }
  return folder;
}

// Groups `arguments` by their last path component, and returns the common parent folder of each group.
std::map<fs::path, fs::path> common_folders_by_name(const std::vector<std::string>& arguments) {
  std::map<fs::path, std::vector<fs::path>> by_name;
  for (const std::string& argument : arguments) {
    const fs::path path = full_path(argument);
    by_name[path.filename()].push_back(path);
  }
  std::map<fs::path, fs::path> folders;
  for (const auto& [name, paths] : by_name) folders[name] = common_folder(paths);
  return folders;
}

// Returns the output subfolder for an input folder: its name, with as many parents as it takes to distinguish it from
// other input folders of that name.
fs::path subfolder_for(const std::string& folder, const std::map<fs::path, fs::path>& common_folders) {
  const fs::path own = full_path(folder);
  const fs::path subfolder = own.lexically_relative(common_folders.at(own.filename()));
  return subfolder.empty() ? own.filename() : subfolder;  // Paths on different drives have no common folder.
}

class InputLister {
 public:
  InputLister(const TranscribeCommand& command, Console& console) : command_(command), console_(console) {}

  std::vector<Input> list() {
    const std::vector<std::string> arguments = expand_arguments();
    const bool has_one_root = arguments.size() == 1 && command_.input_list.empty();
    const std::map<fs::path, fs::path> common_folders = common_folders_by_name(arguments);
    for (const std::string& argument : arguments) {
      std::error_code ignored;
      if (argument != "-" && fs::is_directory(argument, ignored)) {
        add_folder(argument, has_one_root ? fs::path() : subfolder_for(argument, common_folders));
      } else {
        inputs_.emplace_back(argument, command_);
      }
    }
    if (!command_.input_list.empty()) add_list();
    if (others_ > 0) {
      console_.note(fmt::format("Ignoring {} file{} without an audio or video extension, such as {}", others_,
                                others_ == 1 ? "" : "s", first_other_.string()));
    }
    if (command_.beside_input) name_outputs_beside();
    disambiguate_equal_stems();
    if (!command_.output_stem.empty() && inputs_.size() == 1) inputs_.front().output_stem = command_.output_stem;
    return std::move(inputs_);
  }

 private:
  std::vector<std::string> expand_arguments() {
    std::vector<std::string> arguments;
    for (const std::string& pattern : command_.inputs) {
      const std::vector<std::string> paths = expand_wildcards(pattern);
      if (paths.empty()) console_.error(fmt::format("No file matches {}.", pattern));
      arguments.insert(arguments.end(), paths.begin(), paths.end());
    }
    return arguments;
  }

  void name_outputs_beside() {
    for (Input& input : inputs_) {
      const fs::path path = input.path();
      input.output_stem = (path.has_parent_path() ? path.parent_path() : ".") / path.stem();
    }
  }

  void add_file(const fs::path& path, const fs::path& subfolder) {
    mirrored_.push_back(inputs_.size());
    inputs_.emplace_back((path == "-" ? "." / path : path).string(), command_).output_stem = subfolder / path.stem();
  }

  void add_folder(const fs::path& folder, const fs::path& subfolder) {
    const std::size_t count = inputs_.size();
    walk(folder, subfolder);
    if (inputs_.size() == count)
      console_.error(fmt::format("The folder {} has no audio or video files.", folder.string()));
  }

  void walk(const fs::path& folder, const fs::path& subfolder) {
    std::error_code error;
    const fs::path identity = fs::canonical(folder, error);
    if (!error && !walking_.insert(identity).second) return;  // A symbolic link forms a cycle.
    const std::set<fs::path> paths = visible_entries(folder, error);
    if (error) console_.error(fmt::format("Cannot read the folder {}: {}.", folder.string(), error.message()));
    for (const fs::path& path : paths) {
      if (interruption().requested()) break;
      if (fs::is_directory(path, error)) {
        walk(path, subfolder / path.filename());
      } else if (is_media_name(path) && !fs::is_other(path, error)) {
        add_file(path, subfolder);
      } else if (others_++ == 0) {
        first_other_ = path;
      }
    }
    walking_.erase(identity);
  }

  // Adds the inputs of --files-from. The output of a path under the working folder mirrors the path relative to that
  // folder. The output of any other path mirrors the path relative to the common folder of all such paths.
  void add_list() {
    const bool is_piped = command_.input_list == "-";
    const std::string text =
        is_piped ? decode_text(read_standard_input(), "Standard input") : read_text_file(command_.input_list);
    std::vector<fs::path> paths;
    for (std::string_view line : split(text, '\n')) {
      line = line.substr(0, line.find_last_not_of(" \t") + 1);
      // "Copy as path" in Windows Explorer adds these quotes.
      if (line.size() > 2 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
      if (!line.empty()) paths.emplace_back(line);
    }
    if (paths.empty())
      console_.error(fmt::format("{} names no files.", is_piped ? "Standard input" : command_.input_list));

    const fs::path here = full_path(".");
    std::vector<fs::path> others;
    for (const fs::path& path : paths) {
      if (!is_below(full_path(path), here)) others.push_back(full_path(path));
    }
    const fs::path elsewhere = others.empty() ? here : common_folder(others);
    for (const fs::path& path : paths) {
      const fs::path mirrored = full_path(path).lexically_relative(is_below(full_path(path), here) ? here : elsewhere);
      std::error_code ignored;
      fs::is_directory(path, ignored) ? add_folder(path, mirrored) : add_file(path, mirrored.parent_path());
    }
  }

  // Inputs with the same stem keep their extensions in their output names. Numbering them instead would shift the
  // numbers when a file is added, and a rerun would then skip the wrong input.
  void disambiguate_equal_stems() {
    std::map<std::string, std::vector<Input*>> by_name;
    for (const std::size_t index : mirrored_)
      by_name[lower_case(inputs_[index].output_stem.string())].push_back(&inputs_[index]);
    for (const auto& [name, group] : by_name) {
      if (group.size() == 1) continue;
      for (Input* input : group) input->output_stem += input->path().extension();
    }
  }

  const TranscribeCommand& command_;
  Console& console_;
  std::vector<Input> inputs_;
  std::vector<std::size_t> mirrored_;
  std::set<fs::path> walking_;
  int others_ = 0;
  fs::path first_other_;
};

}  // namespace

std::vector<Input> list_inputs(const TranscribeCommand& command, Console& console) {
  return InputLister(command, console).list();
}

}  // namespace fluister::cli
