// Random sequences of runs, edits and interruptions in one folder. After each run, no text may be lost, and no
// transcript may be credited to another input.

#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "cli/command_line_fixture.h"

namespace fluister {
namespace {

// Recording N says the nouns 2N and 2N + 1, so a text shows which recording and span it came from.
constexpr std::array kSpokenNouns = {"garden", "window", "river", "mountain", "table", "kitchen"};
constexpr std::array kInputNames = {"mon/rec.wav", "tue/rec.wav", "tue/talk.wav"};

std::set<std::string> nouns_in(const std::string& text) {
  std::set<std::string> nouns;
  for (const char* noun : kSpokenNouns) {
    if (text.find(noun) != std::string::npos) nouns.insert(noun);
  }
  return nouns;
}

class RandomUse : public CommandLine, public testing::WithParamInterface<unsigned> {
 protected:
  using Files = std::map<std::string, std::string>;

  struct Run {
    std::string arguments;
    bool is_preview = false;  // A preview transcribes only the first sentence.
    bool resumes = false;
    bool skips_existing = false;
    bool overwrites = false;
  };

  bool chance(unsigned percent) { return random() % 100 < percent; }

  template <typename Items>
  auto pick(const Items& items) {
    return *std::next(items.begin(), random() % items.size());
  }

  // The texts that the user can see.
  Files texts() const {
    Files files;
    for (const std::filesystem::path& path : std::filesystem::recursive_directory_iterator(folder.path())) {
      const std::string name = path.lexically_relative(folder.path()).string();
      const bool is_text = path.extension() == ".txt" || path.extension() == ".srt" || path.extension() == ".bak";
      if (is_text) files[name] = contents(name);
    }
    return files;
  }

  // A recording that breaks ends its run with an error and a partial file.
  void put_recording(const std::string& name) {
    const int number = static_cast<int>(random() % 3);
    const bool breaks = chance(20);
    static const std::array kSamples = {two_sentences(0), two_sentences(2), two_sentences(4)};
    folder.write(name, breaks ? wav_that_breaks_after(kSamples.at(number)) : float_wav(kSamples.at(number)));
    recordings[name] = number;
    history += fmt::format("{} is recording {}{}\n", name, number, breaks ? ", which breaks" : "");
  }

  void act_as_user() {
    const Files files = texts();
    const std::string words = fmt::format("<the user's words {}>\n", history.size());
    const unsigned action = random() % 10;
    if (action < 2) return put_recording(pick(kInputNames));
    std::string name = files.empty() ? "" : pick(files).first;
    if (action < 4 || files.empty()) {
      name = pick(std::array{"out/rec.txt", "out/rec.partial.txt", "out/rec.txt.bak", "out/talk.srt", "tue/rec.txt"});
      folder.write(name, (files.contains(name) ? files.at(name) : "") + words);
    } else if (action < 9) {
      folder.write(name, files.at(name) + words);
    } else {
      std::filesystem::remove(folder / name);
    }
    history += fmt::format("the user {} {}\n", action == 9 ? "removes" : "writes in", name);
  }

  Run random_run() {
    Run run = {.is_preview = chance(15), .resumes = chance(40), .skips_existing = chance(20), .overwrites = chance(5)};
    std::vector<std::string> words = {pick(kInputNames)};
    if (const std::string second = pick(kInputNames); second != words[0]) words.push_back(second);
    words.emplace_back(chance(80) ? "-o out" : "--beside-input");
    words.emplace_back(pick(std::array{"-f txt", "-f txt", "-f srt", "-f txt,srt"}));
    for (const auto& [is_given, flag] : {std::pair{run.is_preview, "--duration 3.5"},
                                         {run.resumes, "--resume"},
                                         {run.skips_existing, "--skip-existing"},
                                         {run.overwrites, "--overwrite"},
                                         {chance(30), "--prefix Number"}}) {
      if (is_given) words.emplace_back(flag);
    }
    run.arguments = fmt::format("-t 1 --status - {}", fmt::join(words, " "));
    return run;
  }

  // If `signal` is not 0, it is sent once the program has printed the given number of lines.
  std::string execute(const std::string& arguments, int signal, int lines) {
    history += fmt::format("fluister {}, signal {} after {} lines\n", arguments, signal, lines);
    Shell shell(folder.path(), "exec " + kQuick + arguments + " 2>&1");
    if (signal != 0 && shell.wait_until([&] { return count_of("\n", shell.output()) >= lines; })) shell.send(signal);
    return shell.finish().output;
  }

  // A text has survived if some file has the same contents. A text that the user has not edited may also have been
  // replaced by a new transcript of the same audio.
  static void expect_nothing_lost(const Files& before, const Files& after) {
    for (const auto& [name, text] : before) {
      const bool is_users = text.find("<the user's") != std::string::npos;
      const bool is_partial = name.find(".partial.") != std::string::npos;
      const std::set<std::string> nouns = nouns_in(text);
      const auto keeps_it = [&, &own_name = name, &own_text = text](const auto& file) {
        const bool succeeds_it = file.first == own_name || is_partial;
        return file.second == own_text || (!is_users && succeeds_it && nouns_in(file.second) == nouns);
      };
      EXPECT_TRUE(std::ranges::any_of(after, keeps_it)) << name << " is lost:\n" << text;
    }
  }

  void expect_right_credit(const std::string& output, const Run& run, const Files& after) {
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with('{')) continue;
      const auto status = nlohmann::json::parse(line);
      const int number = recordings.at(status.at("input"));
      std::set<std::string> expected = {kSpokenNouns.at(2 * number)};
      if (!run.is_preview) expected.insert(kSpokenNouns.at(2 * number + 1));
      for (const std::filesystem::path path : status.at("outputs").get<std::vector<std::string>>()) {
        const std::string& text = after.at(path.lexically_normal().string());
        // A file that the user wrote from scratch cannot be distinguished from a corrected transcript.
        if (nouns_in(text).empty() && (run.resumes || run.skips_existing)) continue;
        EXPECT_EQ(nouns_in(text), expected) << line;
        ++credits;
      }
    }
  }

  std::mt19937 random{GetParam()};
  std::map<std::string, int> recordings;
  std::string history;
  int credits = 0;
};

TEST_P(RandomUse, LosesNoTextAndAttributesNoneToTheWrongInput) {
  for (const char* name : kInputNames) put_recording(name);
  for (int step = 0; step < 20 && !HasFailure(); ++step) {
    while (chance(50)) act_as_user();
    const Run run = random_run();
    const bool is_mistyped = chance(8);
    const int signal = chance(25) ? pick(std::array{SIGINT, SIGTERM, SIGKILL}) : 0;
    const Files before = texts();
    const std::string output =
        execute(run.arguments + (is_mistyped ? " -m smal" : ""), signal, static_cast<int>(random() % 5));
    const Files after = texts();
    SCOPED_TRACE(history + output);
    if (is_mistyped) {
      EXPECT_EQ(after, before);
    }
    if (!run.overwrites) expect_nothing_lost(before, after);
    for (const auto& [name, text] : before) {
      const bool must_stay = name.ends_with(".bak") || (run.skips_existing && name.find(".partial.") == name.npos);
      EXPECT_TRUE(!must_stay || (after.contains(name) && after.at(name) == text)) << name;
    }
    expect_right_credit(output, run, after);
  }
  EXPECT_GT(credits, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomUse, testing::Range(1U, 7U));

}  // namespace
}  // namespace fluister
