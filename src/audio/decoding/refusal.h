#pragma once

#include "audio/decoding/byte_stream.h"

namespace fluister {

// The errors for a file that FFmpeg cannot open, as exact as its first bytes allow.

// Throws if the file is a Digital Speech Standard dictation. FFmpeg reads only the oldest kinds of those.
void refuse_if_dictation(const ByteStream& bytes);

// Throws if the file is an MP4 without a whole index.
void refuse_if_unfinished(ByteStream& bytes);

// Throws one of the errors above, or a general one. `status` is FFmpeg's, if it gave one.
[[noreturn]] void refuse_as_unreadable(ByteStream& bytes, int status = 0);

}  // namespace fluister
