#include "transcribe/output_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "flag_values.h"

namespace fluister::cli {
namespace {

namespace fs = std::filesystem;

// A file name may have 255 bytes. This limit leaves room for the suffix "-99999.partial.json".
constexpr std::size_t kMaxStemBytes = 236;

Stem shortened(const Stem& path) {
  std::string stem = path.filename().string();
  std::size_t size = std::min(stem.size(), kMaxStemBytes);
  // Do not cut inside a UTF-8 character.
  while (size > 0 && (static_cast<unsigned char>(stem[size]) & 0xc0) == 0x80) --size;
  stem.resize(size);
  return path.parent_path() / stem;
}

Stem numbered(const Stem& stem, int number) { return fmt::format("{}-{}", stem.string(), number); }

// Returns a key that is equal for all paths to the same folder entry. It ignores ASCII case, as memory cards and
// network drives do.
std::string identity(const fs::path& path) {
  std::error_code ignored;
  const fs::path folder = fs::weakly_canonical(fs::absolute(path, ignored).parent_path(), ignored);
  return (folder / lower_case(path.filename().string())).string();
}

std::vector<fs::path> paths_of(const TranscribeCommand& command, const Stem& stem, std::string_view infix) {
  std::vector<fs::path> paths;
  paths.reserve(command.formats.size());
  for (const OutputFormat format : command.formats)
    paths.push_back(command.folder / fmt::format("{}{}.{}", stem.string(), infix, output_format_name(format)));
  return paths;
}

class StemChooser {
 public:
  StemChooser(const TranscribeCommand& command, std::vector<Input>& inputs) : command_(command), inputs_(inputs) {
    std::vector<fs::path> kept(command.named_files.begin(), command.named_files.end());
    for (const Input& input : inputs) {
      kept.push_back(input.path());
      ++own_stems_[identity(shortened(input.output_stem))];
    }
    for (const fs::path& path : kept) {
      std::error_code ignored;
      taken_.insert(identity(path));
      taken_.insert(identity(fs::canonical(path, ignored)));
    }
  }

  // Assigns stems in three rounds: the stems of an earlier run, the inputs' own stems, and numbered stems. Each round
  // covers all inputs before the next begins, so that a numbered stem never takes the name of an input "talk-2.mp3".
  std::vector<Stem> choose() {
    std::vector<Stem> stems(inputs_.size());
    const auto round = [&](const auto& propose) {
      for (std::size_t i = 0; i < inputs_.size(); ++i) {
        if (!stems[i].empty()) continue;
        const Stem stem = propose(inputs_[i], shortened(inputs_[i].output_stem));
        if (!stem.empty() && claim(stem, inputs_[i])) stems[i] = stem;
      }
    };
    if (command_.resume || command_.skip_existing)
      round([&](Input& input, const Stem& own) { return stem_of_earlier_run(input, own); });
    round([](Input& /*input*/, const Stem& own) { return own; });
    std::map<Stem, int> numbers_tried;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Stem own = shortened(inputs_[i].output_stem);
      while (stems[i].empty()) {
        if (const Stem stem = numbered(own, 2 + numbers_tried[own]++); claim(stem, inputs_[i])) stems[i] = stem;
      }
    }
    return stems;
  }

 private:
  int inputs_named(const Stem& stem) const {
    const auto found = own_stems_.find(identity(stem));
    return found == own_stems_.end() ? 0 : found->second;
  }

  // Whether several inputs have this stem, or it looks like the numbered form of a stem that several inputs have.
  bool is_ambiguous(const Stem& own) const {
    const std::string name = own.string();
    const std::size_t dash = name.find_last_not_of("0123456789");
    const bool is_number = dash != std::string::npos && dash > 0 && dash + 1 < name.size() && name[dash] == '-';
    return inputs_named(own) > 1 || (is_number && inputs_named(name.substr(0, dash)) > 1);
  }

  bool has_outputs(const Stem& stem) const { return std::ranges::any_of(output_paths(command_, stem), path_exists); }

  bool has_output_from(ExistingOutput::Origin origin, const Stem& stem, Input& input) const {
    return std::ranges::any_of(output_paths(command_, stem),
                               [&](const fs::path& path) { return input.inspect(path).origin == origin; });
  }

  // Returns the stem, plain or numbered, under which an earlier run saved this input's work. Empty if there is none.
  Stem stem_of_earlier_run(Input& input, const Stem& own) const {
    std::vector<Stem> candidates = {own};
    for (int number = 2;; ++number) {
      const Stem stem = numbered(own, number);
      if (inputs_named(stem) > 0) continue;
      if (!has_outputs(stem) && !path_exists(journal_path(command_, stem))) break;
      candidates.push_back(stem);
    }
    // With --beside-input, the interrupted run may have chosen a numbered stem to avoid an existing file.
    if (command_.beside_input && command_.resume && !is_ambiguous(own)) {
      for (const Stem& stem : candidates) {
        if (path_exists(journal_path(command_, stem))) return stem;
      }
    }
    if (!has_outputs(own)) return {};
    for (const Stem& stem : candidates) {
      if (has_output_from(ExistingOutput::Origin::same_sound, stem, input)) return stem;
    }
    return {};
  }

  // Whether files with this stem exist that this input may neither replace nor treat as its own outputs.
  bool is_occupied(const Stem& stem, Input& input) const {
    if (command_.skip_existing) {
      if (input.is_stream()) return has_outputs(stem);
      return path_exists(input.path()) && has_output_from(ExistingOutput::Origin::other_sound, stem, input);
    }
    // In the inputs' own folder, an existing file of that name may have come from anywhere.
    if (!command_.beside_input || command_.resume || command_.overwrite) return false;
    return has_outputs(stem) || (std::ranges::any_of(partial_paths(command_, stem), path_exists) &&
                                 !path_exists(journal_path(command_, stem)));
  }

  bool claim(const Stem& stem, Input& input) {
    std::set<std::string> wanted;
    for (const auto& paths : {output_paths(command_, stem), partial_paths(command_, stem)}) {
      for (const fs::path& path : paths) {
        std::error_code ignored;
        if (taken_.contains(*wanted.insert(identity(path)).first) || fs::is_directory(path, ignored)) return false;
      }
    }
    input.has_ambiguous_stem = stem != shortened(input.output_stem) || is_ambiguous(stem);
    if (is_occupied(stem, input)) return false;
    taken_.merge(wanted);
    return true;
  }

  const TranscribeCommand& command_;
  std::vector<Input>& inputs_;
  std::map<std::string, int> own_stems_;  // The number of inputs with each stem, keyed by identity().
  std::set<std::string> taken_;           // The identity() of each file that no further input may write.
};

}  // namespace

std::vector<fs::path> output_paths(const TranscribeCommand& command, const Stem& stem) {
  return paths_of(command, stem, "");
}

std::vector<fs::path> partial_paths(const TranscribeCommand& command, const Stem& stem) {
  return paths_of(command, stem, ".partial");
}

fs::path journal_path(const TranscribeCommand& command, const Stem& stem) {
  return command.folder / stem.parent_path() / fmt::format(".{}.journal", stem.filename().string());
}

bool path_exists(const fs::path& path) {
  std::error_code ignored;
  // A symbolic link counts even if its target is missing, as on a disk that is not mounted.
  return fs::exists(fs::symlink_status(path, ignored));
}

void choose_stems(const TranscribeCommand& command, std::vector<Input>& inputs, Console& console) {
  const std::vector<Stem> stems = StemChooser(command, inputs).choose();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Stem& own = inputs[i].output_stem;
    if (stems[i] == own) continue;
    console.warn(fmt::format("The transcript of {} is named {}, because its own name is {}.", inputs[i].name(),
                             output_paths(command, stems[i]).front().string(),
                             shortened(own) != own ? "too long" : "taken"));
    own = stems[i];
  }
}

}  // namespace fluister::cli
