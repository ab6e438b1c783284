#include <cstring>

#include "base/files.h"
#include "bindings/c_handles.h"
#include "fluister/output.h"
#include "hub/fake_hub.h"
#include "speakers/real_speakers.h"
#include "support/temporary_folder.h"

namespace fluister {
namespace {

using testing::HasSubstr;

constexpr const char* kSampleFile = FLUISTER_SOURCE_DIR "/tests/data/sample.opus";

TEST(CApi, FileBytesAndSamplesMatchTheCppApi) {
  const std::string expected = format_transcript(transcribe(tiny(), "sample.opus"), OutputFormat::json);
  const CModel model = c_tiny();
  EXPECT_EQ(formatted(c_transcribe(model, samples_of("sample.opus")), "json"), expected);

  fluister_transcript* transcript = nullptr;
  ASSERT_EQ(fluister_transcribe_file(model.get(), kSampleFile, nullptr, nullptr, &transcript), FLUISTER_OK);
  EXPECT_EQ(formatted({transcript, fluister_transcript_free}, "json"), expected);
  const std::string bytes = read_file(kSampleFile, 1 << 20);
  ASSERT_EQ(fluister_transcribe_bytes(model.get(), bytes.data(), bytes.size(), nullptr, nullptr, &transcript),
            FLUISTER_OK);
  EXPECT_EQ(formatted({transcript, fluister_transcript_free}, "json"), expected);
}

TEST(CApi, ATranscriptOpensAgainAndIsWrittenAsADocument) {
  fluister_transcript* parsed = nullptr;
  EXPECT_EQ(fluister_transcript_parse("{}", &parsed), FLUISTER_INVALID_ARGUMENT);
  ASSERT_EQ(fluister_transcript_parse(R"({"segments":[{"start":61,"end":62,"text":" Hi."}]})", &parsed), FLUISTER_OK);
  const CTranscript transcript(parsed, fluister_transcript_free);
  auto options = initialized(fluister_subtitle_options_init);
  options.paragraphs = true;
  EXPECT_EQ(formatted(transcript, "txt", &options), "Transcript\n\n[1:01] Hi.\n");
  const TemporaryFolder folder;
  EXPECT_EQ(fluister_transcript_write(parsed, "docx", nullptr, (folder / "a.docx").string().c_str()), FLUISTER_OK);
  EXPECT_THAT(read_file(folder / "a.docx", 1 << 20), testing::StartsWith("PK"));
}

TEST(CApi, RealSpeakersGetNamesAndTurns) {
  const std::array<const char*, 2> names = {"Ann", nullptr};
  const std::array<const char*, 3> voices = {"Max", FLUISTER_SOURCE_DIR "/tests/data/dutch.opus", nullptr};
  auto settings = initialized(fluister_diarizer_options_init);
  settings.speaker_model = kEmbeddingModel;
  settings.names = names.data();
  settings.voices = voices.data();
  fluister_diarizer* diarizer = nullptr;
  ASSERT_EQ(fluister_diarizer_load(&settings, nullptr, nullptr, &diarizer), FLUISTER_OK) << fluister_last_error();
  auto options = initialized(fluister_transcribe_options_init);
  options.diarizer = diarizer;
  const CTranscript transcript = c_transcribe(c_tiny(), dialogue(), &options);
  fluister_diarizer_free(diarizer);
  EXPECT_STREQ(fluister_transcript_segment(transcript.get(), 0)->speaker, "Ann");
  EXPECT_STREQ(fluister_transcript_turn(transcript.get(), 0)->speaker, "Ann");
  EXPECT_EQ(fluister_transcript_turn(transcript.get(), 1000), nullptr);
  EXPECT_THAT(formatted(transcript, "txt"), HasSubstr("children.\n[Max] "));

  settings.max_speakers = 0;
  EXPECT_EQ(fluister_diarizer_load(&settings, nullptr, nullptr, &diarizer), FLUISTER_INVALID_ARGUMENT);
}

TEST(CApi, AFileThatIsCutShortGivesAnIncompleteTranscript) {
  using namespace std::string_literals;
  // The header claims 2 s at 16 kHz, but only 1 s of samples follows.
  const std::string wav =
      "RIFF\x24\xfa\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x80\x3e\0\0\0\x7d\0\0\2\0\x10\0"
      "data\0\xfa\0\0"s +
      std::string(32000, '\0');
  fluister_transcript* transcript = nullptr;
  ASSERT_EQ(fluister_transcribe_bytes(c_tiny().get(), wav.data(), wav.size(), nullptr, nullptr, &transcript),
            FLUISTER_OK);
  EXPECT_TRUE(fluister_transcript_summary(transcript)->incomplete);
  EXPECT_THAT(fluister_transcript_doubt(transcript, 0),
              testing::Pointee(testing::FieldsAre(1, 2, testing::StrEq("lost_audio"), testing::StrEq(""))));
  fluister_transcript_free(transcript);
}

TEST(CApi, LiveAudioGivesProvisionalAndThenCommittedWords) {
  fluister_live* live = nullptr;
  auto pace = initialized(fluister_live_options_init);
  ASSERT_EQ(fluister_live_start(c_tiny().get(), nullptr, &pace, nullptr, &live), FLUISTER_OK);
  const Samples samples = samples_of("sample.opus");
  const std::array<char, 3> silent_bytes{};
  EXPECT_EQ(fluister_live_add_bytes(live, silent_bytes.data(), silent_bytes.size()), FLUISTER_OK);
  EXPECT_EQ(fluister_live_add_samples(live, samples.data(), samples.size()), FLUISTER_OK);
  std::string text;
  std::size_t provisional = 0;
  for (const fluister_live_update* update = nullptr; !fluister_live_ended(live);) {
    ASSERT_EQ(fluister_live_next(live, 0, &update), FLUISTER_OK);
    if (update == nullptr) {
      fluister_live_finish(live);
      continue;
    }
    for (const fluister_word& word : std::span(update->committed, update->committed_count)) text += word.text;
    provisional += update->provisional_count;
  }
  EXPECT_EQ(words_of(text), words_of(kSampleText));
  EXPECT_GT(provisional, 0U);
  EXPECT_NE(fluister_live_add_samples(live, samples.data(), 1), FLUISTER_OK);
  fluister_live_free(live);

  pace.interval = 0;
  EXPECT_NE(fluister_live_start(c_tiny().get(), nullptr, &pace, nullptr, &live), FLUISTER_OK);
  EXPECT_THAT(fluister_last_error(), HasSubstr("interval"));
}

TEST(CApi, ALanguageTagIsUnderstood) {
  auto options = initialized(fluister_transcribe_options_init);
  options.language = "pt-BR";
  const CTranscript transcript = c_transcribe(c_tiny(), samples_of("word.opus"), &options, nullptr);
  EXPECT_STREQ(fluister_transcript_summary(transcript.get())->language, "pt");
}

TEST(CApi, CallbacksAndResultsHaveTheSegmentsAndTheirWords) {
  struct Received {
    std::string words;
    double done = 0;
    double total = 0;
  } received;
  auto callbacks = initialized(fluister_callbacks_init);
  callbacks.user = &received;
  callbacks.on_segment = [](void* user, const fluister_segment* segment) {
    for (const fluister_word& word : std::span(segment->words, segment->word_count))
      static_cast<Received*>(user)->words += word.text;
  };
  callbacks.on_progress = [](void* user, double done, double total) {
    static_cast<Received*>(user)->done = done;
    static_cast<Received*>(user)->total = total;
  };
  auto options = initialized(fluister_transcribe_options_init);
  options.word_timestamps = true;
  const CTranscript transcript = c_transcribe(c_tiny(), samples_of("sample.opus"), &options, &callbacks);

  const fluister_summary& summary = *fluister_transcript_summary(transcript.get());
  EXPECT_EQ(words_of(summary.text), words_of(kSampleText));
  EXPECT_EQ(received.words, summary.text);
  EXPECT_NEAR(received.done, summary.duration, 0.02);
  EXPECT_EQ(received.total, summary.duration);
  EXPECT_STREQ(summary.language, "en");
  EXPECT_STREQ(summary.decoded_on, "cpu");
  EXPECT_THAT(fluister_transcript_segment(transcript.get(), summary.segment_count - 1)->text, HasSubstr("children"));
  EXPECT_EQ(fluister_transcript_segment(transcript.get(), summary.segment_count), nullptr);

  auto subtitles = initialized(fluister_subtitle_options_init);
  subtitles.max_words = 1;
  EXPECT_THAT(formatted(transcript, "srt", &subtitles), HasSubstr("\nmorning\n"));
}

TEST(CApi, ClipsAndThePrefixReachTheEngine) {
  const std::array clips = {0.0, 3.8};
  auto options = initialized(fluister_transcribe_options_init);
  options.clips = clips.data();
  options.clip_count = 1;
  options.prefix = "THE MORNING";
  const std::string text = formatted(c_transcribe(c_tiny(), samples_of("sample.opus"), &options), "txt");
  EXPECT_THAT(text, testing::StartsWith("THE MORNING"));
  EXPECT_THAT(text, testing::Not(testing::AnyOf(HasSubstr("bread"), HasSubstr("BREAD"))));
}

TEST(CApi, ACancellationEndsTheCallAndLeavesTheModelUsable) {
  const CModel model = c_tiny();
  auto callbacks = initialized(fluister_callbacks_init);
  fluister_cancellation* cancellation = fluister_cancellation_new();
  callbacks.user = cancellation;
  callbacks.cancellation = cancellation;
  callbacks.on_segment = [](void* user, const fluister_segment*) {
    fluister_cancel(static_cast<fluister_cancellation*>(user));
  };
  const Samples list = samples_of("list.opus");
  fluister_transcript* transcript = nullptr;
  EXPECT_EQ(fluister_transcribe_samples(model.get(), list.data(), list.size(), nullptr, &callbacks, &transcript),
            FLUISTER_CANCELLED);
  EXPECT_EQ(transcript, nullptr);
  fluister_cancellation_free(cancellation);
  EXPECT_THAT(formatted(c_transcribe(model, samples_of("word.opus")), "txt"), HasSubstr("Yes"));
}

void expect_failure(fluister_status found, fluister_status expected, const char* words) {
  EXPECT_EQ(found, expected) << words;
  EXPECT_THAT(fluister_last_error(), HasSubstr(words));
}

TEST(CApi, FailuresHaveAStatusAndNameTheirCause) {
  const CModel model = c_tiny();
  fluister_model* other = model.get();
  expect_failure(fluister_model_load(kSampleFile, nullptr, nullptr, &other), FLUISTER_BAD_MODEL, "sample.opus");
  EXPECT_EQ(other, nullptr);
  expect_failure(fluister_model_load(nullptr, nullptr, nullptr, &other), FLUISTER_INVALID_ARGUMENT, "'name'");
  expect_failure(fluister_model_load("tiny", nullptr, nullptr, nullptr), FLUISTER_INVALID_ARGUMENT, "'result'");

  fluister_transcript* none = nullptr;
  expect_failure(fluister_transcribe_file(model.get(), "absent.wav", nullptr, nullptr, &none), FLUISTER_FILE_ERROR,
                 "absent.wav");
  expect_failure(fluister_transcribe_file(nullptr, kSampleFile, nullptr, nullptr, &none), FLUISTER_INVALID_ARGUMENT,
                 "'model'");
  expect_failure(fluister_transcribe_bytes(model.get(), "no sound", 8, nullptr, nullptr, &none), FLUISTER_BAD_AUDIO,
                 "The audio");
  const std::array<float, 2> samples = {0, NAN};
  expect_failure(fluister_transcribe_samples(model.get(), samples.data(), 2, nullptr, nullptr, &none),
                 FLUISTER_BAD_AUDIO, "sample of nan");
  auto options = initialized(fluister_transcribe_options_init);
  options.language = "elvish";
  expect_failure(fluister_transcribe_file(model.get(), kSampleFile, &options, nullptr, &none),
                 FLUISTER_INVALID_ARGUMENT, "elvish");
}

TEST(CApi, AShorterStructFromAnEarlierReleaseGetsDefaultsForNewFields) {
  const CModel model = c_tiny();
  constexpr std::size_t kEarlierSize = offsetof(fluister_transcribe_options, hotwords);
  fluister_transcribe_options options;
  std::memset(&options, 0x55, sizeof(options));
  fluister_transcribe_options_init(&options, kEarlierSize);
  EXPECT_EQ(options.beam_size, 0x55555555);
  EXPECT_THAT(formatted(c_transcribe(model, samples_of("word.opus"), &options), "txt"), HasSubstr("Yes"));

  fluister_transcript* none = nullptr;
  for (const auto& [size, words] : {std::pair{std::size_t{0}, "_init"}, {sizeof(options) + 8, "Update the library"}}) {
    options.size = size;
    expect_failure(fluister_transcribe_file(model.get(), kSampleFile, &options, nullptr, &none),
                   FLUISTER_INVALID_ARGUMENT, words);
  }
}

// A field may only ever be added at the end.
TEST(CApi, StructsKeepTheirLayouts) {
  EXPECT_EQ(sizeof(fluister_word), 32);
  EXPECT_EQ(offsetof(fluister_segment, speaker_turn), 96);
  EXPECT_EQ(offsetof(fluister_callbacks, cancellation), 40);
  EXPECT_EQ(offsetof(fluister_model_options, helper), 104);
  EXPECT_EQ(offsetof(fluister_transcribe_options, voice_detection), 228);
  EXPECT_EQ(offsetof(fluister_subtitle_options, highlight_words), 28);
  EXPECT_EQ(offsetof(fluister_summary, doubt_count), 56);
  EXPECT_EQ(offsetof(fluister_doubt, left_out), 24);
  EXPECT_EQ(offsetof(fluister_device, threads), 64);
  EXPECT_EQ(offsetof(fluister_check, passed), 40);
  EXPECT_EQ(offsetof(fluister_cached_model, complete), 24);
}

TEST(CApi, DevicesAreListedAndVerified) {
  fluister_list* list = nullptr;
  ASSERT_EQ(fluister_list_devices(nullptr, nullptr, &list), FLUISTER_OK);
  EXPECT_STREQ(fluister_device_at(list, 0)->name, "cpu");
  EXPECT_STREQ(fluister_device_at(list, 0)->reason, "");
  EXPECT_THAT(fluister_device_at(list, 1)->reason, HasSubstr("fluister-openblas"));
  EXPECT_EQ(fluister_check_at(list, 0), nullptr);
  fluister_list_free(list);

  ASSERT_EQ(fluister_verify_device(nullptr, nullptr, nullptr, &list), FLUISTER_OK);
  std::size_t count = 0;
  for (; const fluister_check* check = fluister_check_at(list, count); ++count)
    EXPECT_TRUE(check->passed) << check->name;
  EXPECT_GT(count, 40);
  fluister_list_free(list);
}

TEST(CApi, OptionsChooseTheDeviceAndTheFolders) {
  const TemporaryFolder folder;
  const std::string cache = (folder / "cache").string();
  auto options = initialized(fluister_model_options_init);
  options.cache_folder = cache.c_str();
  options.threads = 3;
  fluister_list* list = nullptr;
  ASSERT_EQ(fluister_model_devices(c_tiny(&options).get(), &list), FLUISTER_OK);
  EXPECT_EQ(fluister_device_at(list, 0)->threads, 3);
  fluister_list_free(list);
  EXPECT_FALSE(std::filesystem::is_empty(cache));

  ASSERT_EQ(fluister_list_models(&options, &list), FLUISTER_OK);
  EXPECT_NE(fluister_cached_model_at(list, 0), nullptr);
  fluister_list_free(list);
  options.model_folder = cache.c_str();
  options.offline = true;
  fluister_model* model = nullptr;
  expect_failure(fluister_model_load("tiny", &options, nullptr, &model), FLUISTER_NETWORK_ERROR, "tiny");
}

TEST(CApi, AModelIsDownloadedWithProgressAndRemovedEvenIfItIsDamaged) {
  FakeHub hub;
  hub.serve(whisper_repository());
  const TemporaryFolder folder;
  const std::string place = folder.path().string();
  auto options = initialized(fluister_model_options_init);
  options.model_folder = options.cache_folder = place.c_str();
  double most = 0;
  auto callbacks = initialized(fluister_callbacks_init);
  callbacks.user = &most;
  callbacks.on_progress = [](void* user, double done, double) {
    *static_cast<double*>(user) = std::max(*static_cast<double*>(user), done);
  };
  const std::string endpoint = environment_variable("HF_ENDPOINT");
  set_environment_variable("no_proxy", "127.0.0.1");
  set_environment_variable("HF_ENDPOINT", hub.endpoint());
  char* path = nullptr;
  const fluister_status status = fluister_pull_model("someone/model", &options, &callbacks, &path);
  set_environment_variable("HF_ENDPOINT", endpoint);
  ASSERT_EQ(status, FLUISTER_OK) << fluister_last_error();
  EXPECT_THAT(path, testing::StartsWith(place));
  EXPECT_EQ(most, 200'000);
  EXPECT_EQ(fluister_remove_model("someone/model", &options, nullptr), FLUISTER_OK) << fluister_last_error();
  EXPECT_FALSE(std::filesystem::exists(path));
  fluister_text_free(path);
}

TEST(CApi, AModelIsConvertedAndAnExistingFileIsBackedUpWithAWarning) {
  const TemporaryFolder folder;
  folder.write("tiny.bin", "another model");
  const std::string file = (folder / "tiny.bin").string();
  std::string log;
  auto callbacks = initialized(fluister_callbacks_init);
  callbacks.user = &log;
  callbacks.on_log = [](void* user, fluister_log_level, const char* text) { *static_cast<std::string*>(user) += text; };
  ASSERT_EQ(fluister_convert_model(resolve_model("tiny").string().c_str(), "ggml:q8_0", file.c_str(), &callbacks),
            FLUISTER_OK);
  EXPECT_THAT(log, testing::HasSubstr("tiny.bin.bak"));
  EXPECT_EQ(Model(file, {.cache_folder = ""}).info().format, "ggml q8_0");
}

}  // namespace
}  // namespace fluister
