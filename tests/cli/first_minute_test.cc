// What a new user tries first: help, mistyped flags, language tags, saving a transcript, and the lists of devices and
// models.

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "cli/command_line_fixture.h"
#include "fluister/hub.h"
#include "support/random_model.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::Not;
using testing::StartsWith;

using FirstMinute = CommandLine;

const std::vector<std::string> kCommands = {"transcribe", "live",   "serve", "models", "convert",
                                            "devices",    "verify", "bench", "report"};

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

void expect_one_screen(const std::string& text) {
  EXPECT_LE(lines_of(text).size(), 28U) << text;
  for (const std::string& line : lines_of(text)) EXPECT_LE(line.size(), 100U) << line;
}

TEST_F(FirstMinute, HelpAndNoArgumentsShowEachCommandWithAnExample) {
  const Outcome help = run("fluister help");
  EXPECT_EQ(help.exit_code, 0);
  expect_one_screen(help.output);
  EXPECT_THAT(help.output, ContainsRegex("\n  transcribe [^\n]*fluister talk.mp3"));
  for (const std::string& command : std::span(kCommands).subspan(1))
    EXPECT_THAT(help.output, ContainsRegex(fmt::format("\n  {0} [^\n]*fluister {0}", command)));

  const Outcome bare = run("fluister");
  EXPECT_EQ(bare.exit_code, 2);
  EXPECT_EQ(bare.errors, help.output);
  EXPECT_EQ(bare.output, "");
  EXPECT_THAT(run("fluister help serve").output, StartsWith("Usage: fluister serve"));
}

TEST_F(FirstMinute, TheHelpOfEachCommandFitsOneScreenAndHasExamples) {
  std::vector<std::string> commands = kCommands;
  commands.emplace_back("bench op");
  for (const std::string& command : commands) {
    const std::string help = run(fmt::format("fluister {} --help", command)).output;
    expect_one_screen(help);
    EXPECT_THAT(help, AllOf(HasSubstr("Examples:\n  fluister "), HasSubstr("--help-all")));
  }
}

TEST_F(FirstMinute, RareFlagsAreOnlyInTheFullHelp) {
  EXPECT_THAT(run("fluister --help").output,
              AllOf(HasSubstr("\n  -l, --language "), HasSubstr("\n  -f, --format "), Not(HasSubstr("--beam-size"))));
  EXPECT_THAT(run("fluister --help-all").output,
              AllOf(HasSubstr("\n  -l, --language "), HasSubstr("\n  --instruction-set "),
                    HasSubstr("\n  --disable-recovery RULES ")));
}

TEST_F(FirstMinute, AMistakenFlagOrCommandGetsASuggestion) {
  for (const auto& [arguments, suggestion] : {std::pair("word.opus --langauge nl", "Did you mean --language?"),
                                              {"word.opus --output_format srt", "Did you mean --format?"},
                                              {"word.opus --initial-prompt Hi", "Did you mean --prompt?"},
                                              {"word.opus --beam_size=1", "Did you mean --beam-size?"},
                                              {"word.opus --compute_type int8", "Did you mean --precision?"},
                                              {"word.opus --lang nl", "Did you mean --language?"},
                                              {"live --initial_prompt Hi", "Did you mean --prompt?"},
                                              {"serve --prot 80", "Did you mean --port?"},
                                              {"devices --jsno", "Did you mean --json?"},
                                              {"models lst", "Did you mean list?"},
                                              {"sevre --port 80", "Did you mean 'fluister serve'?"},
                                              {"help device", "Did you mean 'fluister devices'?"},
                                              {"download tiny", "Did you mean 'fluister models pull'?"},
                                              {"-m tiny serve", "must come before its flags"}}) {
    const Outcome outcome = run(std::string("fluister ") + arguments);
    EXPECT_EQ(outcome.exit_code, 2) << arguments;
    EXPECT_THAT(outcome.errors, HasSubstr(suggestion));
  }
}

TEST_F(FirstMinute, NothingIsSuggestedIfTheCommandHasNoSimilarFlag) {
  for (const std::string arguments : {"word.opus --colour", "word.opus -x", "live --output_format srt"}) {
    EXPECT_THAT(run("fluister " + arguments).errors, AllOf(HasSubstr("Unknown flag"), Not(HasSubstr("Did you mean"))));
  }
}

TEST_F(FirstMinute, AFileWhoseNameResemblesACommandIsStillTranscribed) {
  for (const std::string name : {"server", "help"}) {
    const Outcome outcome = run(fmt::format("cp word.opus {0}; fluister {0} -m tiny -l en", name));
    EXPECT_THAT(outcome.output, HasSubstr("Yes")) << outcome.errors;
  }
  EXPECT_EQ(run("fluister -q serve.wav").exit_code, 1);
}

TEST_F(FirstMinute, LanguageTagsAndIsoCodesAreUnderstood) {
  for (const auto& [tag, code] : {std::pair("en-US", "en"), {"pt-BR", "pt"}, {"nb", "no"}, {"jv", "jw"}}) {
    const Outcome outcome = run(fmt::format("{}-l {} -f json -o - word.opus", kQuick, tag));
    EXPECT_THAT(outcome.output, HasSubstr(fmt::format(R"("language":"{}")", code))) << outcome.errors;
  }
}

TEST_F(FirstMinute, ARunThatSavesNothingEndsBySayingHowToSave) {
  EXPECT_THAT(run(kQuick + "word.opus").errors, ContainsRegex("To save it, add -f txt[^\n]*\n$"));
  EXPECT_THAT(files_in("."), ElementsAre("word.opus"));
  EXPECT_THAT(run("fluister --help").output, AllOf(HasSubstr("[none; txt with -o]"), Not(HasSubstr("[.]"))));
  for (const std::string flags : {"-f txt", "-o -", "-q"})
    EXPECT_THAT(run(kQuick + flags + " word.opus").errors, Not(HasSubstr("To save")));
}

TEST_F(FirstMinute, AnOutputWithTheExtensionOfTheFormatIsAFile) {
  EXPECT_EQ(run(kQuick + "word.opus -q -f srt -o new.srt").errors, "");
  EXPECT_THAT(contents("new.srt"), AllOf(StartsWith("1\n00:00:0"), HasSubstr("Yes")));
  EXPECT_THAT(files_in("."), ElementsAre("new.srt", "word.opus"));
  run(kQuick + "- -o made/here/v1.2.txt < word.opus");
  EXPECT_THAT(contents("made/here/v1.2.txt"), HasSubstr("Yes"));
}

TEST_F(FirstMinute, ANamedOutputFileIsBackedUpAndResumedLikeAnyOther) {
  const std::string command = kQuick + "word.opus -f srt -o new.srt";
  folder.write("new.srt", "My own text\n");
  run(command);
  EXPECT_EQ(contents("new.srt.bak"), "My own text\n");
  EXPECT_THAT(run(command + " --resume").errors, HasSubstr("Skipping 1 input"));
  run(command);
  EXPECT_THAT(files_in("."), ElementsAre("new.srt", "new.srt.bak", "word.opus"));

  folder.write("broken.wav", wav_that_breaks_late());
  run(kQuick + "broken.wav -o long.txt");
  EXPECT_THAT(files_in("."), testing::IsSupersetOf({".long.journal", "long.partial.txt"}));
}

TEST_F(FirstMinute, TheOutputIsAFolderInEveryOtherCase) {
  run("mkdir old.srt in; cp word.opus in/other.opus");
  for (const auto& [arguments, file, warns] : {std::tuple("word.opus -f srt -o old.srt", "old.srt/word.srt", false),
                                               {"word.opus -f srt -o slash.srt/", "slash.srt/word.srt", false},
                                               {"word.opus -f srt,vtt -o two.srt", "two.srt/word.vtt", true},
                                               {"word.opus -f vtt -o other.srt", "other.srt/word.vtt", true},
                                               {"word.opus in/* -f srt -o many.srt", "many.srt/other.srt", true},
                                               {"in -f srt -o tree.srt", "tree.srt/other.srt", true}}) {
    const Outcome outcome = run(kQuick + arguments);
    EXPECT_THAT(contents(file), HasSubstr("Yes"));
    EXPECT_EQ(count_of("as a folder", outcome.errors), warns ? 1 : 0) << arguments;
  }
}

// The driver hangs until the test ends the program, so the line cannot have waited for it.
TEST_F(FirstMinute, DevicesPrintsTheCpuBeforeASlowDriverHasStarted) {
  run("mkdir modules && cp '" FLUISTER_FAULTY_DEVICE "' modules/");
  Shell shell(folder.path(),
              "FLUISTER_MODULES=modules FAULT='hang at start' exec fluister devices --device-timeout 600");
  ASSERT_TRUE(shell.wait_until([&] { return shell.output().ends_with('\n'); }));
  EXPECT_THAT(shell.output(), MatchesRegex("usable    cpu [^\n]*\n"));
}

TEST_F(FirstMinute, DevicesListsTheUsableFirstAndCondensesTheRest) {
  EXPECT_THAT(run("fluister devices").output, MatchesRegex("usable    cpu [^\n]*\nusable    reference [^\n]*\n"
                                                           "unusable  cpu:openblas, cpu:ruy, [^\n]*--verbose[^\n]*\n\n"
                                                           "Model [^\n]*small will run on cpu.\n"));
  EXPECT_THAT(run("fluister devices --verbose").output,
              AllOf(ContainsRegex("\nunusable  cpu:ruy: [^\n]*libruy-dev"), Not(HasSubstr("libonnxruntime.)"))));
}

TEST_F(FirstMinute, DevicesNamesTheDeviceThatARunThenUses) {
  run("mkdir modules cache && cp '" FLUISTER_FAULTY_DEVICE "' modules/ && ln -s \"$FLUISTER_CACHE\"/*.prepared cache/");
  prelude = "export FLUISTER_MODULES=modules FLUISTER_CACHE=cache; ";
  EXPECT_THAT(run("fluister devices -m tiny").output, HasSubstr("Model tiny will run on cpu.\nThe first run with"));
  ASSERT_THAT(run(kQuick + "--retest-devices word.opus").errors, HasSubstr("Model tiny on onednn:gpu"));
  EXPECT_THAT(run("fluister devices -m tiny").output, EndsWith("Model tiny will run on onednn:gpu.\n"));
}

TEST_F(FirstMinute, TheFirstLongFileHasOneLineAboutDevices) {
  prelude =
      "rm -rf cache modules; mkdir cache modules; ln -s \"$FLUISTER_CACHE\"/*.prepared cache/; "
      "touch modules/fluister-onednn.so; export FLUISTER_MODULES=modules FLUISTER_CACHE=cache; ";
  const Outcome plain = run(kQuick + "$CLIPS/list.opus");
  EXPECT_THAT(plain.errors, AllOf(HasSubstr("Testing which device"), Not(HasSubstr("onednn"))));
  EXPECT_EQ(count_of("device", plain.errors), 1) << plain.errors;
  EXPECT_THAT(run(kQuick + "$CLIPS/list.opus --verbose").errors, HasSubstr("auto: skipping onednn:gpu: "));
}

TEST_F(FirstMinute, TheListOfModelsComparesThemAndNamesTheDefault) {
  const Outcome outcome = run("HF_HUB_CACHE=empty fluister models list");
  expect_one_screen(outcome.errors);
  EXPECT_THAT(outcome.errors, ContainsRegex("Download +Memory +Languages +CPU speed +GPU speed +WER[^\n]*\n"
                                            "tiny [^\n]*\nbase [^\n]*\nsmall .default. +9[0-9][0-9] MB"));
  for (const std::string& name : short_model_names()) EXPECT_THAT(outcome.errors, HasSubstr(name));
  EXPECT_THAT(outcome.output, IsEmpty());
}

TEST_F(FirstMinute, DownloadedModelsAreListedFromSmallToLarge) {
  for (const std::string size : {"base", "large-v3", "tiny"})
    folder.write(fmt::format("hub/models--openai--whisper-{}/snapshots/{:a<40}/config.json", size, ""), "{}");
  EXPECT_THAT(lines_of(run("HF_HUB_CACHE=hub fluister models list").output),
              ElementsAre(StartsWith("tiny "), StartsWith("base "), StartsWith("large-v3 ")));
}

TEST_F(FirstMinute, TinydiarizeWithAnOrdinaryModelGetsAWarning) {
  EXPECT_THAT(run(kQuick + "-q --tinydiarize word.opus").errors, ContainsRegex("warning: .*need a tinydiarize model"));

  Dimensions english = kMiniatureDimensions;
  english.vocabulary_size = 51864;
  english.decoder.positions = 16;
  write_test_model(random_checkpoint(english), folder / "english.bin");
  EXPECT_THAT(run("FLUISTER_CACHE=cache " + kQuick + "-m english.bin --tinydiarize word.opus").errors,
              ContainsRegex("warning: .*No speaker turn was found"));
}

TEST_F(FirstMinute, ATemperatureAboveOneGetsAWarning) {
  const Outcome outcome = run(kQuick + "-q --temperature 3 word.opus");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.errors, ContainsRegex("warning: .*The temperature is 3\\."));
  EXPECT_THAT(run("fluister -m tiny -l en word.opus").errors, Not(HasSubstr("temperature")));
}

// tests/transcribe/pcm_format_check_test.cc covers the pace of the input, with a simulated clock.
TEST_F(FirstMinute, StereoThatIsPipedToLiveGetsAWarning) {
  const auto pipe = [&](const std::string& format) {
    return run(
        fmt::format("ffmpeg -v error -i $CLIPS/sample.opus {} -f s16le - | fluister live -m tiny -l en -", format));
  };
  EXPECT_THAT(pipe("-t 2 -ar 48000 -ac 2").errors, ContainsRegex("warning: [^\n]*stereo[^\n]*16 kHz mono"));
  const Outcome right = pipe("-ar 16000 -ac 1");
  EXPECT_THAT(right.output, HasSubstr("morning"));
  EXPECT_THAT(right.errors, Not(HasSubstr("16 kHz")));
}

}  // namespace
}  // namespace fluister
