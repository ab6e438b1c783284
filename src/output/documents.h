#pragma once

#include <string>

#include "fluister/output.h"

namespace fluister {

// A title, and then paragraphs with their times and speakers. `format` is txt, md, html or docx.
std::string format_document(const Transcript& transcript, OutputFormat format);

}  // namespace fluister
