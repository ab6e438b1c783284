// Unit tests of the text that the program formats and the flag values that it parses.

#include <gmock/gmock.h>

#include "flag_values.h"
#include "progress.h"
#include "summary.h"
#include "support/throws_error.h"
#include "timing_table.h"

namespace fluister::cli {
namespace {

using namespace std::chrono_literals;

constexpr Clock::time_point kStart;

Progress talk(std::optional<double> total) {
  return {.label = "talk.mp3",
          .unit = Progress::Unit::audio_seconds,
          .total = total,
          .done = 150,
          .started = kStart,
          .updated = kStart + 15s};
}

TEST(ProgressLine, TimeLeftCountsDownBetweenUpdates) {
  EXPECT_EQ(describe(talk(600), kStart + 15s),
            "[####------------]  25%  2:30 of 10:00, 10.0x real time, 0:45 left  talk.mp3");
  EXPECT_EQ(describe(talk(600), kStart + 20s),
            "[####------------]  25%  2:30 of 10:00, 10.0x real time, 0:40 left  talk.mp3");
}

TEST(ProgressLine, ALengthThatIsUnknownOrWrongGivesNoBar) {
  for (const std::optional<double> total : {std::optional<double>(), {0.0}, {100.0}}) {
    EXPECT_EQ(describe(talk(total), kStart + 3700s), "2:30, 10.0x real time, 1:01:40 elapsed  talk.mp3");
  }
}

TEST(ProgressLine, TheSpeedOfAResumedDownloadCountsNewBytesOnly) {
  const Progress download = {.label = "model.bin",
                             .unit = Progress::Unit::bytes,
                             .total = 2e9,
                             .done_at_start = 0.9e9,
                             .done = 1e9,
                             .started = kStart,
                             .updated = kStart + 10s};
  EXPECT_EQ(describe(download, kStart + 10s),
            "[########--------]  50%  1.00 GB of 2.00 GB, 10 MB/s, 1:40 left  model.bin");
  Progress begun = download;
  begun.done = begun.done_at_start + 16e3;
  EXPECT_EQ(describe(begun, kStart + 10s), "[#######---------]  45%  900 MB of 2.00 GB, 0:10 elapsed  model.bin");
}

TEST(Summary, MentionsOnlyANotablePartThatWasSkipped) {
  EXPECT_EQ(summarize({.duration = 600, .skipped = 20}, 20), "10:00 of audio in 20.0 s, 30.0x real time");
  EXPECT_EQ(summarize({.duration = 10, .skipped = 4}, {}), "10.0 s of audio");
  EXPECT_EQ(summarize({.duration = 600, .skipped = 130}, {}), "10:00 of audio; 2:10 without speech skipped");
  EXPECT_EQ(summarize({.duration = 1.205, .skipped = 1.2}, {}),
            "1.2 s of audio; no speech was detected (--no-vad transcribes all of it)");
  EXPECT_EQ(summarize({}, {}), "0.0 s of audio");
}

const Timings kTimings = {
    .stages = {{.name = "mel", .seconds = 0.5},
               {.name = "encode", .seconds = 2, .runs = 4, .multiply_adds = 300e9, .bytes = 1e9},
               {.name = "project"},
               {.name = "decode", .seconds = 4, .runs = 800, .multiply_adds = 80e9, .bytes = 40e9}},
    .decoder_rows = 10000,
    .padding_retries = 1,
    .temperature_retries = 2};

TEST(TimingTable, NamesTheCeilingThatAStageComesNearestTo) {
  EXPECT_EQ(format_timing_table(kTimings, Ceilings{.multiply_adds_per_second = 200e9, .bytes_per_second = 20e9}),
            "Ceilings: 200.0 GMAC/s of arithmetic, 20.0 GB/s from memory\n"
            "Stage               Runs   Seconds     ms/run   GMAC/s    GB/s  Share of ceiling\n"
            "mel                          0.500\n"
            "encode                 4     2.000     500.00    150.0     0.5   75% of arithmetic\n"
            "project                      0.000\n"
            "decode               800     4.000       5.00     20.0    10.0   50% of memory\n");
  EXPECT_THAT(format_timing_table(kTimings, std::nullopt), testing::EndsWith("20.0    10.0\n"));
}

TEST(TimingTable, CountsRowsByTheDecodersSteps) {
  EXPECT_EQ(format_decoder_counts(kTimings),
            "Rows per decoder step: 12.5. Retries: 1 without approximations, 2 at a higher temperature\n");
}

TEST(Size, IsDecimalUnlessItsUnitIsBinary) {
  EXPECT_EQ(parse_size("600M"), 600'000'000U);
  EXPECT_EQ(parse_size("1.5g"), 1'500'000'000U);
  EXPECT_EQ(parse_size("2 GB"), 2'000'000'000U);
  EXPECT_EQ(parse_size("2GiB"), 2U << 30);
  EXPECT_EQ(parse_size("512Mi"), 512U << 20);
  EXPECT_EQ(parse_size("4.1kB"), 4100U);
}

TEST(Size, NeedsANumberAboveZeroAndAUnit) {
  for (const char* text : {"", "600", "G", "1,5G", "600B", "2GBs", "nanG", "infM", "0M", "-1G", "9999999T"}) {
    EXPECT_THAT([&] { parse_size(text); }, throws_error(ErrorKind::invalid_argument, "such as 600M")) << text;
  }
}

}  // namespace
}  // namespace fluister::cli
