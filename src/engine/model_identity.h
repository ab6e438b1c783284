#pragma once

#include <cstdint>

#include "base/thread_pool.h"
#include "fluister/cancellation.h"
#include "model/checkpoint.h"

// Ways to recognize a model.
namespace fluister {

// Of a sample of its values, so the same in every format that loses nothing. Quick.
std::uint64_t fingerprint_of(const Checkpoint& checkpoint);

// Likewise, but samples every tensor, so it also tells apart a model of which only inner layers were fine-tuned.
std::uint64_t thorough_fingerprint_of(const Checkpoint& checkpoint);

// Of its files' sizes and times. Quick, but a copy may have another.
std::uint64_t stamp_of(const Checkpoint& checkpoint);

// Of all its files' bytes.
std::uint64_t contents_of(const Checkpoint& checkpoint, ThreadPool& threads, const Cancellation* cancellation);

}  // namespace fluister
