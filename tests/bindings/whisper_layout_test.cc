#include <gtest/gtest.h>

#include "whisper.h"

// Programs pass these structs by value. The numbers are those of whisper.cpp 1.9.3, on 64-bit systems.
namespace fluister {
namespace {

#define FIELD(name, offset) (offsetof(Struct, name) == (offset) ? "" : #name " has moved. ")

std::string all_of(std::initializer_list<const char*> findings) {
  std::string text;
  for (const char* finding : findings) text += finding;
  return text;
}

TEST(WhisperLayout, FullParams) {
  using Struct = whisper_full_params;
  EXPECT_EQ(sizeof(Struct), 304);
  EXPECT_EQ("", all_of({FIELD(strategy, 0),
                        FIELD(n_threads, 4),
                        FIELD(n_max_text_ctx, 8),
                        FIELD(offset_ms, 12),
                        FIELD(duration_ms, 16),
                        FIELD(translate, 20),
                        FIELD(no_context, 21),
                        FIELD(no_timestamps, 22),
                        FIELD(single_segment, 23),
                        FIELD(print_special, 24),
                        FIELD(print_progress, 25),
                        FIELD(print_realtime, 26),
                        FIELD(print_timestamps, 27),
                        FIELD(token_timestamps, 28),
                        FIELD(thold_pt, 32),
                        FIELD(thold_ptsum, 36),
                        FIELD(max_len, 40),
                        FIELD(split_on_word, 44),
                        FIELD(max_tokens, 48),
                        FIELD(debug_mode, 52),
                        FIELD(audio_ctx, 56),
                        FIELD(tdrz_enable, 60),
                        FIELD(suppress_regex, 64),
                        FIELD(initial_prompt, 72),
                        FIELD(carry_initial_prompt, 80),
                        FIELD(prompt_tokens, 88),
                        FIELD(prompt_n_tokens, 96),
                        FIELD(language, 104),
                        FIELD(detect_language, 112),
                        FIELD(suppress_blank, 113),
                        FIELD(suppress_nst, 114),
                        FIELD(temperature, 116),
                        FIELD(max_initial_ts, 120),
                        FIELD(length_penalty, 124),
                        FIELD(temperature_inc, 128),
                        FIELD(entropy_thold, 132),
                        FIELD(logprob_thold, 136),
                        FIELD(no_speech_thold, 140),
                        FIELD(greedy.best_of, 144),
                        FIELD(beam_search.beam_size, 148),
                        FIELD(beam_search.patience, 152),
                        FIELD(new_segment_callback, 160),
                        FIELD(new_segment_callback_user_data, 168),
                        FIELD(progress_callback, 176),
                        FIELD(progress_callback_user_data, 184),
                        FIELD(encoder_begin_callback, 192),
                        FIELD(encoder_begin_callback_user_data, 200),
                        FIELD(abort_callback, 208),
                        FIELD(abort_callback_user_data, 216),
                        FIELD(logits_filter_callback, 224),
                        FIELD(logits_filter_callback_user_data, 232),
                        FIELD(grammar_rules, 240),
                        FIELD(n_grammar_rules, 248),
                        FIELD(i_start_rule, 256),
                        FIELD(grammar_penalty, 264),
                        FIELD(vad, 268),
                        FIELD(vad_model_path, 272),
                        FIELD(vad_params, 280)}));
}

TEST(WhisperLayout, ContextParams) {
  using Struct = whisper_context_params;
  EXPECT_EQ(sizeof(Struct), 48);
  EXPECT_EQ(
      "", all_of({FIELD(use_gpu, 0), FIELD(flash_attn, 1), FIELD(gpu_device, 4), FIELD(dtw_token_timestamps, 8),
                  FIELD(dtw_aheads_preset, 12), FIELD(dtw_n_top, 16), FIELD(dtw_aheads, 24), FIELD(dtw_mem_size, 40)}));
}

TEST(WhisperLayout, TokenData) {
  using Struct = whisper_token_data;
  EXPECT_EQ(sizeof(Struct), 56);
  EXPECT_EQ("", all_of({FIELD(id, 0), FIELD(tid, 4), FIELD(p, 8), FIELD(plog, 12), FIELD(pt, 16), FIELD(ptsum, 20),
                        FIELD(t0, 24), FIELD(t1, 32), FIELD(t_dtw, 40), FIELD(vlen, 48)}));
}

TEST(WhisperLayout, VadParams) {
  using Struct = whisper_vad_params;
  EXPECT_EQ(sizeof(Struct), 24);
  EXPECT_EQ("", all_of({FIELD(threshold, 0), FIELD(min_speech_duration_ms, 4), FIELD(min_silence_duration_ms, 8),
                        FIELD(max_speech_duration_s, 12), FIELD(speech_pad_ms, 16), FIELD(samples_overlap, 20)}));
}

TEST(WhisperLayout, VadContextParams) {
  using Struct = whisper_vad_context_params;
  EXPECT_EQ(sizeof(Struct), 12);
  EXPECT_EQ("", all_of({FIELD(n_threads, 0), FIELD(use_gpu, 4), FIELD(gpu_device, 8)}));
}

TEST(WhisperLayout, ModelLoader) {
  using Struct = whisper_model_loader;
  EXPECT_EQ(sizeof(Struct), 32);
  EXPECT_EQ("", all_of({FIELD(context, 0), FIELD(read, 8), FIELD(eof, 16), FIELD(close, 24)}));
}

TEST(WhisperLayout, GrammarElement) {
  using Struct = whisper_grammar_element;
  EXPECT_EQ(sizeof(Struct), 8);
  EXPECT_EQ("", all_of({FIELD(type, 0), FIELD(value, 4)}));
}

TEST(WhisperLayout, Timings) {
  using Struct = whisper_timings;
  EXPECT_EQ(sizeof(Struct), 20);
  EXPECT_EQ("", all_of({FIELD(sample_ms, 0), FIELD(encode_ms, 4), FIELD(decode_ms, 8), FIELD(batchd_ms, 12),
                        FIELD(prompt_ms, 16)}));
}

TEST(WhisperLayout, Aheads) {
  using Struct = whisper_aheads;
  EXPECT_EQ(sizeof(Struct), 16);
  EXPECT_EQ("", all_of({FIELD(n_heads, 0), FIELD(heads, 8)}));
}

TEST(WhisperLayout, Ahead) {
  using Struct = whisper_ahead;
  EXPECT_EQ(sizeof(Struct), 8);
  EXPECT_EQ("", all_of({FIELD(n_text_layer, 0), FIELD(n_head, 4)}));
}

}  // namespace
}  // namespace fluister
