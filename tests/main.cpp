// The test runner.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
// MinGW frees a thread's variables before it runs their destructors. So no two threads may assert at once.
#ifdef __MINGW32__
#define DOCTEST_THREAD_LOCAL
#endif
#include <doctest/doctest.h>
