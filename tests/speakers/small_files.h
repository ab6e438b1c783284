#pragma once

#include <zip.h>

#include <filesystem>
#include <string>
#include <string_view>

// The smallest files that the readers of speaker models accept. Each holds a tensor "w" of 1 x 2, with the values 1
// and 2.
namespace fluister {

inline const std::string kTwoFloats("\0\0\x80\x3f\0\0\0\x40", 8);

inline std::string small_onnx() { return "\x3a\x15\x2a\x13\x08\x01\x08\x02\x10\x01\x42\x01w\x4a\x08" + kTwoFloats; }

// An OrderedDict, as torch.save() pickles it. `strides` holds the opcodes of the tensor's two strides.
inline std::string small_pickle(const std::string& strides = "K\2K\1") {
  using namespace std::string_literals;
  return "\x80\2ccollections\nOrderedDict\nq\0)R(X\1\0\0\0wctorch._utils\n_rebuild_tensor_v2\n((X\7\0\0\0storage"
         "ctorch\nFloatStorage\nX\1\0\0\0kX\3\0\0\0cpuK\2tQK\0K\1K\2\x86"s +
         strides + "\x86\x89h\0)RtRu}b."s;
}

inline void write_torch_file(const std::filesystem::path& path, std::string_view pickle,
                             std::string_view storage = kTwoFloats) {
  zip_t* zip = zip_open(path.string().c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, bytes] : {std::pair{"a/data.pkl", pickle}, {"a/data/k", storage}})
    zip_set_file_compression(zip, zip_file_add(zip, name, zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0),
                             ZIP_CM_STORE, 0);
  zip_close(zip);
}

}  // namespace fluister
