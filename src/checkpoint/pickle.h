#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <string_view>
#include <vector>

namespace fluister {

// Parses the subset of Python's pickle protocol 2 that a PyTorch state dict uses.
//
// Python would import the names in a pickle and call them. Here such a call is only recorded, as an object that holds
// the name and the arguments, so a file cannot run anything.
class Pickle {
 public:
  struct Object {
    enum class Kind { integer, text, name, tuple, call, persistent_id, other };

    Kind kind = Kind::other;
    std::int64_t integer = 0;
    std::string_view text;  // For a name, "MODULE\nNAME".
    // A tuple's members, a call's name and its tuple of arguments, or a persistent id's value.
    std::vector<const Object*> parts;
    std::vector<const Object*> entries;  // The keys and values of a dictionary, in turn.
  };

  // `bytes` must outlive this object. Errors name `path`.
  Pickle(std::string_view bytes, const std::filesystem::path& path);

  const Object& root() const { return *root_; }

 private:
  std::deque<Object> objects_;
  const Object* root_;
};

}  // namespace fluister
