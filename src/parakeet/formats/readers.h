#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "checkpoint/stored_array.h"
#include "checkpoint/weight_files.h"
#include "parakeet/formats/parakeet_checkpoint.h"

namespace fluister::parakeet {

bool is_ggml_parakeet(const std::filesystem::path& path);
ParakeetCheckpoint read_ggml(const std::filesystem::path& path);

bool is_hugging_face_parakeet(const std::filesystem::path& folder);
ParakeetCheckpoint read_hugging_face(const WeightFiles& files);

// Throws unless the graphs can be built with these dimensions. `path` is the file that gave them.
void check_dimensions(const Dimensions& dimensions, const std::filesystem::path& path);

// The number of layers that subsample by `factor`, or 0 if it is no power of two.
int layers_for_subsampling(int factor);

// Fills `checkpoint.tensors` from `arrays`. Throws if one is missing, has the wrong shape or is left over.
void bind_tensors(ParakeetCheckpoint& checkpoint, StoredArrays arrays,
                  const std::function<std::string(const std::string&)>& stored_name);

}  // namespace fluister::parakeet
