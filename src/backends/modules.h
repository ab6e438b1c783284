#pragma once

#include <filesystem>
#include <string_view>

namespace fluister {

// Other makers' code lies in files of their own, so that the program starts without it.
struct Module {
  std::string_view name;
  std::string_view library;        // For people.
  std::string_view build_package;  // Debian's.
};

// Where the program `fluister` was installed with this code.
std::filesystem::path program_folder();

// FLUISTER_MODULES, or else the program's own.
std::filesystem::path module_folder();

// fluister-NAME.so or .dll in that.
std::filesystem::path module_file(const Module& module);

// Loads that for good, and finds `symbol` in it. Its errors give the cause and the cure.
void* load_symbol(const Module& module, const char* symbol);

[[noreturn]] void fail_of_another_release(const Module& module);

}  // namespace fluister
