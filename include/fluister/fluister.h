#pragma once

// The C API of fluister. A program that was compiled against it keeps working with every later version of the library.
//
// - Text and paths are UTF-8. The library does not use an argument after the call returns, unless the function says so.
// - Fill an options struct with its _init function, and then change what you need. A NULL pointer to options means the
//   defaults.
// - Results are owned by the handle that they come from. Structs that the library returns may gain fields at their end.
// - A failed call sets its result to NULL. The _free functions accept NULL.
// - Threads may share any handle, except while it is being freed.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "fluister/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum fluister_status {
  FLUISTER_OK = 0,
  FLUISTER_INVALID_ARGUMENT = 1,
  FLUISTER_BAD_AUDIO = 2,
  FLUISTER_BAD_MODEL = 3,
  FLUISTER_FILE_ERROR = 4,
  FLUISTER_NETWORK_ERROR = 5,
  FLUISTER_DEVICE_ERROR = 6,
  FLUISTER_OUT_OF_MEMORY = 7,
  FLUISTER_CANCELLED = 8,
  FLUISTER_INTERNAL_ERROR = 9
} fluister_status;

FLUISTER_C_API const char* fluister_version(void);
// The message of the last failure on this thread: its cause, and how to fix it. Valid until the thread's next failure.
FLUISTER_C_API const char* fluister_last_error(void);
FLUISTER_C_API void fluister_text_free(char* text);

// ---- Segments, callbacks and cancelling

// Times are seconds from the start of the audio.
typedef struct fluister_word {
  const char* text;  // Includes the space before the word.
  double start;
  double end;
  double probability;
} fluister_word;

typedef struct fluister_segment {
  const char* text;
  double start;
  double end;
  const char* language;
  const int32_t* tokens;
  size_t token_count;
  const fluister_word* words;  // Only with the option word_timestamps.
  size_t word_count;
  double temperature;
  double average_log_probability;
  double compression_ratio;
  double no_speech_probability;
  bool speaker_turn;
  const char* speaker;  // Empty without the option `diarizer`.
} fluister_segment;

typedef struct fluister_cancellation fluister_cancellation;

// Returns NULL if memory runs out.
FLUISTER_C_API fluister_cancellation* fluister_cancellation_new(void);
// Makes the calls that were given `cancellation` return FLUISTER_CANCELLED. Safe to call from any thread, and from a
// signal handler.
FLUISTER_C_API void fluister_cancel(fluister_cancellation* cancellation);
FLUISTER_C_API void fluister_cancellation_free(fluister_cancellation* cancellation);

typedef enum fluister_log_level { FLUISTER_NOTE = 0, FLUISTER_WARNING = 1 } fluister_log_level;

// Callbacks run on the calling thread, except that warnings about damaged audio may come from another thread. Any
// callback may be NULL.
typedef struct fluister_callbacks {
  size_t size;
  void* user;
  void (*on_log)(void* user, fluister_log_level level, const char* text);
  // The unit is seconds of audio when transcribing, bytes of the current file when downloading, and otherwise a
  // fraction of 1. `total` is 0 if it is unknown.
  void (*on_progress)(void* user, double done, double total);
  void (*on_segment)(void* user, const fluister_segment* segment);  // `segment` is valid only during the call.
  const fluister_cancellation* cancellation;
} fluister_callbacks;

// Pass sizeof(*callbacks) as `size`. The other _init functions also take the size of their struct.
FLUISTER_C_API void fluister_callbacks_init(fluister_callbacks* callbacks, size_t size);

// ---- Models

// These match the flags of the command line. NULL or 0 leaves the choice to the library.
typedef struct fluister_model_options {
  size_t size;
  const char* device;
  const char* encoder_device;
  const char* decoder_device;
  const char* precision;
  const char* instruction_set;
  const char* const* device_options;  // A NULL-terminated list of KEY=VALUE strings.
  int32_t threads;
  bool retest_devices;
  bool offline;
  double cpu_share;  // The share of the windows that cpu encodes. Negative: decide from measured speeds.
  double device_timeout;
  uint64_t max_memory;
  const char* model_folder;  // Where models are downloaded to.
  const char* cache_folder;  // For prepared (packed) weights and cached device test results. Empty: cache nothing.
  const char* helper;        // The `fluister` program, in which devices are tested. Empty: test them in this process.
} fluister_model_options;

FLUISTER_C_API void fluister_model_options_init(fluister_model_options* options, size_t size);

typedef struct fluister_model fluister_model;

// `name` is a path, a short name or a Hugging Face id. A model that is not cached yet is downloaded.
FLUISTER_C_API fluister_status fluister_model_load(const char* name, const fluister_model_options* options,
                                                   const fluister_callbacks* callbacks, fluister_model** model);
FLUISTER_C_API void fluister_model_free(fluister_model* model);

// Downloads a model, or brings it up to date. Free `path` with fluister_text_free().
FLUISTER_C_API fluister_status fluister_pull_model(const char* name, const fluister_model_options* options,
                                                   const fluister_callbacks* callbacks, char** path);
// Removes a downloaded model and its prepared weights.
FLUISTER_C_API fluister_status fluister_remove_model(const char* name, const fluister_model_options* options,
                                                     const fluister_callbacks* callbacks);
// Converts the model at the path `source` to a file for whisper.cpp. `type` is a name such as "ggml:q5_0".
// A different file at `destination` is kept as NAME.bak, with a warning.
FLUISTER_C_API fluister_status fluister_convert_model(const char* source, const char* type, const char* destination,
                                                      const fluister_callbacks* callbacks);

// ---- Speakers: speakers.h has the details

typedef struct fluister_diarizer_options {
  size_t size;
  const char* speaker_model;  // The path of a CAM++ file. NULL: the published one.
  const char* const* names;   // A NULL-terminated list, in order of appearance.
  // A NULL-terminated list of known people, with a name and then the path of a sample for each.
  const char* const* voices;
  int32_t min_speakers;
  int32_t max_speakers;
} fluister_diarizer_options;

FLUISTER_C_API void fluister_diarizer_options_init(fluister_diarizer_options* options, size_t size);

typedef struct fluister_diarizer fluister_diarizer;

// Downloads the speaker models if they are not cached yet. Of `model_options`, it uses `threads`, `offline` and the
// folders.
FLUISTER_C_API fluister_status fluister_diarizer_load(const fluister_diarizer_options* options,
                                                      const fluister_model_options* model_options,
                                                      const fluister_callbacks* callbacks,
                                                      fluister_diarizer** diarizer);
FLUISTER_C_API void fluister_diarizer_free(fluister_diarizer* diarizer);

// ---- Transcribing

// transcribe_options.h describes these fields. NAN turns off a threshold or the length penalty.
typedef struct fluister_transcribe_options {
  size_t size;
  const char* language;  // NULL: detect it.
  const char* prompt;
  const char* hotwords;
  const char* prefix;
  const char* suppressed_pattern;
  const char* grammar;
  const char* grammar_rule;
  const char* padding;  // "auto", "full" or "frozen".
  const char* merging;  // "auto", "off" or "on".
  const char* journal;
  const double* clips;         // Start, end, start, end...
  size_t clip_count;           // The number of (start, end) pairs.
  const double* temperatures;  // NULL: from 0 to 1 in steps of 0.2.
  size_t temperature_count;
  const int32_t* suppressed_tokens;
  size_t suppressed_token_count;
  double patience;
  double length_penalty;
  double repetition_penalty;
  double grammar_penalty;
  double compression_ratio_threshold;
  double log_probability_threshold;
  double no_speech_threshold;
  int32_t beam_size;
  int32_t best_of;
  int32_t no_repeat_ngram_size;
  int32_t stretch_windows;
  int32_t max_context_tokens;  // Negative: as many as fit.
  int32_t track;               // Negative: the main track.
  int32_t channel;             // Negative: mix all channels.
  bool translate;
  bool language_per_window;
  bool timestamps;
  bool word_timestamps;
  bool speaker_turns;
  bool condition_on_previous_text;
  bool suppress_non_speech;
  bool sequential;
  bool voice_detection;
  const char* beam_pruning;  // "auto", "off" or "on".
  bool verbatim;
  // Gives each segment a speaker. on_segment is then called only at the end. NULL: no diarization.
  const fluister_diarizer* diarizer;
} fluister_transcribe_options;

FLUISTER_C_API void fluister_transcribe_options_init(fluister_transcribe_options* options, size_t size);

typedef struct fluister_transcript fluister_transcript;

// Several threads may transcribe with one model at once. Their decoder steps are batched, and each call gets the same
// result as it would alone.
FLUISTER_C_API fluister_status fluister_transcribe_file(const fluister_model* model, const char* path,
                                                        const fluister_transcribe_options* options,
                                                        const fluister_callbacks* callbacks,
                                                        fluister_transcript** transcript);
// `bytes` are the contents of an audio or video file.
FLUISTER_C_API fluister_status fluister_transcribe_bytes(const fluister_model* model, const void* bytes, size_t count,
                                                         const fluister_transcribe_options* options,
                                                         const fluister_callbacks* callbacks,
                                                         fluister_transcript** transcript);
// `samples` are mono, at 16 kHz, and nominally between -1 and 1.
FLUISTER_C_API fluister_status fluister_transcribe_samples(const fluister_model* model, const float* samples,
                                                           size_t count, const fluister_transcribe_options* options,
                                                           const fluister_callbacks* callbacks,
                                                           fluister_transcript** transcript);
FLUISTER_C_API void fluister_transcript_free(fluister_transcript* transcript);

typedef struct fluister_summary {
  const char* text;
  const char* language;
  double duration;
  double skipped;  // Seconds of audio that were skipped because VAD found no speech.
  const char* encoded_on;
  const char* decoded_on;
  size_t segment_count;
  size_t doubt_count;
  bool incomplete;  // Some audio could not be read. The doubts with the reason "lost_audio" say where.
} fluister_summary;

// A span of the transcript that may be wrong, and that a person should check. See Doubt in transcript.h.
typedef struct fluister_doubt {
  double start;
  double end;
  const char* reason;  // "no_words", "no_speech", "repetition", "low_probability", "lost_audio" or "other_language".
  const char* left_out;
} fluister_doubt;

// A span in which one person speaks. The turns of different speakers can overlap.
typedef struct fluister_turn {
  double start;
  double end;
  const char* speaker;
} fluister_turn;

FLUISTER_C_API const fluister_summary* fluister_transcript_summary(const fluister_transcript* transcript);
// These return NULL if `index` is past the end.
FLUISTER_C_API const fluister_turn* fluister_transcript_turn(const fluister_transcript* transcript, size_t index);
FLUISTER_C_API const fluister_segment* fluister_transcript_segment(const fluister_transcript* transcript, size_t index);
FLUISTER_C_API const fluister_doubt* fluister_transcript_doubt(const fluister_transcript* transcript, size_t index);

// output.h describes these fields.
typedef struct fluister_subtitle_options {
  size_t size;
  double max_seconds;
  int32_t max_line_width;
  int32_t max_line_count;
  int32_t max_words;  // 0: no limit.
  bool highlight_words;
  double min_seconds;
  double max_characters_per_second;
  double min_gap;
  bool breaks_between_phrases;
  bool paragraphs;  // A later field must not lie in the padding after this one, which `size` counts.
} fluister_subtitle_options;

FLUISTER_C_API void fluister_subtitle_options_init(fluister_subtitle_options* options, size_t size);

// Reads a transcript in fluister's JSON format or in openai/whisper's.
FLUISTER_C_API fluister_status fluister_transcript_parse(const char* json, fluister_transcript** transcript);
// Writes a file in any format, including "docx". It replaces an existing file.
FLUISTER_C_API fluister_status fluister_transcript_write(const fluister_transcript* transcript, const char* format,
                                                         const fluister_subtitle_options* options, const char* path);
// `format` is "txt", "md", "html", "srt", "vtt", "lrc", "tsv", "csv", "json" or "rttm". Free `text` with
// fluister_text_free().
FLUISTER_C_API fluister_status fluister_transcript_format(const fluister_transcript* transcript, const char* format,
                                                          const fluister_subtitle_options* options, char** text);

// ---- Live transcription: live.h has the details

typedef struct fluister_live_options {
  size_t size;
  double interval;  // The minimum seconds of new audio between two updates.
  double pause;     // The seconds of silence that end an utterance.
} fluister_live_options;

FLUISTER_C_API void fluister_live_options_init(fluister_live_options* options, size_t size);

typedef struct fluister_live_update {
  const fluister_word* committed;  // Words that follow those of earlier updates. They never change.
  size_t committed_count;
  // Words after the committed ones. They replace the last update's provisional words.
  const fluister_word* provisional;
  size_t provisional_count;
  const char* language;
  double heard;   // Seconds of audio that have been decoded.
  double behind;  // Seconds of audio that have arrived but are not decoded yet.
  bool ends_utterance;
} fluister_live_update;

typedef struct fluister_live fluister_live;

// fluister_live_next() uses the on_log callback and the cancellation of `callbacks`, so these must outlive `live`. The
// model may be freed before `live`.
FLUISTER_C_API fluister_status fluister_live_start(const fluister_model* model,
                                                   const fluister_transcribe_options* options,
                                                   const fluister_live_options* live_options,
                                                   const fluister_callbacks* callbacks, fluister_live** live);
// Any thread may call these three functions, and they never wait for the model. Bytes are 16-bit little-endian samples.
FLUISTER_C_API fluister_status fluister_live_add_samples(fluister_live* live, const float* samples, size_t count);
FLUISTER_C_API fluister_status fluister_live_add_bytes(fluister_live* live, const void* bytes, size_t count);
FLUISTER_C_API fluister_status fluister_live_finish(fluister_live* live);
// Waits up to `milliseconds` for enough new speech, and then computes an update. `update` is NULL if too little speech
// arrived, and is otherwise valid until the next call. Only one thread at a time may call this.
FLUISTER_C_API fluister_status fluister_live_next(fluister_live* live, int32_t milliseconds,
                                                  const fluister_live_update** update);
// True once fluister_live_finish() has been called and all updates have been returned.
FLUISTER_C_API bool fluister_live_ended(const fluister_live* live);
FLUISTER_C_API void fluister_live_free(fluister_live* live);

// ---- Lists of devices, checks and models

typedef struct fluister_device {
  const char* name;
  // Why the device cannot be used, and how to fix that. The fields below are valid only if this is empty.
  const char* reason;
  const char* hardware;
  const char* library;
  const char* driver;
  const char* instruction_set;
  const char* precision;
  uint64_t memory;
  int32_t threads;
} fluister_device;

typedef struct fluister_check {
  const char* subject;
  const char* name;
  const char* detail;
  double error;
  double allowed;
  bool passed;
} fluister_check;

typedef struct fluister_cached_model {
  const char* id;
  const char* short_name;
  uint64_t bytes;
  bool complete;
} fluister_cached_model;

typedef struct fluister_list fluister_list;

FLUISTER_C_API fluister_status fluister_list_devices(const fluister_model_options* options,
                                                     const fluister_callbacks* callbacks, fluister_list** devices);
// The devices that `model` uses now: first the decoder's device, and then possibly one that only encodes.
FLUISTER_C_API fluister_status fluister_model_devices(const fluister_model* model, fluister_list** devices);
// Compares the device of `options` with the reference device. `model` is a model's name or NULL. A failed check does
// not make the call fail.
FLUISTER_C_API fluister_status fluister_verify_device(const char* model, const fluister_model_options* options,
                                                      const fluister_callbacks* callbacks, fluister_list** checks);
FLUISTER_C_API fluister_status fluister_list_models(const fluister_model_options* options, fluister_list** models);

// These return NULL if `index` is past the end, or if the list holds another kind of item.
FLUISTER_C_API const fluister_device* fluister_device_at(const fluister_list* list, size_t index);
FLUISTER_C_API const fluister_check* fluister_check_at(const fluister_list* list, size_t index);
FLUISTER_C_API const fluister_cached_model* fluister_cached_model_at(const fluister_list* list, size_t index);
FLUISTER_C_API void fluister_list_free(fluister_list* list);

#ifdef __cplusplus
}
#endif
