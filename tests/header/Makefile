# Compiles ScriptEngine.h in the ways that hosts do, with every warning an error. `tools/test_targets.sh header` runs
# this in a build folder, in which it has first built asmjit into pic/ and arm/. ASMJIT is that library's source.
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
HEADER := $(HERE)../../ScriptEngine.h
VPATH := $(HERE)
STRICT := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -I$(dir $(HEADER))
JIT := -DSCRIPTENGINE_JIT -DASMJIT_STATIC -isystem $(ASMJIT)
BARE := -fno-exceptions -fno-rtti
.EXTRA_PREREQS := $(HEADER) $(HERE)Makefile $(wildcard $(HERE)*.h)

# Built and run. Each is its source file's name, a dash and a variant.
RUN := plain-optimised plain-bare library_user-gcc plugin_user-clang other_platform-arm
plain-optimised: COMMAND = g++ -std=c++17 -O2 $(JIT) $(BARE) pic/asmjit.o
plain-bare: COMMAND = clang++ -std=c++20 $(BARE)
library_user-gcc: COMMAND = g++ -std=c++17 -fvisibility=hidden ./library.so
plugin_user-clang: COMMAND = clang++ -std=c++17 $(JIT) pic/asmjit.o -ldl
other_platform-arm: COMMAND = arm-linux-gnueabihf-g++ -std=c++17 -Wno-psabi -static $(JIT) arm/asmjit.o
other_platform-arm: EMULATOR = qemu-arm

# Only compiled.
CHECKED := host_macros-gcc host_macros-clang host_macros-win32 host_macros-win64 windows_after-win32 \
  windows_after-win64 plain-clang32 plain-separate plain-libcxx
host_macros-gcc: COMMAND = g++ -std=c++20 $(JIT)
host_macros-clang: COMMAND = clang++ -std=c++17 $(JIT)
%-win32: COMMAND = i686-w64-mingw32-g++-posix -std=c++17 $(JIT)
%-win64: COMMAND = x86_64-w64-mingw32-g++-posix -std=c++17 $(JIT)
plain-clang32: COMMAND = clang++ -m32 -std=c++20 $(JIT) $(BARE)
plain-libcxx: COMMAND = clang++ -std=c++20 -stdlib=libc++ $(JIT)
plain-separate: COMMAND = clang++ -std=c++17 -DSCRIPTENGINE_SEPARATE -DSCRIPTENGINE_NO_GLOBAL $(JIT)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDEXPANSION:
SOURCE = $(firstword $(subst -, ,$@)).cpp
all: $(RUN) $(CHECKED) macros

$(RUN): $$(SOURCE)
	$(firstword $(COMMAND)) $< $(wordlist 2,99,$(COMMAND)) $(STRICT) -o $@
	$(EMULATOR) ./$@

$(CHECKED): $$(SOURCE)
	$(COMMAND) $(STRICT) -fsyntax-only $<
	@touch $@

library_user-gcc: library.so
library.so: library.cpp
	g++ -std=c++17 -shared -fPIC -fvisibility=hidden $(STRICT) $(JIT) $< pic/asmjit.o -o $@

# The loader never unloads a library that exports one of the variables which GCC marks as unique, and asmjit has some.
plugin_user-clang: plugin.so
plugin.so: plugin.cpp
	echo '{ global: RegisterFromPlugin; local: *; };' >plugin.map
	clang++ -std=c++17 -shared -fPIC -fvisibility=hidden -Wl,--version-script=plugin.map $(STRICT) $(JIT) $< pic/asmjit.o -o $@

# Of the macros that the header defines, only two are left at its end.
macros:
	g++ -std=c++17 $(JIT) -E -dM -x c++ $(HEADER) | sed -E 's/#define (\w+).*/\1/' | sort >macros.all
	sed -nE 's/^# *define (\w+).*/\1/p' $(HEADER) | sort -u | comm -12 - macros.all >$@
	printf '%s\n' SCRIPTENGINE_H SCRIPTENGINE_STDCALL | diff - $@
