// Microsoft's standard library reads narrow paths in the C runtime's code page, and a DLL cannot ask for UTF-8 in a
// manifest. So this sets the locale to UTF-8. That is safe with a static runtime, whose locale belongs to this DLL. A
// shared runtime's locale belongs to the host program, and is left alone.

#include <clocale>

#if defined(_MSC_VER) && !defined(_DLL)
[[maybe_unused]] static const char* const kLocale = std::setlocale(LC_CTYPE, ".UTF8");
#endif
