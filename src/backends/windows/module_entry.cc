// The entry point of a device module that MinGW links. It skips the module's static destructors when the process ends.
//
// Windows kills all other threads before it runs those destructors. If one of them held a lock, a destructor that needs
// the lock waits for ever. That happens with OpenMP, whose threads are still ending just after a device has closed.
// Modules are never unloaded, and save nothing in static destructors.
#include <windows.h>

// NOLINTNEXTLINE(readability-identifier-naming): the C runtime names it.
extern "C" BOOL WINAPI DllMainCRTStartup(HANDLE module, DWORD reason, LPVOID reserved);

extern "C" BOOL WINAPI fluister_module_entry(HANDLE module, DWORD reason, LPVOID reserved) {
  const bool process_is_ending = reason == DLL_PROCESS_DETACH && reserved != nullptr;
  return process_is_ending ? TRUE : DllMainCRTStartup(module, reason, reserved);
}
