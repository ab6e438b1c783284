#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "base/thread_pool.h"
#include "checkpoint/checkpoint.h"
#include "fluister/cancellation.h"

// Hashes by which a model is recognized.
namespace fluister {

// A hash of the first row of each tensor whose name `is_sampled` accepts. It depends on the values alone, so it is the
// same in every file format that stores them without loss.
std::uint64_t hash_first_rows(const Checkpoint& checkpoint, const std::function<bool(std::string_view)>& is_sampled);

// Like hash_first_rows(), for all tensors. It also distinguishes models that differ only in their inner layers.
std::uint64_t thorough_fingerprint_of(const Checkpoint& checkpoint);

// A hash of the sizes and modification times of the model's files. It is quick, but a copy of the model may have a
// different stamp.
std::uint64_t stamp_of(const Checkpoint& checkpoint);

// A hash of every byte of the model's files.
std::uint64_t contents_of(const Checkpoint& checkpoint, ThreadPool& threads, const Cancellation* cancellation);

}  // namespace fluister
