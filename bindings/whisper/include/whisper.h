#pragma once

// fluister's drop-in replacement for the library of whisper.cpp 1.9.3, with the same names, struct layouts and
// conventions. docs/libwhisper.md lists the differences. Times are in units of 10 ms. Samples are mono, at 16 kHz.

#include "ggml-cpu.h"
#include "ggml.h"

#if defined(_WIN32) && defined(WHISPER_BUILD)
#define WHISPER_API __declspec(dllexport)
#elif defined(_WIN32)
#define WHISPER_API
#else
#define WHISPER_API __attribute__((visibility("default")))
#endif

#define WHISPER_SAMPLE_RATE 16000
#define WHISPER_N_FFT 400
#define WHISPER_HOP_LENGTH 160
#define WHISPER_CHUNK_SIZE 30

#ifdef __cplusplus
extern "C" {
#endif

struct whisper_context;  // A model, and optionally a default state.
struct whisper_state;    // The inputs and results of one thread's work.
struct whisper_vad_context;
struct whisper_vad_segments;

typedef int32_t whisper_pos;
typedef int32_t whisper_token;
typedef int32_t whisper_seq_id;

WHISPER_API const char* whisper_version(void);
WHISPER_API const char* whisper_print_system_info(void);
// With a NULL callback, the log goes to standard error.
WHISPER_API void whisper_log_set(ggml_log_callback callback, void* user_data);

// ---- Loading. A failure gives NULL, and its cause goes to the log.

enum whisper_alignment_heads_preset {
  WHISPER_AHEADS_NONE,
  WHISPER_AHEADS_N_TOP_MOST,
  WHISPER_AHEADS_CUSTOM,
  WHISPER_AHEADS_TINY_EN,
  WHISPER_AHEADS_TINY,
  WHISPER_AHEADS_BASE_EN,
  WHISPER_AHEADS_BASE,
  WHISPER_AHEADS_SMALL_EN,
  WHISPER_AHEADS_SMALL,
  WHISPER_AHEADS_MEDIUM_EN,
  WHISPER_AHEADS_MEDIUM,
  WHISPER_AHEADS_LARGE_V1,
  WHISPER_AHEADS_LARGE_V2,
  WHISPER_AHEADS_LARGE_V3,
  WHISPER_AHEADS_LARGE_V3_TURBO,
};

typedef struct whisper_ahead {
  int n_text_layer, n_head;
} whisper_ahead;

typedef struct whisper_aheads {
  size_t n_heads;
  const whisper_ahead* heads;
} whisper_aheads;

struct whisper_context_params {
  bool use_gpu, flash_attn;
  int gpu_device;
  bool dtw_token_timestamps;
  enum whisper_alignment_heads_preset dtw_aheads_preset;
  int dtw_n_top;
  struct whisper_aheads dtw_aheads;
  size_t dtw_mem_size;
};

typedef struct whisper_model_loader {
  void* context;
  size_t (*read)(void* context, void* bytes, size_t size);
  bool (*eof)(void* context);
  void (*close)(void* context);
} whisper_model_loader;

WHISPER_API struct whisper_context_params whisper_context_default_params(void);
WHISPER_API struct whisper_context_params* whisper_context_default_params_by_ref(void);
WHISPER_API void whisper_free_context_params(struct whisper_context_params* params);

WHISPER_API struct whisper_context* whisper_init_from_file(const char* path);
WHISPER_API struct whisper_context* whisper_init_from_file_no_state(const char* path);
WHISPER_API struct whisper_context* whisper_init_from_file_with_params(const char* path,
                                                                       struct whisper_context_params params);
WHISPER_API struct whisper_context* whisper_init_from_file_with_params_no_state(const char* path,
                                                                                struct whisper_context_params params);
WHISPER_API struct whisper_context* whisper_init_from_buffer(void* buffer, size_t size);
WHISPER_API struct whisper_context* whisper_init_from_buffer_no_state(void* buffer, size_t size);
WHISPER_API struct whisper_context* whisper_init_from_buffer_with_params(void* buffer, size_t size,
                                                                         struct whisper_context_params params);
WHISPER_API struct whisper_context* whisper_init_from_buffer_with_params_no_state(void* buffer, size_t size,
                                                                                  struct whisper_context_params params);
WHISPER_API struct whisper_context* whisper_init(struct whisper_model_loader* loader);
WHISPER_API struct whisper_context* whisper_init_no_state(struct whisper_model_loader* loader);
WHISPER_API struct whisper_context* whisper_init_with_params(struct whisper_model_loader* loader,
                                                             struct whisper_context_params params);
WHISPER_API struct whisper_context* whisper_init_with_params_no_state(struct whisper_model_loader* loader,
                                                                      struct whisper_context_params params);
WHISPER_API void whisper_free(struct whisper_context* context);
WHISPER_API struct whisper_state* whisper_init_state(struct whisper_context* context);
WHISPER_API void whisper_free_state(struct whisper_state* state);

// ---- The model and its vocabulary

WHISPER_API int whisper_n_vocab(struct whisper_context* context);
WHISPER_API int whisper_n_text_ctx(struct whisper_context* context);
WHISPER_API int whisper_n_audio_ctx(struct whisper_context* context);
WHISPER_API int whisper_is_multilingual(struct whisper_context* context);
WHISPER_API int whisper_model_n_vocab(struct whisper_context* context);
WHISPER_API int whisper_model_n_mels(struct whisper_context* context);
WHISPER_API int whisper_model_n_audio_ctx(struct whisper_context* context);
WHISPER_API int whisper_model_n_audio_state(struct whisper_context* context);
WHISPER_API int whisper_model_n_audio_head(struct whisper_context* context);
WHISPER_API int whisper_model_n_audio_layer(struct whisper_context* context);
WHISPER_API int whisper_model_n_text_ctx(struct whisper_context* context);
WHISPER_API int whisper_model_n_text_state(struct whisper_context* context);
WHISPER_API int whisper_model_n_text_head(struct whisper_context* context);
WHISPER_API int whisper_model_n_text_layer(struct whisper_context* context);
WHISPER_API int whisper_model_ftype(struct whisper_context* context);
WHISPER_API int whisper_model_type(struct whisper_context* context);
WHISPER_API const char* whisper_model_type_readable(struct whisper_context* context);

WHISPER_API whisper_token whisper_token_eot(struct whisper_context* context);
WHISPER_API whisper_token whisper_token_sot(struct whisper_context* context);
WHISPER_API whisper_token whisper_token_solm(struct whisper_context* context);
WHISPER_API whisper_token whisper_token_prev(struct whisper_context* context);
WHISPER_API whisper_token whisper_token_nosp(struct whisper_context* context);
WHISPER_API whisper_token whisper_token_not(struct whisper_context* context);
WHISPER_API whisper_token whisper_token_beg(struct whisper_context* context);
WHISPER_API whisper_token whisper_token_translate(struct whisper_context* context);
WHISPER_API whisper_token whisper_token_transcribe(struct whisper_context* context);
WHISPER_API whisper_token whisper_token_lang(struct whisper_context* context, int language);
WHISPER_API const char* whisper_token_to_str(struct whisper_context* context, whisper_token token);
// Returns the number of tokens, negated if they do not fit in `room`.
WHISPER_API int whisper_tokenize(struct whisper_context* context, const char* text, whisper_token* tokens, int room);
WHISPER_API int whisper_token_count(struct whisper_context* context, const char* text);

WHISPER_API int whisper_lang_max_id(void);
WHISPER_API int whisper_lang_id(const char* code_or_name);
WHISPER_API const char* whisper_lang_str(int language);
WHISPER_API const char* whisper_lang_str_full(int language);

// ---- Single stages. A failure gives a negative number.

WHISPER_API int whisper_pcm_to_mel(struct whisper_context* context, const float* samples, int n_samples, int n_threads);
WHISPER_API int whisper_pcm_to_mel_with_state(struct whisper_context* context, struct whisper_state* state,
                                              const float* samples, int n_samples, int n_threads);
// `mel` is [n_mel][n_len].
WHISPER_API int whisper_set_mel(struct whisper_context* context, const float* mel, int n_len, int n_mel);
WHISPER_API int whisper_set_mel_with_state(struct whisper_context* context, struct whisper_state* state,
                                           const float* mel, int n_len, int n_mel);
WHISPER_API int whisper_n_len(struct whisper_context* context);
WHISPER_API int whisper_n_len_from_state(struct whisper_state* state);
WHISPER_API int whisper_encode(struct whisper_context* context, int first_frame, int n_threads);
WHISPER_API int whisper_encode_with_state(struct whisper_context* context, struct whisper_state* state, int first_frame,
                                          int n_threads);
WHISPER_API int whisper_decode(struct whisper_context* context, const whisper_token* tokens, int n_tokens, int n_past,
                               int n_threads);
WHISPER_API int whisper_decode_with_state(struct whisper_context* context, struct whisper_state* state,
                                          const whisper_token* tokens, int n_tokens, int n_past, int n_threads);
// The logits of the last whisper_decode(), as [n_tokens][n_vocab].
WHISPER_API float* whisper_get_logits(struct whisper_context* context);
WHISPER_API float* whisper_get_logits_from_state(struct whisper_state* state);
// Returns the language's id. `probabilities` is NULL, or has room for whisper_lang_max_id() + 1 values.
WHISPER_API int whisper_lang_auto_detect(struct whisper_context* context, int offset_ms, int n_threads,
                                         float* probabilities);
WHISPER_API int whisper_lang_auto_detect_with_state(struct whisper_context* context, struct whisper_state* state,
                                                    int offset_ms, int n_threads, float* probabilities);

// ---- Voice detection

typedef struct whisper_vad_params {
  float threshold;
  int min_speech_duration_ms, min_silence_duration_ms;
  float max_speech_duration_s;
  int speech_pad_ms;
  float samples_overlap;
} whisper_vad_params;

struct whisper_vad_context_params {
  int n_threads;
  bool use_gpu;
  int gpu_device;
};

WHISPER_API struct whisper_vad_params whisper_vad_default_params(void);
WHISPER_API struct whisper_vad_context_params whisper_vad_default_context_params(void);
WHISPER_API struct whisper_vad_context* whisper_vad_init_from_file_with_params(
    const char* path, struct whisper_vad_context_params params);
WHISPER_API struct whisper_vad_context* whisper_vad_init_with_params(struct whisper_model_loader* loader,
                                                                     struct whisper_vad_context_params params);
WHISPER_API void whisper_vad_free(struct whisper_vad_context* vad);
WHISPER_API bool whisper_vad_detect_speech(struct whisper_vad_context* vad, const float* samples, int n_samples);
WHISPER_API bool whisper_vad_detect_speech_no_reset(struct whisper_vad_context* vad, const float* samples,
                                                    int n_samples);
WHISPER_API void whisper_vad_reset_state(struct whisper_vad_context* vad);
WHISPER_API int whisper_vad_n_probs(struct whisper_vad_context* vad);
WHISPER_API float* whisper_vad_probs(struct whisper_vad_context* vad);
WHISPER_API struct whisper_vad_segments* whisper_vad_segments_from_probs(struct whisper_vad_context* vad,
                                                                         struct whisper_vad_params params);
WHISPER_API struct whisper_vad_segments* whisper_vad_segments_from_samples(struct whisper_vad_context* vad,
                                                                           struct whisper_vad_params params,
                                                                           const float* samples, int n_samples);
WHISPER_API int whisper_vad_segments_n_segments(struct whisper_vad_segments* segments);
WHISPER_API float whisper_vad_segments_get_segment_t0(struct whisper_vad_segments* segments, int index);
WHISPER_API float whisper_vad_segments_get_segment_t1(struct whisper_vad_segments* segments, int index);
WHISPER_API void whisper_vad_free_segments(struct whisper_vad_segments* segments);

// ---- Transcribing

enum whisper_sampling_strategy { WHISPER_SAMPLING_GREEDY, WHISPER_SAMPLING_BEAM_SEARCH };

typedef struct whisper_token_data {
  whisper_token id, tid;
  float p, plog, pt, ptsum;
  int64_t t0, t1, t_dtw;
  float vlen;
} whisper_token_data;

enum whisper_gretype {
  WHISPER_GRETYPE_END,
  WHISPER_GRETYPE_ALT,
  WHISPER_GRETYPE_RULE_REF,
  WHISPER_GRETYPE_CHAR,
  WHISPER_GRETYPE_CHAR_NOT,
  WHISPER_GRETYPE_CHAR_RNG_UPPER,
  WHISPER_GRETYPE_CHAR_ALT,
};

typedef struct whisper_grammar_element {
  enum whisper_gretype type;
  uint32_t value;
} whisper_grammar_element;

typedef void (*whisper_new_segment_callback)(struct whisper_context* context, struct whisper_state* state, int n_new,
                                             void* user_data);
typedef void (*whisper_progress_callback)(struct whisper_context* context, struct whisper_state* state, int percent,
                                          void* user_data);
typedef bool (*whisper_encoder_begin_callback)(struct whisper_context* context, struct whisper_state* state,
                                               void* user_data);
typedef void (*whisper_logits_filter_callback)(struct whisper_context* context, struct whisper_state* state,
                                               const whisper_token_data* tokens, int n_tokens, float* logits,
                                               void* user_data);

struct whisper_full_params {
  enum whisper_sampling_strategy strategy;
  int n_threads, n_max_text_ctx, offset_ms, duration_ms;
  bool translate, no_context, no_timestamps, single_segment;
  bool print_special, print_progress, print_realtime, print_timestamps;

  bool token_timestamps;
  float thold_pt, thold_ptsum;
  int max_len;
  bool split_on_word;
  int max_tokens;
  bool debug_mode;
  int audio_ctx;
  bool tdrz_enable;

  const char *suppress_regex, *initial_prompt;
  bool carry_initial_prompt;
  const whisper_token* prompt_tokens;
  int prompt_n_tokens;
  const char* language;  // NULL, "" or "auto": detect it.
  bool detect_language;  // Stops after detecting the language.

  bool suppress_blank, suppress_nst;
  float temperature, max_initial_ts, length_penalty;
  float temperature_inc, entropy_thold, logprob_thold, no_speech_thold;
  struct {
    int best_of;
  } greedy;
  struct {
    int beam_size;
    float patience;
  } beam_search;

  whisper_new_segment_callback new_segment_callback;
  void* new_segment_callback_user_data;
  whisper_progress_callback progress_callback;
  void* progress_callback_user_data;
  whisper_encoder_begin_callback encoder_begin_callback;
  void* encoder_begin_callback_user_data;
  ggml_abort_callback abort_callback;
  void* abort_callback_user_data;
  whisper_logits_filter_callback logits_filter_callback;
  void* logits_filter_callback_user_data;

  const whisper_grammar_element** grammar_rules;
  size_t n_grammar_rules, i_start_rule;
  float grammar_penalty;

  bool vad;
  const char* vad_model_path;
  whisper_vad_params vad_params;
};

WHISPER_API struct whisper_full_params whisper_full_default_params(enum whisper_sampling_strategy strategy);
WHISPER_API struct whisper_full_params* whisper_full_default_params_by_ref(enum whisper_sampling_strategy strategy);
WHISPER_API void whisper_free_params(struct whisper_full_params* params);

// Returns 0 on success, and a negative number on failure.
WHISPER_API int whisper_full(struct whisper_context* context, struct whisper_full_params params, const float* samples,
                             int n_samples);
WHISPER_API int whisper_full_with_state(struct whisper_context* context, struct whisper_state* state,
                                        struct whisper_full_params params, const float* samples, int n_samples);
WHISPER_API int whisper_full_parallel(struct whisper_context* context, struct whisper_full_params params,
                                      const float* samples, int n_samples, int n_processors);

WHISPER_API int whisper_full_lang_id(struct whisper_context* context);
WHISPER_API int whisper_full_lang_id_from_state(struct whisper_state* state);
WHISPER_API int whisper_full_n_segments(struct whisper_context* context);
WHISPER_API int whisper_full_n_segments_from_state(struct whisper_state* state);
WHISPER_API int64_t whisper_full_get_segment_t0(struct whisper_context* context, int segment);
WHISPER_API int64_t whisper_full_get_segment_t0_from_state(struct whisper_state* state, int segment);
WHISPER_API int64_t whisper_full_get_segment_t1(struct whisper_context* context, int segment);
WHISPER_API int64_t whisper_full_get_segment_t1_from_state(struct whisper_state* state, int segment);
WHISPER_API const char* whisper_full_get_segment_text(struct whisper_context* context, int segment);
WHISPER_API const char* whisper_full_get_segment_text_from_state(struct whisper_state* state, int segment);
WHISPER_API bool whisper_full_get_segment_speaker_turn_next(struct whisper_context* context, int segment);
WHISPER_API bool whisper_full_get_segment_speaker_turn_next_from_state(struct whisper_state* state, int segment);
WHISPER_API float whisper_full_get_segment_no_speech_prob(struct whisper_context* context, int segment);
WHISPER_API float whisper_full_get_segment_no_speech_prob_from_state(struct whisper_state* state, int segment);
WHISPER_API int whisper_full_n_tokens(struct whisper_context* context, int segment);
WHISPER_API int whisper_full_n_tokens_from_state(struct whisper_state* state, int segment);
WHISPER_API const char* whisper_full_get_token_text(struct whisper_context* context, int segment, int token);
WHISPER_API const char* whisper_full_get_token_text_from_state(struct whisper_context* context,
                                                               struct whisper_state* state, int segment, int token);
WHISPER_API whisper_token whisper_full_get_token_id(struct whisper_context* context, int segment, int token);
WHISPER_API whisper_token whisper_full_get_token_id_from_state(struct whisper_state* state, int segment, int token);
WHISPER_API whisper_token_data whisper_full_get_token_data(struct whisper_context* context, int segment, int token);
WHISPER_API whisper_token_data whisper_full_get_token_data_from_state(struct whisper_state* state, int segment,
                                                                      int token);
WHISPER_API int64_t whisper_full_get_token_t0(struct whisper_context* context, int segment, int token);
WHISPER_API int64_t whisper_full_get_token_t0_from_state(struct whisper_state* state, int segment, int token);
WHISPER_API int64_t whisper_full_get_token_t1(struct whisper_context* context, int segment, int token);
WHISPER_API int64_t whisper_full_get_token_t1_from_state(struct whisper_state* state, int segment, int token);
WHISPER_API float whisper_full_get_token_p(struct whisper_context* context, int segment, int token);
WHISPER_API float whisper_full_get_token_p_from_state(struct whisper_state* state, int segment, int token);
WHISPER_API int whisper_full_n_vad_segments(struct whisper_context* context);
WHISPER_API int whisper_full_n_vad_segments_from_state(struct whisper_state* state);
WHISPER_API int64_t whisper_full_get_vad_segment_t0(struct whisper_context* context, int index);
WHISPER_API int64_t whisper_full_get_vad_segment_t0_from_state(struct whisper_state* state, int index);
WHISPER_API int64_t whisper_full_get_vad_segment_t1(struct whisper_context* context, int index);
WHISPER_API int64_t whisper_full_get_vad_segment_t1_from_state(struct whisper_state* state, int index);

// ---- Timings

// The mean time of one run of each stage.
struct whisper_timings {
  float sample_ms, encode_ms, decode_ms, batchd_ms, prompt_ms;
};

// The result is allocated with `new`, and the caller owns it.
WHISPER_API struct whisper_timings* whisper_get_timings(struct whisper_context* context);
WHISPER_API void whisper_print_timings(struct whisper_context* context);
WHISPER_API void whisper_reset_timings(struct whisper_context* context);

// ---- Not supported: these functions always fail.

WHISPER_API int whisper_ctx_init_openvino_encoder(struct whisper_context* context, const char* path, const char* device,
                                                  const char* cache);
WHISPER_API int whisper_ctx_init_openvino_encoder_with_state(struct whisper_context* context,
                                                             struct whisper_state* state, const char* path,
                                                             const char* device, const char* cache);
WHISPER_API int whisper_bench_memcpy(int n_threads);
WHISPER_API const char* whisper_bench_memcpy_str(int n_threads);
WHISPER_API int whisper_bench_ggml_mul_mat(int n_threads);
WHISPER_API const char* whisper_bench_ggml_mul_mat_str(int n_threads);

#ifdef __cplusplus
}
#endif
