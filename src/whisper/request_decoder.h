#pragma once

#include <optional>
#include <span>

#include "whisper/decode_request.h"
#include "whisper/forward/network.h"
#include "whisper/model_description.h"
#include "whisper/search/window_search.h"

namespace fluister {

// Takes one request to its result. It is a state machine that runs no graph itself: need() says what it wants next,
// and the scheduler supplies that. So the decoder steps of many requests can be batched.
//
//   encoding -> decoding -> probes -> decoding -> alignment -> nothing
//
// The first decoder step has no prompt, and gives the language. Probes follow if there may be music or a second
// language (see phrases.h). Then come attempts, until one passes the thresholds or the temperatures run out. They share
// the encoder's output. Alignment follows if word times are wanted, or a recovery rule needs them. It returns to
// encoding in two cases: once, to retry without approximations, and whenever its device is lost.
class RequestDecoder {
 public:
  enum class Need { encoding, decoding, probes, alignment, nothing };

  RequestDecoder(const ModelDescription& model, DecodeRequest request);

  Need need() const { return need_; }
  int hypotheses() const;
  int frames() const;

  // While it needs encoding.
  EncoderInput encoder_input() const;
  // `features` is the encoder's output. It may be given again, if the device is lost before accept_encoding().
  void sample_features(std::span<const float> features);
  void accept_encoding();

  // While it needs probes. These are the argument and the result of Network::probe().
  std::span<const std::vector<float>> probe_inputs() const { return surveyor_->probe_inputs(); }
  void accept_probes(std::span<const float> logits);

  // While it needs decoding or alignment.
  const DecoderRows& rows() const { return search_ ? search_->rows() : own_rows_; }
  // `logits` is [taken rows][vocabulary], and `scores` is from Network::align(). Both are overwritten.
  void accept_logits(std::span<float> logits);
  void accept_scores(std::span<float> scores);
  // Its device is gone. The attempt or the alignment that was under way starts again after another encoding.
  void lose_encoding();

  const DecodeResult& result() const { return result_; }

 private:
  const TranscribeOptions& options() const { return request_.settings->options; }
  const RecoveryPolicy& recovery() const { return request_.settings->recovery; }
  RuleContext rule_context() const {
    return {recovery(), options(), model_.tokenizer, frames(), speech_, request_.is_open_ended};
  }
  bool encodes_with_approximations() const;
  void accept_first_step(std::span<const float> logits);
  void finish_survey();
  std::vector<Token> prompt() const;
  void start_attempt();
  void finish_attempt();
  void finish_decoding();
  void finish();
  std::span<const Token> finished_tokens() const;

  const ModelDescription& model_;
  DecodeRequest request_;
  WindowRules rules_;
  Need need_ = Need::encoding;
  bool has_final_text_ = false;
  DecoderRows own_rows_;                   // Of the first step, or of the alignment.
  std::optional<AudioSurveyor> surveyor_;  // Made anew for each encoding.
  std::vector<float> speech_;              // The request's, as the survey corrected it.
  std::optional<WindowSearch> search_;
  DecodeResult result_;
};

}  // namespace fluister
