#pragma once

#include <filesystem>
#include <string_view>

namespace fluister {

// A loadable module. Code that links another vendor's library is in a module, so that the program starts without that
// library.
struct Module {
  std::string_view name;
  std::string_view library;        // The library's name, for messages.
  std::string_view build_package;  // The Debian packages that are needed to build it.
};

// The folder of the `fluister` program that was installed together with this code.
std::filesystem::path program_folder();

// The folder that FLUISTER_MODULES names, or else program_folder().
std::filesystem::path module_folder();

// The path of fluister-NAME.so or fluister-NAME.dll in module_folder().
std::filesystem::path module_file(const Module& module);

// Loads the module permanently and returns the address of `symbol`. Its errors give the cause and the fix.
void* load_symbol(const Module& module, const char* symbol);

[[noreturn]] void fail_of_another_release(const Module& module);

}  // namespace fluister
