#include <cmath>

#include "handles.h"

using namespace fluister;
using namespace fluister::whisper_cpp;

namespace {

template <typename Items>
const auto& item_of(const Items& items, int index, const char* name) {
  if (index < 0 || index >= std::ssize(items))
    refuse(fmt::format("There is no {} {}; the count is {}.", name, index, items.size()));
  return items[index];
}

const whisper_state::Result& result_of(whisper_state* state, int segment) {
  return item_of(required(state, "state").results, segment, "segment");
}

std::int64_t speech_border(whisper_state* state, int index, double TimeRange::*field) {
  return or_else<std::int64_t>(0,
                               [&] { return ticks(item_of(required(state, "state").speech, index, "speech").*field); });
}

}  // namespace

whisper_token_data whisper_full_get_token_data_from_state(whisper_state* state, int segment, int token) {
  return or_else(whisper_token_data{}, [&] {
    const EntryToken& own = item_of(result_of(state, segment).tokens, token, "token");
    const auto probability = static_cast<float>(own.probability);
    const bool is_timestamp = own.id >= state->first_timestamp;
    return whisper_token_data{.id = own.id,
                              .tid = is_timestamp ? own.id : state->first_timestamp,
                              .p = probability,
                              .plog = std::log(probability),
                              .pt = is_timestamp ? probability : 0,
                              .t0 = state->has_token_times ? own.start : -1,
                              .t1 = state->has_token_times ? own.end : -1,
                              .t_dtw = state->has_dtw_times && !own.is_special ? own.end : -1};
  });
}

const char* whisper_full_get_token_text_from_state(whisper_context* context, whisper_state* state, int segment,
                                                   int token) {
  return or_else(
      "", [&] { return whisper_token_to_str(context, item_of(result_of(state, segment).tokens, token, "token").id); });
}

int whisper_full_lang_id_from_state(whisper_state* state) {
  return or_else(-1, [&] { return required(state, "state").language; });
}
int whisper_full_n_segments_from_state(whisper_state* state) {
  return or_else(0, [&] { return static_cast<int>(required(state, "state").results.size()); });
}
int whisper_full_n_vad_segments_from_state(whisper_state* state) {
  return or_else(0, [&] { return static_cast<int>(required(state, "state").speech.size()); });
}
int64_t whisper_full_get_segment_t0_from_state(whisper_state* state, int segment) {
  return or_else(int64_t{0}, [&] { return result_of(state, segment).start; });
}
int64_t whisper_full_get_segment_t1_from_state(whisper_state* state, int segment) {
  return or_else(int64_t{0}, [&] { return result_of(state, segment).end; });
}
const char* whisper_full_get_segment_text_from_state(whisper_state* state, int segment) {
  return or_else("", [&] { return result_of(state, segment).text.c_str(); });
}
bool whisper_full_get_segment_speaker_turn_next_from_state(whisper_state* state, int segment) {
  return or_else(false, [&] { return result_of(state, segment).speaker_turn; });
}
float whisper_full_get_segment_no_speech_prob_from_state(whisper_state* state, int segment) {
  return or_else(0.0f, [&] { return static_cast<float>(result_of(state, segment).no_speech_probability); });
}
int whisper_full_n_tokens_from_state(whisper_state* state, int segment) {
  return or_else(0, [&] { return static_cast<int>(result_of(state, segment).tokens.size()); });
}
whisper_token whisper_full_get_token_id_from_state(whisper_state* state, int segment, int token) {
  return whisper_full_get_token_data_from_state(state, segment, token).id;
}
int64_t whisper_full_get_token_t0_from_state(whisper_state* state, int segment, int token) {
  return whisper_full_get_token_data_from_state(state, segment, token).t0;
}
int64_t whisper_full_get_token_t1_from_state(whisper_state* state, int segment, int token) {
  return whisper_full_get_token_data_from_state(state, segment, token).t1;
}
float whisper_full_get_token_p_from_state(whisper_state* state, int segment, int token) {
  return whisper_full_get_token_data_from_state(state, segment, token).p;
}
int64_t whisper_full_get_vad_segment_t0_from_state(whisper_state* state, int index) {
  return speech_border(state, index, &TimeRange::start);
}
int64_t whisper_full_get_vad_segment_t1_from_state(whisper_state* state, int index) {
  return speech_border(state, index, &TimeRange::end);
}

// The functions below do the same for a context's own state.

int whisper_full_lang_id(whisper_context* context) { return whisper_full_lang_id_from_state(own_state(context)); }
int whisper_full_n_segments(whisper_context* context) { return whisper_full_n_segments_from_state(own_state(context)); }
int whisper_full_n_vad_segments(whisper_context* context) {
  return whisper_full_n_vad_segments_from_state(own_state(context));
}
int64_t whisper_full_get_segment_t0(whisper_context* context, int segment) {
  return whisper_full_get_segment_t0_from_state(own_state(context), segment);
}
int64_t whisper_full_get_segment_t1(whisper_context* context, int segment) {
  return whisper_full_get_segment_t1_from_state(own_state(context), segment);
}
const char* whisper_full_get_segment_text(whisper_context* context, int segment) {
  return whisper_full_get_segment_text_from_state(own_state(context), segment);
}
bool whisper_full_get_segment_speaker_turn_next(whisper_context* context, int segment) {
  return whisper_full_get_segment_speaker_turn_next_from_state(own_state(context), segment);
}
float whisper_full_get_segment_no_speech_prob(whisper_context* context, int segment) {
  return whisper_full_get_segment_no_speech_prob_from_state(own_state(context), segment);
}
int whisper_full_n_tokens(whisper_context* context, int segment) {
  return whisper_full_n_tokens_from_state(own_state(context), segment);
}
whisper_token whisper_full_get_token_id(whisper_context* context, int segment, int token) {
  return whisper_full_get_token_id_from_state(own_state(context), segment, token);
}
int64_t whisper_full_get_token_t0(whisper_context* context, int segment, int token) {
  return whisper_full_get_token_t0_from_state(own_state(context), segment, token);
}
int64_t whisper_full_get_token_t1(whisper_context* context, int segment, int token) {
  return whisper_full_get_token_t1_from_state(own_state(context), segment, token);
}
float whisper_full_get_token_p(whisper_context* context, int segment, int token) {
  return whisper_full_get_token_p_from_state(own_state(context), segment, token);
}
int64_t whisper_full_get_vad_segment_t0(whisper_context* context, int index) {
  return whisper_full_get_vad_segment_t0_from_state(own_state(context), index);
}
int64_t whisper_full_get_vad_segment_t1(whisper_context* context, int index) {
  return whisper_full_get_vad_segment_t1_from_state(own_state(context), index);
}
whisper_token_data whisper_full_get_token_data(whisper_context* context, int segment, int token) {
  return whisper_full_get_token_data_from_state(own_state(context), segment, token);
}
const char* whisper_full_get_token_text(whisper_context* context, int segment, int token) {
  return whisper_full_get_token_text_from_state(context, own_state(context), segment, token);
}
