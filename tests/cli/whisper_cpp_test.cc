#include "cli/command_line_fixture.h"
#include "fluister/hub.h"
#include "fluister/model.h"
#include "support/random_model.h"
#include "whisper_cpp_adapter/model_numbers.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::MatchesRegex;

class WhisperCpp : public CommandLine {
 protected:
  WhisperCpp() { std::filesystem::create_directory_symlink(resolve_model("tiny"), folder / "tiny"); }
};

TEST_F(WhisperCpp, ACopyNamedMainTakesAnOldCommandLine) {
  const Outcome outcome =
      run("whisper-quantize tiny model.bin q8_0 >&2 && cp $(command -v whisper-cli) main && ffmpeg -v error -i "
          "$CLIPS/dutch.opus audio.wav &&"
          "./main -l nl -m model.bin audio.wav -pc -t 8 -bs 1 -bo 5");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.output, MatchesRegex("\n\\[00:00:00.000 --> 00:00:0.....\\]  \033\\[38;5;[0-9]+m .*\033\\[0m\n"));
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("whisper_backend_init_gpu: no GPU found"),
                                    HasSubstr("8 threads, 1 processors, 1 beams + best of 5, lang = nl"),
                                    HasSubstr("whisper_print_timings:   encode time = ")));
}

TEST_F(WhisperCpp, BuzzGetsItsProgressAndItsTokensInRawUtf8) {
  const Outcome outcome =
      run("cp word.opus é.opus; whisper-cli --model tiny --language auto --print-progress --suppress-nst --max-context "
          "0 --entropy-thold 2.8 "
          "--output-json-full --threads 2 -f é.opus --vad --vad-model silero.bin --translate --no-gpu");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("\nwhisper_print_progress_callback: progress = 100%\n"),
                                    HasSubstr("whisper_full_with_state: auto-detected language: en (p = 0."),
                                    HasSubstr("warning: --entropy-thold has no effect"),
                                    HasSubstr("output_json: saving output to 'é.opus.json'")));
  EXPECT_THAT(contents("é.opus.json"),
              AllOf(HasSubstr("\t\t\"type\": \"tiny\",\n"), HasSubstr(R"("text": "[_BEG_]")"),
                    ContainsRegex(R"("text": " Yes",.*"offsets": .*"p": 0\.[0-9]+,.*"t_dtw": -1)")));
}

TEST_F(WhisperCpp, FilesAreWrittenDespiteAClosedOutputOrATruncatedPrompt) {
  const Outcome outcome = run(R"sh(whisper-cli -m tiny -otxt --prompt "$(printf '\251 Well.')" word.opus >&-)sh");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("cannot write to standard output"));
  EXPECT_THAT(contents("word.opus.txt"), ContainsRegex("[Yy]es"));
}

TEST_F(WhisperCpp, AResponseFileFromWindowsWritesEveryFormat) {
  folder.write("arguments",
               "\xef\xbb\xbf-m\r\ntiny\r\n\r\ncall.wav\r\n-of\r\nit's out "
               "\r\n-otxt\r\n-ovtt\r\n-osrt\r\n-ocsv\r\n-olrc\r\n-ls\r\n-owts\r\n-fp\r\nword.opus\r\n"
               "-di\r\n-on\r\n7\r\n-ml\r\n16\r\n-sow\r\n");
  const Outcome outcome =
      run("ffmpeg -v error -i $CLIPS/sample.opus -af 'pan=stereo|c0=0.1*c0|c1=c0' call.wav; whisper-cli @arguments && "
          "bash -n \"it's out.wts\"");
  ASSERT_EQ(outcome.exit_code, 0) << outcome.errors;
  for (const auto& [extension, start] :
       {std::pair{"txt", "\\(speaker 1\\) The morning\n\\(speaker 1\\) train was late\n"},
        {"vtt", "WEBVTT\n\n00:00:00\\.... --> 00:00:00\\....\n<v Speaker1> The morning\n\n"},
        {"srt", "8\n00:00:00,... --> 00:00:00,...\n\\(speaker 1\\) The morning\n\n9\n"},
        {"csv", "start,end,speaker,text\n[0-9]+,[0-9]+,1,\" The morning\"\n"},
        {"lrc", "\\[by:whisper.cpp\\]\n\\[00:00...\\]\\(speaker 1\\) The morning\n"},
        {"score.txt", "\\[_BEG_\\]\t[.0-9]+\n The\t"}}) {
    EXPECT_THAT(contents(std::string("it's out.") + extension), MatchesRegex(std::string(start) + ".*"));
  }
}

TEST_F(WhisperCpp, StandardStreamsCarryOneFormatOrTheLiveText) {
  EXPECT_THAT(run("whisper-cli -m tiny - -otxt -osrt < word.opus").output, MatchesRegex("Yes.?\n"));
  EXPECT_THAT(run("whisper-cli -m tiny - -nt --grammar 'top ::= \" YES\"' --grammar-rule top < word.opus").output,
              MatchesRegex("\n YES"));
  const Outcome detection = run("whisper-cli -m tiny -dl $CLIPS/dutch.opus");
  EXPECT_EQ(detection.output, "");
  EXPECT_THAT(detection.errors, HasSubstr("auto-detected language: nl"));
}

TEST_F(WhisperCpp, FailuresPrintWhisperCppsMessagesAndNeverExitWithZero) {
  folder.write("text.wav", "text");
  for (const auto& [arguments, code, line] : {std::tuple{"@none", 1, "error: response file 'none' not found"},
                                              {"word.opus --what", 1, "error: unknown argument: --what"},
                                              {"word.opus -t", 1, "error: argument -t requires value"},
                                              {"word.opus -t many", 1, "'many' is not a number"},
                                              {"word.opus -l xx", 1, "error: unknown language 'xx'"},
                                              {"word.opus -di -tdrz", 1, "cannot use both"},
                                              {"word.opus -otxt -of none/a", 1, "failed to open 'none/a.txt'"},
                                              {"none.wav", 2, "error: input file not found 'none.wav'"},
                                              {"-m tiny text.wav", 2, "error: failed to read audio file 'text.wav'"},
                                              {"word.opus", 3, "error: failed to initialize whisper context"},
                                              {"word.opus -dtw huge", 3, "unknown DTW preset"},
                                              {"word.opus --grammar 'a ::= ('", 4, "error: failed to parse grammar"}}) {
    const Outcome outcome = run(std::string("whisper-cli ") + arguments);
    EXPECT_EQ(outcome.exit_code, code) << arguments;
    EXPECT_THAT(outcome.errors, HasSubstr(line));
  }
}

TEST_F(WhisperCpp, QuantizeWritesAModelThatBenchCanRun) {
  write_test_model(random_checkpoint({51865, 80, {1500, 256, 4, 1}, {32, 256, 4, 1}}), folder / "f16.bin");
  const Outcome outcome = run("whisper-quantize f16.bin k.bin 12 && whisper-bench -m k.bin -t 2");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.errors, ContainsRegex("batchd time = .* ms /   320 runs"));
  EXPECT_EQ(whisper_cpp::file_type_of(Model(folder / "k.bin", {.cache_folder = folder / "prepared"}).info().format),
            12);
  EXPECT_THAT(run("whisper-quantize tiny k.bin q4_k").errors, HasSubstr("multiple of 256, but this model's is 384"));
}

}  // namespace
}  // namespace fluister
