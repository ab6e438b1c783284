#pragma once

#include "base/timing_sheet.h"
#include "graph/device.h"
#include "whisper/formats/whisper_checkpoint.h"
#include "whisper/search/decoder_rows.h"

namespace fluister {

// Estimates the arithmetic and the memory that a model needs, from its dimensions alone.
class ModelCosts {
 public:
  ModelCosts(const Dimensions& dimensions, const ValueSizes& sizes);

  Work encode(int rows) const { return encode(rows, rows, 0); }
  // An estimate for an encoder that merges frames, and ends with `distinct_rows` of them.
  Work encode(int rows, int distinct_rows, int padding_slots) const;
  Work project(int rows) const;
  // The work of a decoder step is decoder_weights(), plus decode() for each of its windows.
  Work decoder_weights() const;
  Work decode(const DecoderRows& rows, int cross_slots) const;

  // Upper bounds in bytes. fixed_memory() is for the whole process before its first window, and window_memory() is for
  // each window that is being decoded.
  double fixed_memory() const;
  double encoder_memory() const;  // The part of fixed_memory() that a device needs if it only encodes.
  double window_memory(int hypotheses) const;
  double cross_memory() const;  // The part of window_memory() that a full window always uses.

 private:
  double encoder_weights() const;
  double cross_weights() const;
  double decoder_layer_weights() const;
  double embeddings() const;
  double keys_and_values(const StackDimensions& stack, int slots) const;

  Dimensions dimensions_;
  ValueSizes sizes_;
};

}  // namespace fluister
