#include <fmt/core.h>

#include "cli/command_line_fixture.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using Bulk = CommandLine;

TEST_F(Bulk, AFolderIsMirroredWithAStatusForEachFileAndARerunDoesOnlyTheRest) {
  const std::string command = kQuick + "in -o out --status - --skip-existing";
  const Outcome first = run(
      "mkdir -p 'in/Тест ö 音'; echo text | tee in/notes.txt in/.hidden.wav > in/bad.wav; ln -s .. 'in/Тест ö 音/up';"
      "for name in a.opus a.OGG 'Тест ö 音/a.opus'; do cp word.opus \"in/$name\"; done;" +
      command);
  EXPECT_EQ(first.exit_code, 1);
  EXPECT_THAT(files_in("out"), ElementsAre("a.OGG.txt", "a.opus.txt", "Тест ö 音"));
  EXPECT_THAT(contents("out/Тест ö 音/a.txt"), HasSubstr("Yes"));
  EXPECT_THAT(first.errors, HasSubstr("Ignoring 1 file without an audio or video extension, such as in/notes.txt"));
  EXPECT_EQ(count_of("\n", first.output), 4);
  EXPECT_THAT(first.output,
              AllOf(HasSubstr(R"({"input":"in/bad.wav","status":"failed","outputs":[],"error":"in/bad.wav is)"),
                    HasSubstr(R"({"input":"in/a.opus","status":"done","outputs":["out/a.opus.txt"],"duration":0.45)")));

  const Outcome second = run("cp word.opus in/bad.wav;" + command);
  EXPECT_EQ(second.exit_code, 0);
  EXPECT_EQ(count_of(R"("status":"skipped")", second.output), 3);
  EXPECT_THAT(contents("out/bad.txt"), HasSubstr("Yes"));
}

TEST_F(Bulk, TranscriptsBesideTheirInputsOverwriteNothing) {
  const Outcome outcome = run("mkdir -p a b/c; cp word.opus a; cp word.opus b/c; echo mine > a/word.txt;" + kQuick +
                              "word.opus \"$PWD/a/word.opus\" b --beside-input");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_EQ(contents("a/word.txt"), "mine\n");
  for (const char* name : {"word.txt", "a/word-2.txt", "b/c/word.txt"}) EXPECT_THAT(contents(name), HasSubstr("Yes"));

  EXPECT_THAT(run(kQuick + "b --beside-input --skip-existing").errors, HasSubstr("Skipping 1 input"));
  EXPECT_THAT(run(kQuick + "b --beside-input -o .").errors, HasSubstr("but not both"));
  EXPECT_THAT(run(kQuick + "- --beside-input < word.opus").errors, HasSubstr("--beside-input needs a file"));
}

TEST_F(Bulk, AFileThatMayBelongToAnotherInputIsNeitherSkippedNorTouched) {
  const std::string command = kQuick + "a/word.opus b/word.opus -o out --skip-existing";
  run("mkdir a b out; cp word.opus a; cp word.opus b; echo old | tee out/word.txt > out/word-2.txt;" + command);
  EXPECT_EQ(contents("out/word.txt") + contents("out/word-2.txt"), "old\nold\n");
  EXPECT_EQ(contents("out/word-3.txt") + contents("out/word-4.txt"), "Yes.\nYes.\n");
  EXPECT_THAT(run(command).errors, HasSubstr("Skipping 2 inputs"));
}

TEST_F(Bulk, AFileThatMayBeAnotherInputsNumberedOutputIsNeitherSkippedNorTouched) {
  run("mkdir a b out; cp word.opus a; cp word.opus b; cp word.opus a/word-2.opus; echo old > out/word-2.txt;" + kQuick +
      "a/word.opus b/word.opus a/word-2.opus -o out --resume");
  EXPECT_THAT(contents("out/word-2.txt"), HasSubstr("Yes"));
  EXPECT_EQ(contents("out/word-2.txt.bak"), "old\n");
}

TEST_F(Bulk, AFileThatAFlagNamesIsNeverReplaced) {
  for (const char* flag : {"--prompt-file", "--hotwords-file"}) {
    run("echo Hello > word.txt; rm -f word-2.txt;" + kQuick + "word.opus -f txt --resume " + flag + " word.txt");
    EXPECT_EQ(contents("word.txt"), "Hello\n");
    EXPECT_THAT(contents("word-2.txt"), HasSubstr("Yes"));
  }
}

TEST_F(Bulk, FoldersOfOneNameKeepTheirPaths) {
  run("for name in 2023/audio 2024/audio 2024/other; do mkdir -p $name; cp word.opus $name; done;" + kQuick +
      "20*/* -o out");
  EXPECT_EQ(run("find out -name '*.txt' | sort").output,
            "out/2023/audio/word.txt\nout/2024/audio/word.txt\nout/other/word.txt\n");
}

TEST_F(Bulk, AnInterruptedBesideInputRunResumesUnderTheSameName) {
  folder.write("talk.wav", wav_that_breaks_after(two_sentences(0)));
  run(kQuick + "talk.wav --beside-input");
  ASSERT_THAT(files_in("."), ElementsAre(".talk.journal", "talk.partial.txt", "talk.wav", "word.opus"));
  run("truncate -s -4 talk.wav;" + kQuick + "talk.wav --beside-input");
  EXPECT_THAT(files_in("."), ElementsAre("talk.txt", "talk.wav", "word.opus"));

  run("echo mine > word.txt; touch .word-2.journal;" + kQuick + "word.opus --beside-input --resume");
  EXPECT_EQ(contents("word.txt"), "mine\n");
  EXPECT_THAT(contents("word-2.txt"), HasSubstr("Yes"));
}

TEST_F(Bulk, AModelThatDoesNotLoadLosesNoWorkAndFailsEachInput) {
  const Outcome outcome =
      run("mkdir out; echo windows > out/.word.journal; fluister -m ./word.opus word.opus -o out --status -");
  EXPECT_THAT(outcome.output, HasSubstr(R"({"input":"word.opus","status":"failed")"));
  EXPECT_EQ(contents("out/.word.journal"), "windows\n");
}

TEST_F(Bulk, AnOutputFolderThatCannotBeMadeFailsOnlyItsOwnInputs) {
  const Outcome outcome = run("mkdir a b out; cp word.opus a; cp word.opus b; touch out/a; ls ?/word.opus | " + kQuick +
                              "--files-from - -o out --status -");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.output, HasSubstr(R"("a/word.opus","status":"failed")"));
  EXPECT_THAT(contents("out/b/word.txt"), HasSubstr("Yes"));
}

TEST_F(Bulk, APermissionErrorIsReportedAndTheOtherInputsAreTranscribed) {
  const Outcome outcome =
      run("mkdir -p in/locked in/kept out/kept; for name in a b kept/a locked/a; do cp word.opus in/$name.opus; done;"
          "chmod 0 in/locked in/a.opus; chmod a-w out/kept;" +
          kBoundByPermissions + kQuick + "in -o out");
  EXPECT_EQ(outcome.exit_code, 1);
  for (const std::string name : {"in/locked", "in/a.opus", "out/kept"})
    EXPECT_THAT(outcome.errors, testing::ContainsRegex(name + "[^\n]*Permission denied"));
  EXPECT_THAT(contents("out/b.txt"), HasSubstr("Yes"));
  run("chmod -R u+rwx in out");
}

TEST_F(Bulk, ListsPromptsAndGrammarsWorkAsWindowsSavesThem) {
  const Outcome outcome = run(
      R"(save() { printf "\357\273\277$1\r\n" | iconv -t $2 > $3; }; mkdir 'my calls'; mv word.opus 'my calls';)"
      R"(save '"my calls/word.opus" \r\n' UTF-16LE list; save 'Well,\r\nthen.' UTF-8 prompt; save 'Yes,\r\nNo' UTF-16BE hot;)"
      R"(save 'root ::= " YES" | " NO"' UTF-8 grammar;)" +
      kQuick + "--files-from list --prompt-file prompt --hotwords-file hot --grammar grammar -o out");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_EQ(contents("out/my calls/word.txt"), "YES\n");
}

TEST_F(Bulk, AfterAKillOrAFullDiskResumingGivesTheUninterruptedResult) {
  const std::string command = kQuick + "$CLIPS/list.opus -f json,srt --sequential --timings -o ";
  const auto encoder_runs = [](const Outcome& outcome) {
    return std::stoi(outcome.errors.substr(outcome.errors.find("\nencode ") + 8));
  };
  const int all_runs = encoder_runs(run(command + "whole"));
  {
    Shell killed(folder.path(), "exec " + command + "killed");
    ASSERT_TRUE(killed.wait_until([&] {
      return std::filesystem::exists(folder / "killed/.list.journal") && !contents("killed/.list.journal").empty();
    }));
  }
  // No file can grow past 4 kB; the messages go through a pipe.
  const Outcome full = run("(ulimit -f 8; " + command + "full 2>&1; echo exit $?) | cat");
  EXPECT_THAT(full.output,
              AllOf(HasSubstr("cannot be resumed"), HasSubstr("Cannot write full/list.json"), HasSubstr("exit 1")));

  for (const std::string name : {"killed", "full"}) {
    EXPECT_LT(encoder_runs(run(command + name + " --resume")), all_runs) << name;
    EXPECT_EQ(run("diff -r -x '*.fluister' whole " + name).exit_code, 0) << name;
  }
  EXPECT_THAT(run(command + "full --resume").errors, HasSubstr("Skipping 1 input"));
}

TEST_F(CommandLine, SplitChannelsAreLabelledAndTelephoneAndStudioAudioWork) {
  const Outcome call =
      run("ffmpeg -v error -i $CLIPS/sample.opus -t 3 -i $CLIPS/list.opus -filter_complex "
          "'[1]adelay=5000,apad[b];[0][b]amerge' "
          "-ar 48000 -c:a pcm_s24le call.wav;" +
          kQuick + "call.wav --split-channels -f txt -o -");
  EXPECT_THAT(call.output,
              testing::MatchesRegex(
                  R"(.Channel 0. The morning train.*.Channel 1. Number one.*Channel 0. We stopped.*children.*)"));
  for (const std::string conversion : {"-ar 8000 -c:a pcm_mulaw", "-af 'pan=stereo|c0=c0|c1=-1*c0'"}) {
    const Outcome outcome = run(fmt::format(
        "ffmpeg -v error -i $CLIPS/sample.opus {} -f wav - | {} - -f srt -o - --max-line-width 16 --max-line-count 1",
        conversion, kQuick));
    EXPECT_THAT(outcome.output, AllOf(HasSubstr("\nThe morning\n"), HasSubstr("children.\n")));
    EXPECT_EQ(count_of("cancel when they are mixed", outcome.errors), conversion.starts_with("-af") ? 1 : 0);
  }
}

TEST_F(CommandLine, FlagsThatCannotWorkTogetherAreRefused) {
  for (const auto& [flags, cause] : {std::pair{"--resume", "Name their folder"},
                                     {"--max-words 3", "needs --format srt"},
                                     {"-f srt --max-line-width 0", "above 0"},
                                     {"--offset 5 --clip-timestamps 1,2", "not both"},
                                     {"--clip-timestamps 0,1:10,65", "start at 70 s"},
                                     {"--duration 0", "end after"},
                                     {"--split-channels -", "Save standard input"},
                                     {"--track all -", "Save standard input"},
                                     {"--grammar word.opus", "not UTF-8"},
                                     {"--suppress-regex '('", "regular expression"},
                                     {"--language-per-window", "Choose one"},
                                     {"--status word.opus", "not a status file"}}) {
    const Outcome outcome = run(kQuick + "word.opus " + flags);
    EXPECT_NE(outcome.exit_code, 0) << flags;
    EXPECT_THAT(outcome.errors, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace fluister
