#pragma once

#include <string>
#include <vector>

#include "fluister/transcript.h"

namespace fluister {

struct Paragraph {
  std::string time;    // Such as "1:02:03".
  std::string source;  // See source_name().
  std::string text;    // One line.
};

// A paragraph ends where the speaker changes, and after a sentence if a pause follows or the paragraph is long. The
// longer it is, the shorter that pause may be.
std::vector<Paragraph> make_paragraphs(const Transcript& transcript);

}  // namespace fluister
