#include "whisper.h"

#include <gmock/gmock.h>

#include <numeric>

#include "audio/mel_stream.h"
#include "base/files.h"
#include "fluister/convert.h"
#include "support/temporary_folder.h"
#include "transcribe/tiny_model.h"

namespace fluister {
namespace {

using testing::HasSubstr;

class LibWhisper : public testing::Test {
 protected:
  LibWhisper() {
    whisper_log_set([](ggml_log_level, const char* text, void* to) { *static_cast<std::string*>(to) += text; }, &log);
    context =
        whisper_init_from_file_with_params(resolve_model("tiny").string().c_str(), whisper_context_default_params());
  }
  ~LibWhisper() override {
    whisper_free(context);
    whisper_log_set(nullptr, nullptr);
  }

  int run(const Samples& audio) const {
    return whisper_full(context, params, audio.data(), static_cast<int>(audio.size()));
  }

  std::string text() const {
    std::string all;
    for (int i = 0; i < whisper_full_n_segments(context); ++i) all += whisper_full_get_segment_text(context, i);
    return all;
  }

  std::string decode_greedily() const {
    std::vector tokens = {whisper_token_sot(context), whisper_token_lang(context, whisper_lang_id("en")),
                          whisper_token_transcribe(context), whisper_token_not(context)};
    const int vocabulary = whisper_n_vocab(context);
    std::string all;
    for (int past = 0; past < 100;) {
      const int count = static_cast<int>(tokens.size());
      EXPECT_EQ(whisper_decode(context, tokens.data(), count, past, 1), 0);
      const float* logits = whisper_get_logits(context) + (count - 1) * vocabulary;
      tokens = {static_cast<whisper_token>(std::max_element(logits, logits + vocabulary) - logits)};
      if (tokens[0] == whisper_token_eot(context)) break;
      all += whisper_token_to_str(context, tokens[0]);
      past += count;
    }
    return all;
  }

  std::string log;
  whisper_context* context;
  whisper_full_params params = whisper_full_default_params(WHISPER_SAMPLING_BEAM_SEARCH);
  const Samples sample = samples_of("sample.opus");
};

TEST_F(LibWhisper, SegmentsComeThroughTheCallbackAndMatchTheirTokens) {
  std::string received;
  params.new_segment_callback_user_data = &received;
  params.new_segment_callback = [](whisper_context* own, whisper_state* state, int count, void* to) {
    const int end = whisper_full_n_segments_from_state(state);
    for (int i = end - count; i < end; ++i) {
      for (int token = 0; token < whisper_full_n_tokens(own, i); ++token) {
        if (whisper_full_get_token_id(own, i, token) >= whisper_token_eot(own)) continue;
        *static_cast<std::string*>(to) += whisper_full_get_token_text(own, i, token);
      }
    }
  };
  int percent = 0;
  params.progress_callback_user_data = &percent;
  params.progress_callback = [](whisper_context*, whisper_state*, int done, void* to) {
    *static_cast<int*>(to) = done;
  };
  ASSERT_EQ(run(sample), 0) << log;
  EXPECT_EQ(words_of(text()), words_of(kSampleText));
  EXPECT_EQ(received, text());
  EXPECT_EQ(percent, 100);
  EXPECT_NEAR(whisper_full_get_segment_t1(context, whisper_full_n_segments(context) - 1), 930, 50);
  EXPECT_EQ(whisper_full_get_token_data(context, 0, 1).t0, -1);
  EXPECT_GT(whisper_full_get_token_p(context, 0, 1), 0.3);
  EXPECT_GT(std::unique_ptr<whisper_timings>(whisper_get_timings(context))->encode_ms, 0);
  whisper_reset_timings(context);
  EXPECT_EQ(std::unique_ptr<whisper_timings>(whisper_get_timings(context))->encode_ms, 0);
}

TEST_F(LibWhisper, SegmentsAreCutIntoWordsOrJoined) {
  params.token_timestamps = params.split_on_word = true;
  params.max_len = 1;
  ASSERT_EQ(run(sample), 0);
  EXPECT_EQ(whisper_full_n_segments(context), std::ssize(words_of(kSampleText)));
  EXPECT_GT(whisper_full_get_token_t0(context, 5, 0), 100);
  params.single_segment = true;
  ASSERT_EQ(run(sample), 0);
  EXPECT_EQ(whisper_full_n_segments(context), 1);
  EXPECT_EQ(words_of(text()), words_of(kSampleText));
}

TEST_F(LibWhisper, ShortSegmentsHaveWholeWordsAndTimesOfTheirOwn) {
  params.token_timestamps = params.split_on_word = true;
  params.max_len = 16;
  ASSERT_EQ(run(sample), 0);
  ASSERT_GT(whisper_full_n_segments(context), 8);
  std::int64_t time = 0;
  for (int i = 0; i < whisper_full_n_segments(context); ++i) {
    const std::string segment = whisper_full_get_segment_text(context, i);
    EXPECT_THAT(segment, testing::AllOf(testing::MatchesRegex(" .+"), testing::SizeIs(testing::Le(17U))));
    EXPECT_LE(time, whisper_full_get_segment_t0(context, i));
    EXPECT_LT(whisper_full_get_segment_t0(context, i), time = whisper_full_get_segment_t1(context, i));
  }
}

TEST_F(LibWhisper, TheLanguageIsDetected) {
  const Samples dutch = samples_of("dutch.opus");
  params.detect_language = true;
  ASSERT_EQ(run(dutch), 0);
  EXPECT_STREQ(whisper_lang_str_full(whisper_full_lang_id(context)), "dutch");
  EXPECT_EQ(whisper_full_n_segments(context), 0);

  std::vector<float> probabilities(whisper_lang_max_id() + 1);
  ASSERT_EQ(whisper_pcm_to_mel(context, dutch.data(), static_cast<int>(dutch.size()), 1), 0);
  EXPECT_STREQ(whisper_lang_str(whisper_lang_auto_detect(context, 0, 1, probabilities.data())), "nl");
  EXPECT_NEAR(std::accumulate(probabilities.begin(), probabilities.end(), 0.0), 1, 1e-4);
}

TEST_F(LibWhisper, SingleStagesTakeSamplesOrAMelAndAnOffset) {
  const Samples late = joined({silence(31), sample, silence(30)});
  ASSERT_EQ(whisper_pcm_to_mel(context, late.data(), static_cast<int>(late.size()), 1), 0);
  ASSERT_EQ(whisper_encode(context, 3100, 1), 0);
  EXPECT_EQ(words_of(decode_greedily()), words_of(kSampleText));

  const std::vector<float> by_frames = mel_of(late, 80);
  const int frames = static_cast<int>(by_frames.size()) / 80;
  std::vector<float> by_bins(80 * (frames + 7));
  for (int i = 0; i < 80 * frames; ++i) by_bins[i % 80 * (frames + 7) + 7 + i / 80] = by_frames[i];
  ASSERT_EQ(whisper_set_mel(context, by_bins.data(), frames + 7, 80), 0);
  EXPECT_EQ(whisper_n_len(context), frames + 7);
  ASSERT_EQ(whisper_encode(context, 3107, 1), 0) << log;
  EXPECT_EQ(words_of(decode_greedily()), words_of(kSampleText));
}

TEST_F(LibWhisper, SingleStagesReuseTheAudioOfAFullRun) {
  ASSERT_EQ(whisper_pcm_to_mel(context, sample.data(), static_cast<int>(sample.size()), 1), 0);
  ASSERT_EQ(run(samples_of("dutch.opus")), 0);
  EXPECT_EQ(whisper_get_logits(context), nullptr);
  EXPECT_THAT(log, testing::HasSubstr("only after whisper_decode()"));
  EXPECT_EQ(whisper_lang_auto_detect(context, 0, 1, nullptr), whisper_lang_id("nl"));
}

TEST_F(LibWhisper, AnEmptyMelIsEncodedAsZeros) {
  ASSERT_EQ(whisper_set_mel(context, nullptr, 0, 80), 0);
  EXPECT_EQ(whisper_encode(context, 0, 1), 0) << log;
}

TEST_F(LibWhisper, AGrammarSteersTheText) {
  // " " [x-zW] "es" [^a-z] and then "!" or nothing.
  const std::vector<whisper_grammar_element> root = {
      {WHISPER_GRETYPE_CHAR, ' '},           {WHISPER_GRETYPE_CHAR, 'x'},
      {WHISPER_GRETYPE_CHAR_RNG_UPPER, 'z'}, {WHISPER_GRETYPE_CHAR_ALT, 'W'},
      {WHISPER_GRETYPE_CHAR, 'e'},           {WHISPER_GRETYPE_CHAR, 's'},
      {WHISPER_GRETYPE_CHAR_NOT, 'a'},       {WHISPER_GRETYPE_CHAR_RNG_UPPER, 'z'},
      {WHISPER_GRETYPE_RULE_REF, 0},         {}};
  const std::vector<whisper_grammar_element> ending = {{WHISPER_GRETYPE_CHAR, '!'}, {WHISPER_GRETYPE_ALT}, {}};
  std::array rules = {ending.data(), root.data()};
  params.grammar_rules = rules.data();
  params.n_grammar_rules = rules.size();
  params.i_start_rule = 1;
  params.no_speech_thold = 1;
  ASSERT_EQ(run(samples_of("word.opus")), 0) << log;
  EXPECT_THAT(text(), testing::StartsWith(" yes")) << log;
}

TEST_F(LibWhisper, VadFindsSpeech) {
  const Samples audio = joined({silence(3), samples_of("word.opus"), silence(3), sample});
  whisper_vad_context* vad = whisper_vad_init_from_file_with_params("unread.bin", whisper_vad_default_context_params());
  params.vad_params.min_silence_duration_ms = 2000;
  whisper_vad_segments* found =
      whisper_vad_segments_from_samples(vad, params.vad_params, audio.data(), static_cast<int>(audio.size()));
  ASSERT_EQ(whisper_vad_segments_n_segments(found), 2);
  EXPECT_NEAR(whisper_vad_segments_get_segment_t0(found, 0), 310, 30);
  EXPECT_NEAR(whisper_vad_segments_get_segment_t1(found, 1), audio.size() / 160.0, 50);

  params.vad = true;
  ASSERT_EQ(run(audio), 0);
  ASSERT_EQ(whisper_full_n_vad_segments(context), 2);
  EXPECT_EQ(whisper_full_get_vad_segment_t0(context, 1), whisper_vad_segments_get_segment_t0(found, 1));

  const float whole = whisper_vad_probs(vad)[110];
  ASSERT_TRUE(whisper_vad_detect_speech(vad, audio.data(), 110 * 512));
  ASSERT_TRUE(whisper_vad_detect_speech_no_reset(vad, &audio[110 * 512], 512));
  ASSERT_EQ(whisper_vad_n_probs(vad), 1);
  EXPECT_EQ(*whisper_vad_probs(vad), whole);
  whisper_vad_free_segments(found);
  whisper_vad_free(vad);
}

TEST_F(LibWhisper, AModelLoadsFromMemoryAndWorksOnAStateOfItsOwn) {
  const TemporaryFolder folder;
  convert_model(resolve_model("tiny"), folder / "tiny.bin", {.target = ConvertTarget::ggml_q8_0});
  std::string bytes = read_file(folder / "tiny.bin", 1 << 30);
  const std::filesystem::path temporary = folder / "temporary";
  std::filesystem::create_directory(temporary);
  const char* variable = kOnWindows ? "TMP" : "TMPDIR";
  const std::string before = environment_variable(variable);
  set_environment_variable(variable, temporary.string());
  EXPECT_EQ(whisper_init_from_buffer(bytes.data(), bytes.size() / 2), nullptr);
  whisper_context* own = whisper_init_from_buffer_no_state(bytes.data(), bytes.size());
  set_environment_variable(variable, before);
  ASSERT_NE(own, nullptr) << log;
  EXPECT_EQ(whisper_model_ftype(own), 7);
  EXPECT_STREQ(whisper_model_type_readable(own), "tiny");

  EXPECT_LT(whisper_full(own, params, sample.data(), 16000), 0);
  whisper_state* state = whisper_init_state(own);
  ASSERT_EQ(whisper_full_with_state(own, state, params, sample.data(), static_cast<int>(sample.size())), 0);
  EXPECT_THAT(whisper_full_get_segment_text_from_state(state, 0), HasSubstr("morning train"));
  whisper_free_state(state);
  whisper_free(own);
  EXPECT_TRUE(std::filesystem::is_empty(temporary));
}

TEST_F(LibWhisper, TokensHaveWhisperCppsNumbersAndNames) {
  std::array<whisper_token, 2> tokens{};
  EXPECT_EQ(whisper_tokenize(context, " the cat", tokens.data(), 2), 2);
  EXPECT_STREQ(whisper_token_to_str(context, tokens[1]), " cat");
  EXPECT_EQ(whisper_tokenize(context, " the black cat", tokens.data(), 2), -3);
  EXPECT_EQ(whisper_token_beg(context), 50364);
  EXPECT_STREQ(whisper_token_to_str(context, 50257), "[_EOT_]");
  EXPECT_STREQ(whisper_token_to_str(context, 50271), "[_LANG_nl]");
  EXPECT_STREQ(whisper_token_to_str(context, 51864), "[_TT_1500]");
}

TEST_F(LibWhisper, InvalidAndUnsupportedCallsAreLoggedAndFail) {
  EXPECT_EQ(whisper_init_from_file("absent.bin"), nullptr);
  EXPECT_THAT(log, HasSubstr("Cannot open absent.bin"));
  EXPECT_STREQ(whisper_full_get_segment_text(context, 3), "");
  EXPECT_THAT(log, HasSubstr("There is no segment 3"));
  const whisper_token token = 60000;
  EXPECT_LT(whisper_encode(context, 0, 1), 0);
  ASSERT_EQ(whisper_pcm_to_mel(context, sample.data(), 16000, 1), 0);
  ASSERT_EQ(whisper_encode(context, 0, 1), 0);
  EXPECT_LT(whisper_decode(context, &token, 1, 0, 1), 0);

  params.audio_ctx = 512;
  params.abort_callback = [](void*) { return true; };
  EXPECT_LT(run(sample), 0);
  EXPECT_THAT(log, testing::AllOf(HasSubstr("abort_callback"), HasSubstr("audio_ctx has no effect")));
  params.abort_callback = nullptr;
  params.logits_filter_callback = [](whisper_context*, whisper_state*, const whisper_token_data*, int, float*, void*) {
  };
  EXPECT_LT(run(sample), 0);
  EXPECT_THAT(log, HasSubstr("does not support logits_filter_callback"));
}

}  // namespace
}  // namespace fluister
