#include "output/json_writer.h"

#include <nlohmann/json.hpp>

#include "output/escapes.h"

namespace fluister {

std::string format_json(const Transcript& transcript) {
  using Json = nlohmann::ordered_json;
  Json json = {{"text", transcript.text},
               {"segments", Json::array()},
               {"language", transcript.language},
               {"duration", transcript.duration},
               {"placement", {{"encode", transcript.placement.encode}, {"decode", transcript.placement.decode}}}};
  for (const Segment& segment : transcript.segments) {
    json["segments"].push_back({{"id", segment.id},
                                {"seek", segment.seek},
                                {"start", segment.start},
                                {"end", segment.end},
                                {"text", segment.text},
                                {"tokens", segment.tokens},
                                {"temperature", segment.temperature},
                                {"avg_logprob", segment.average_log_probability},
                                {"compression_ratio", segment.compression_ratio},
                                {"no_speech_prob", segment.no_speech_probability}});
  }
  return escape_json_controls(json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace)) + '\n';
}

}  // namespace fluister
