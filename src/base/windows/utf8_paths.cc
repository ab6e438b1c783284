// Microsoft's library reads narrow paths in the C runtime's code page, and a DLL cannot ask for UTF-8 in a manifest.
// A static runtime's locale is this DLL's own; a shared one's is the host's, and is left alone.

#include <clocale>

#if defined(_MSC_VER) && !defined(_DLL)
[[maybe_unused]] static const char* const kLocale = std::setlocale(LC_CTYPE, ".UTF8");
#endif
